"""Tests as results: from a method's p-values to the tables, replays and report."""

import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import norm

from irtstudy import load_results
from irtstudy.cli import main
from irtstudy.study.analysis.finish import finish
from irtstudy.study.run.attempt import attempt
from irtstudy.study.run.generation import generate_replication
from irtstudy.study.run.replay import Agreement, replay
from irtstudy.study.store.layout import StudyFolder
from tests.studies import planned, run_here

CODE = """
import numpy as np
from scipy.special import ndtr, ndtri
from irtstudy import DataSet, Fit, PValues, Status

def normal(rng):
    shift = np.array([0, 0, 0, 0, 2, -2])
    # The shared term makes the tests of one replication dependent.
    z = shift + 0.8 * rng.standard_normal() + 0.6 * rng.standard_normal(6)
    return DataSet([z], {"shift": shift, "all": shift})

def quantiles(rng):
    shift = np.repeat([0, 2], 1000)
    return DataSet([shift + np.tile(ndtri(np.arange(0.5, 1000) / 1000), 2)], {"shift": shift})

def z_test(responses, rng):
    p = 2 * ndtr(-abs(responses[0]))
    return {"shift": PValues(p), "all": PValues(p[4]), "other": PValues(list(p[:2]))}

def patchy(responses, rng):
    p = np.where(rng.random(6) < 0.4, np.nan, 2 * ndtr(-1.2 * abs(responses[0])))
    status = Status.OK if rng.random() < 0.8 else Status.NOT_CONVERGED
    return Fit(status, estimates={"shift": responses[0]}, tests={"shift": PValues(p)})

def constant(responses, rng, p):
    return {"shift": PValues(p)}
"""
N = 200
STUDY = {"generator": "rates:normal", "design": {}, "replications": N}
METHODS = {name: {"use": f"rates:{name}"} for name in ("z_test", "patchy")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("rates")
    (root / "rates.py").write_text(CODE)
    return run_here(root, **STUDY, methods=METHODS)


def rates(folder):
    table = load_results(folder.path).performance.query("parameter != 'fit'")
    return table.set_index(["method", "parameter", "measure"]).sort_index()


def counts(folder, method):
    """For each usable fit, the rejections and tests of true nulls."""
    rows = load_results(folder.path).p_values(method, "shift")
    p = rows.query("status == 'ok' and truth == 0").dropna().groupby("replication")["p_value"]
    return pd.DataFrame({"rejected": p.agg(lambda x: (x < 0.05).sum()), "made": p.size()})


def jackknife_error(statistic, table):
    rest = statistic(table.sum() - table)
    return np.sqrt((len(rest) - 1) * rest.var(ddof=0))


def test_a_test_of_known_size_and_power_has_them(folder):
    changes = {"name": "known", "generator": "rates:quantiles", "replications": 2}
    known = run_here(folder.code_folder, **STUDY | changes, methods={"z": METHODS["z_test"]})
    found = rates(known).loc["z", "shift"]["value"].to_dict()
    power = norm.cdf(2 - 1.96) + norm.cdf(-2 - 1.96)
    assert found == pytest.approx({"type_1_error": 0.05, "power": power}, abs=0.001)


def test_the_truth_chooses_a_test_s_measures_and_none_is_of_accuracy(folder):
    cell = folder.study.cells[0]
    z = [generate_replication(folder, cell, r).responses[0] for r in folder.study.replications]
    rejects = np.abs(z) > norm.ppf(0.975)
    assert rates(folder).loc["z_test"]["value"].to_dict() == pytest.approx(
        {
            ("shift", "type_1_error"): rejects[:, :4].mean(),
            ("shift", "power"): rejects[:, 4:].mean(),
            ("all", "power"): rejects[:, 4].mean(),
            ("other", "rejection_rate"): rejects[:, :2].mean(),
        }
    )


def test_rates_pool_the_tests_made_in_usable_fits_with_clustered_errors(folder):
    table, found = counts(folder, "patchy"), rates(folder).loc["patchy", "shift", "type_1_error"]
    assert found["n_used"] == len(table) < 0.9 * N
    assert found["value"] == pytest.approx(table["rejected"].sum() / table["made"].sum())
    error = jackknife_error(lambda x: x["rejected"] / x["made"], table)
    assert found["mcse"] == pytest.approx(error, rel=0.01)
    assert ("patchy", "shift", "rmse") in rates(folder).index


def test_contrasts_are_paired(folder):
    def difference(x):
        return x["rejected"] / x["made"] - x["rejected2"] / x["made2"]

    table = counts(folder, "z_test").join(counts(folder, "patchy").add_suffix("2"), how="inner")
    [found] = load_results(folder.path).contrasts.query("measure == 'type_1_error'").itertuples()
    assert (found.difference, found.n_pairs) == pytest.approx((difference(table.sum()), len(table)))
    assert found.mcse == pytest.approx(jackknife_error(difference, table), rel=0.01)


def test_another_level_needs_no_new_fit(folder, tmp_path):
    study = planned(folder.code_folder, **STUDY, methods=METHODS, level=0.2, name="other").study
    again = StudyFolder(shutil.copytree(folder.path, tmp_path / "copy"), study)
    finish(again)
    p = load_results(folder.path).p_values("z_test", "other")["p_value"]
    found = rates(again).loc["z_test", "other", "rejection_rate"]
    assert found["value"] == pytest.approx((p < 0.2).mean())


@pytest.mark.parametrize(
    ("p", "reason"),
    [
        (1.5, "p-value is not between 0 and 1: shift has 1.5"),
        ([0, 0, 0, 0, 0, -0.1], "p-value is not between 0 and 1: shift has -0.1"),
        ([0.1, 0.2], "wrong shape: shift has 2 p-values, not 6"),
        ("small", "the p-values of shift are not an array of numbers"),
        ([], "shift has no p-values"),
    ],
)
def test_bad_p_values_fail_the_fit(folder, p, reason):
    method = folder.study.methods["z_test"]
    method = method.model_copy(update={"use": "rates:constant", "settings": {"p": p}})
    data = generate_replication(folder, folder.study.cells[0], 1)
    fit = attempt(method, data, np.random.SeedSequence(0), folder.code_folder).fit
    assert fit.status == "failed" and reason in fit.reason


def test_a_study_of_tests_alone_replays_and_has_its_figure_and_report(tmp_path, monkeypatch):
    design = {"n_persons": 100, "n_focal": 100, "n_items": 8, "model": "graded"}
    design |= {"dif_share": 0.25, "dif_size": [0, 1]}
    methods = {"dif_mantel_haenszel": None}
    folder = run_here(tmp_path, generator="irt", design=design, methods=methods)
    assert set(rates(folder).index.droplevel(0)) == {("dif", "type_1_error"), ("dif", "power")}
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["redraw", str(folder.path)]).exit_code == 0
    assert [path.name for path in folder.path.glob("figures/*.png")] == ["tests.png"]
    assert "Type I error and power" in (folder.path / "report.html").read_text("utf-8")

    stored = load_results(folder.path).p_values(dif_size=1).query("replication == 2")
    options = ["--cell", "dif_size=1", "--replication", "2", "--method", "dif_mantel_haenszel"]
    for _ in ("from the fits", "from the summaries"):
        assert (
            "identical" in CliRunner().invoke(main, ["replay", str(folder.path), *options]).output
        )
        shutil.rmtree(folder.path / "fits", ignore_errors=True)
    [out] = tmp_path.glob("replays/*/*")
    columns = ["truth", "p_value"]
    np.testing.assert_allclose(pd.read_csv(out / "p_values.csv")[columns], stored[columns])
    assert pd.read_csv(out / "responses.csv")["group"].sum() == 100

    cell, method = folder.study.cells[1], folder.study.methods["dif_mantel_haenszel"]
    method.settings["anchors"] = [1, 2]
    assert replay(folder, cell, 2, method.use).agreement == Agreement.DIFFERENT
