"""Measures against a case small enough to work out by hand."""

from math import sqrt

import numpy as np
import pytest

from irtstudy import load_results
from irtstudy.study.analysis import statistics
from irtstudy.study.analysis.finish import finish
from irtstudy.study.store.fit_files import FitRow, write_fits
from tests.studies import planned

ALPHA = np.array([1.0, 2.0])
# Status, the error of tau_alpha, the two errors of alpha, and divergences.
CASE = {
    "mml": [
        ("ok", 0.1, [0.3, -0.4], 0),
        ("ok", -0.2, [0.1, 0.1], 2),
        ("ok", 0.4, [0.6, 0.8], 4),
        ("not_converged", 50, [90, 90], 10),
    ],
    "wlsmv": [
        ("ok", 0.3, [0.0, 0.2], 0),
        ("failed", None, None, np.nan),
        ("ok", 0.5, [0.2, 0.2], 0),
        ("ok", 0.1, [0.4, 0.0], 0),
    ],
    "ulsmv": [("inadmissible", 1, [1, 1], 0)] * 4,
}


def parts(truth, error):
    estimate = truth + np.array(error)
    return truth, estimate, np.ones_like(truth), estimate - 0.35, estimate + 0.35


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = planned(tmp_path_factory.mktemp("case"), methods=dict.fromkeys(CASE))
    for label, fits in CASE.items():
        rows = []
        for replication, (status, tau, alpha, divergences) in enumerate(fits, 1):
            parameters = {}
            if status != "failed":
                parameters = {
                    "tau_alpha": parts(np.array([0.25]), tau),
                    "alpha": parts(ALPHA, alpha),
                }
            diagnostics = {"divergences": divergences}
            rows.append(FitRow(replication, status, "", "", 1, diagnostics, parameters))
        files = folder.fits(folder.study.cells[0], folder.study.methods[label])
        # Batches overlap if a job of a killed run finishes after all.
        write_fits(rows[:2], files.path(range(1, 3)))
        write_fits(rows[1:], files.path(range(2, 5)))
    finish(folder)
    return load_results(folder.path)


def error_of_mean(*values):
    return np.std(values, ddof=1) / sqrt(len(values))


ALPHA_RMSES = (sqrt(0.125), 0.1, sqrt(0.5))


@pytest.mark.parametrize(
    ("parameter", "measure", "expected"),
    [
        ("tau_alpha", "bias", (0.1, 0.3 / sqrt(3), 3)),
        ("tau_alpha", "rmse", (sqrt(0.07), error_of_mean(0.01, 0.04, 0.16) / 2 / sqrt(0.07), 3)),
        ("tau_alpha", "coverage", (2 / 3, 1 / 3, 3)),
        ("alpha", "bias", (0.25, error_of_mean(-0.05, 0.1, 0.7), 3)),
        ("alpha", "rmse", (sum(ALPHA_RMSES) / 3, error_of_mean(*ALPHA_RMSES), 3)),
        ("alpha", "median_absolute_error", (1.15 / 3, error_of_mean(0.35, 0.1, 0.7), 3)),
        ("alpha", "coverage", (0.5, 0.5 / sqrt(3), 3)),
        ("alpha", "width", (0.7, 0, 3)),
        ("alpha", "correlation", (1, 0, 3)),
        ("fit", "divergences", (4, error_of_mean(0, 2, 4, 10), 4)),
        ("fit", "converged", (0.75, 0.25, 4)),
    ],
)
def test_performance(results, parameter, measure, expected):
    table = results.performance.set_index(["method", "parameter", "measure"])
    row = table.loc["mml", parameter, measure]
    assert list(row[["value", "mcse", "n_used", "n_total"]]) == pytest.approx(
        [*expected, 4], abs=1e-6
    )


def test_contrasts_use_the_replications_usable_under_both(results):
    table = results.contrasts.query("method == 'mml' and versus == 'wlsmv'")
    table = table.set_index(["parameter", "measure"])[["difference", "mcse", "n_pairs"]]
    assert list(table.loc["tau_alpha", "bias"]) == pytest.approx([-0.15, 0.05, 2], abs=1e-6)
    a, b = sqrt(0.085), sqrt(0.17)
    mcse = error_of_mean(0.01 / 2 / a - 0.09 / 2 / b, 0.16 / 2 / a - 0.25 / 2 / b)
    assert list(table.loc["tau_alpha", "rmse"]) == pytest.approx([a - b, mcse, 2], abs=1e-6)


def test_a_method_with_no_usable_fit_keeps_its_rows(results):
    rows = results.performance.query("method == 'ulsmv' and parameter == 'alpha'")
    assert len(rows) == 6
    assert rows["value"].isna().all()
    assert (rows["n_used"] == 0).all()


def test_bias_by_truth_and_single_estimates(results):
    rows = results.bias_by_truth.query("method == 'mml'")
    assert rows["truth"].tolist() == [1, 2]
    assert rows["bias"].tolist() == pytest.approx([1 / 3, 0.5 / 3])
    assert rows["mcse"].iloc[0] == pytest.approx(error_of_mean(0.3, 0.1, 0.6))
    estimates = results.estimates("wlsmv", "alpha", n_persons=60)
    assert estimates["replication"].tolist() == [1, 1, 3, 3, 4, 4]
    assert estimates["estimate"].tolist() == pytest.approx([1, 2.2, 1.2, 2.2, 1.4, 2])


@pytest.mark.parametrize(
    "statistic",
    [statistics.mean, statistics.absolute_mean, statistics.root_mean_square, statistics.median],
)
def test_monte_carlo_errors_match_the_spread_over_many_studies(statistic):
    studies = np.random.default_rng(1).gamma(4, 0.5, (2000, 100)) - 3
    values, influence = statistic(studies)
    assert statistics.standard_error(influence).mean() == pytest.approx(values.std(), rel=0.07)
