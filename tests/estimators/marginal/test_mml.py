import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit, log_expit, logsumexp
from scipy.stats import norm

from irtstudy.estimators.marginal.surface import LARGEST_SLOPE
from irtstudy.estimators.result import Status
from tests.estimators.factor_data import binary, fit_method, peer_values
from validation.designs import simulate_test


def assert_equals_mirt(fit, est, se):
    alpha, beta = fit.estimates["alpha"], fit.estimates["beta"]
    assert fit.status == Status.OK
    assert_allclose(np.append(alpha.value, beta.value), est, atol=1e-3)
    assert_allclose(np.append(alpha.sd, beta.sd), se, atol=1e-3)


@pytest.mark.parametrize(("data", "missing"), [("binary", 0), ("binary_missing", 0.15)])
def test_equals_mirt_on_our_own_data(data, missing):
    assert_equals_mirt(fit_method("mml", binary(missing=missing)), **peer_values(data, "mml"))


@pytest.mark.parametrize("name", ["lsat7", "ecpe", "timss07_g4_aut_booklets"])
def test_equals_the_mirt_references(shared, name):
    truth = json.loads((shared / f"reference/mirt/{name}.json").read_text())
    responses = pd.read_csv(shared / f"data/binary/{name}.csv")[truth["items"]].to_numpy(float)
    fit = fit_method("mml", responses)
    assert_equals_mirt(fit, truth["a"] + truth["b"], truth["a_se"] + truth["b_se"])
    assert fit.diagnostics["log_likelihood"] == pytest.approx(truth["loglik"], abs=1e-3)
    scores = fit.estimates["theta"].value[np.array(truth["eap_rows"]) - 1]
    assert_allclose(scores, truth["eap"], atol=1e-3)


def test_fits_a_large_booklet_design(shared):
    responses = pd.read_csv(shared / "data/binary/pisa12_us_math.csv").to_numpy(float)
    fit = fit_method("mml", responses)
    assert fit.status == Status.OK
    assert (fit.estimates["alpha"].lower > 0).all()


def test_a_slope_that_runs_away_is_named_and_the_other_items_are_still_estimated():
    responses = binary(60, 12)
    responses[:, 5] = np.delete(responses, 5, axis=1).sum(axis=1) > 5
    fit = fit_method("mml", responses)
    assert (fit.status, fit.reason) == (Status.INADMISSIBLE, "slope without a finite estimate")
    assert fit.fault.items == (5,)
    assert fit.estimates["alpha"].value[5] == LARGEST_SLOPE

    def log_likelihood(alpha):
        nodes = np.linspace(-6, 6, 601)[:, None, None]
        logit = alpha * (nodes - fit.estimates["beta"].value)
        given_theta = expit((2 * responses - 1) * logit).prod(axis=2)
        return np.log(np.exp(-(nodes.ravel() ** 2) / 2) @ given_theta).sum()

    gradient = approx_fprime(fit.estimates["alpha"].value, log_likelihood)
    assert gradient[5] > 0
    assert_allclose(np.delete(gradient, 5), 0, atol=1e-4)


def test_a_reversed_item_gets_the_opposite_slope_and_empty_rows_change_nothing():
    responses = binary()
    changed = np.vstack([np.full((3, 6), np.nan), responses])
    changed[:, 0] = 1 - changed[:, 0]
    before, after = (fit_method("mml", y).estimates for y in (responses, changed))
    assert_allclose(after["alpha"].value * [-1, 1, 1, 1, 1, 1], before["alpha"].value, atol=1e-5)
    assert_allclose(after["beta"].sd, before["beta"].sd, rtol=1e-4)


def test_a_constant_item_is_named():
    responses = binary(missing=0.1)
    responses[:, 1] *= 0
    fit = fit_method("mml", responses)
    assert (fit.status, fit.reason) == (Status.INADMISSIBLE, "constant item")
    assert fit.fault.items == (1,)


@pytest.mark.parametrize("design", ["complete", "scattered blanks"])
def test_a_long_steep_test_has_the_likelihood_of_a_very_fine_grid_and_unbiased_slopes(design):
    data = simulate_test(design, 600, 300, (2.5, 3.5), seed=0)
    usable = np.abs(data.truth["beta"]) < 1.8
    responses = data.responses[:, usable]
    fit = fit_method("mml", responses)
    alpha, beta = (fit.estimates[name].value for name in ("alpha", "beta"))
    nodes = np.linspace(-8, 8, 3201)
    logit = alpha[:, None] * (nodes - beta[:, None])
    given_theta = (responses == 1) @ log_expit(logit) + (responses == 0) @ log_expit(-logit)
    expected = logsumexp(given_theta + norm.logpdf(nodes) + np.log(0.005), axis=1).sum()
    assert fit.diagnostics["log_likelihood"] == pytest.approx(expected, abs=1e-3)
    in_sample = data.truth["alpha"][usable] * data.truth["theta"].std()
    assert np.median(alpha / in_sample) == pytest.approx(1, abs=0.03)


def test_an_adaptive_test_does_not_end_on_a_peak_with_mirrored_slopes():
    data = simulate_test("adaptive", 1000, 60, (1, 2), seed=0)
    fit = fit_method("mml", data.responses)
    assert fit.status == Status.OK
    assert np.median(fit.estimates["alpha"].value / data.truth["alpha"]) == pytest.approx(
        1, abs=0.2
    )


def test_one_steep_item_with_few_answers_does_not_turn_the_scale_round():
    responses = simulate_test("complete", 300, 6, (0.7, 0.9), seed=0).responses
    total = responses[:, :5].sum(axis=1)
    responses[:, 5] = np.where(np.arange(300) < 20, total < np.median(total), np.nan)
    slopes = fit_method("mml", responses).estimates["alpha"].value
    assert slopes.sum() < 0 < slopes[:5].min()
