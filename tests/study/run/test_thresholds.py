from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtri

from irtstudy import DataSet, load_results
from irtstudy.study.record import StudyMethod
from irtstudy.study.run.attempt import attempt
from irtstudy.study.run.replay import Agreement, replay
from tests.studies import run_here

# No one reaches +-6, or falls between 0.3 and 0.300001. Some items start above the last one's end.
UNEVEN = [[-6, -1, 0], [0.5], [-1, 0.3, 0.300001, 1], [-0.5, 6], [-6, -1, -0.5], [0, 1, 6]]
NO_LOWEST = [[-6, -0.5, 0.5]] * 6
NO_HIGHEST = [[-0.5, 0.5, 6]] * 6
OWN = """
import numpy as np

def fit(responses, rng, value: str):
    return {"threshold": np.full(sum(len(set(item)) - 1 for item in responses.T), float(value))}
"""


def data_set(thresholds, lowest):
    rng = np.random.default_rng(0)
    latent = 0.6 * rng.standard_normal((400, 1)) + 0.8 * rng.standard_normal((400, 6))
    answers = np.column_stack([*map(np.digitize, latent.T, thresholds)]) + np.array(lowest, float)
    truth = {"threshold": np.concatenate(thresholds), "loading": np.full(6, 0.6)}
    shares = [
        np.mean(y < cut) for y, cuts in zip(latent.T, thresholds, strict=True) for cut in cuts
    ]
    return DataSet(answers, truth, {"pattern": [[1]] * 6}), ndtri(shares)


def fit(data, use, kind="frequentist", folder=Path(), **settings):
    method = StudyMethod(key="", kind=kind, use=use, settings=settings)
    return attempt(method, data, np.random.SeedSequence(0), folder).fit


@pytest.mark.parametrize("method", ["pairwise", "stochastic_pairwise", "ulsmv", "wlsmv"])
@pytest.mark.parametrize("thresholds", [UNEVEN, NO_LOWEST, NO_HIGHEST])
@pytest.mark.parametrize("lowest", [0, 1, [0, 0, 1, 1, 0, 1]])
def test_each_estimate_meets_its_own_boundary(method, thresholds, lowest):
    data, margins = data_set(thresholds, lowest)
    found = fit(data, method)
    assert found.status == "ok"
    expected = np.where(np.isinf(margins), np.nan, margins)
    assert_allclose(found.estimates["threshold"].value, expected, atol=0.03)


def test_an_own_method_is_matched_too_but_its_own_nan_fails(tmp_path):
    (tmp_path / "cutter.py").write_text(OWN)
    data, _ = data_set(NO_LOWEST, 0)
    good, bad = (fit(data, "cutter:fit", "function", tmp_path, value=v) for v in ("1", "nan"))
    assert_allclose(good.estimates["threshold"].value, [np.nan, 1, 1] * 6)
    assert (good.status, bad.reason) == ("ok", "estimate is not finite: threshold")


def test_a_threshold_without_an_estimate_enters_no_measure(tmp_path):
    design = {"n_persons": 100, "n_items": 10, "n_factors": 1, "min_loading": 0.5}
    design["thresholds"] = [[-2, 0, 2]]
    folder = run_here(tmp_path, generator="ordinal_factor", design=design, methods={"pairwise": {}})
    results = load_results(folder.path)
    assert set(results.fits["status"]) == {"ok"}
    rows = results.estimates(parameter="threshold")
    known = rows.dropna()
    assert len(known) < len(rows) == 4 * 30
    covered = known["truth"].between(known["lower"], known["upper"]).groupby(known["replication"])
    measures = results.performance.query("parameter == 'threshold'").set_index("measure")["value"]
    assert measures["coverage"] == pytest.approx(covered.mean().mean(), abs=1e-6)
    errors = (known["estimate"] - known["truth"]).groupby(known["truth"]).mean()
    assert_allclose(results.bias_by_truth.query("parameter == 'threshold'")["bias"], errors)
    gapped = int(rows.loc[rows["estimate"].isna(), "replication"].iloc[0])
    assert (
        replay(folder, folder.study.cells[0], gapped, "pairwise").agreement == Agreement.IDENTICAL
    )
