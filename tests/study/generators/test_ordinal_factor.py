import subprocess
import sys

import numpy as np
import pytest
import yaml

from irtstudy import InputError, load_results, simulate
from irtstudy.estimators.methods import METHODS
from irtstudy.paths import BUNDLE
from irtstudy.study.generators.registry import GENERATORS
from tests.estimators.factor_data import fit_method

# The first loading and its SD. If one moves, raise the revision of the method or the generator.
KNOWN_FITS = {
    "pairwise": [0.522997, 0.030794],
    "stochastic_pairwise": [0.524234, 0.030878],
    "ulsmv": [0.5268, 0.032464],
    "wlsmv": [0.523416, 0.031207],
}


def test_a_large_sample_gives_back_the_truth():
    data = simulate(
        "ordinal_factor", n_persons=40_000, n_items=13, n_factors=3, missing=0.2, seed=1
    )
    fit = fit_method("pairwise", data.responses, **data.given)
    assert fit.estimates.keys() == data.truth.keys()
    for name, estimate in fit.estimates.items():
        assert (np.abs(estimate.value - data.truth[name]) < 4 * estimate.sd).all()


def test_results_are_those_of_the_declared_revisions():
    assert GENERATORS["ordinal_factor"].revision == 1
    assert {METHODS[method].revision for method in KNOWN_FITS} == {3}
    data = simulate("ordinal_factor", n_persons=1000, seed=1)
    assert data.responses.sum() == 59197
    for method, known in KNOWN_FITS.items():
        loading = fit_method(method, data.responses, **data.given).estimates["loading"]
        assert [loading.value[0], loading.sd[0]] == pytest.approx(known, abs=2e-6)


@pytest.mark.parametrize(
    "design", [{"thresholds": (1, 0)}, {"n_factors": 21}, {"min_loading": 0.9}, {"max_loading": 1}]
)
def test_an_impossible_design_is_refused(design):
    with pytest.raises(InputError, match=r"thresholds|factors|loading"):
        simulate("ordinal_factor", n_persons=100, **design)


def test_the_ordinal_study_runs_through_the_workflow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = yaml.safe_load((BUNDLE / "config/ordinal.yaml").read_text())
    config["replications"] = 2
    config["design"] |= {"n_persons": 2000, "n_items": 16, "n_factors": 2}
    config["methods"] = {name: config["methods"][name] for name in ("gamma_0.2", "wlsmv")}
    (tmp_path / "small.yaml").write_text(yaml.safe_dump(config))
    subprocess.run([sys.executable, "-m", "irtstudy", "run", "small.yaml", "--cores=1"], check=True)
    errors = load_results("results/ordinal").performance.query("measure == 'rmse'")
    assert set(errors["parameter"]) == {"loading", "correlation", "threshold"}
    assert (errors["value"] < 0.1).all()
    for name in ("error_by_pairs", "error_by_seconds", "coverage"):
        assert (tmp_path / f"results/ordinal/figures/{name}.png").exists()
