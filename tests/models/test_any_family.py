"""Simulation, marginal ML, scoring and item checks, on families that the package does not know."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import log_expit, log_ndtr, log_softmax, logsumexp, softmax

from irtstudy.calibration.checks.item_fit import check_model
from irtstudy.estimators.marginal.posterior import posterior_draws, rest_scores
from irtstudy.estimators.marginal.scoring import eap_scores
from irtstudy.estimators.methods import METHODS, run_method
from irtstudy.estimators.settings import Marginal
from irtstudy.models.irt import IrtModel, draw_answers, two_pl_model
from irtstudy.models.items.family import ItemFamily
from irtstudy.models.items.two_pl import TWO_PL
from irtstudy.models.population import STANDARD, Normal, Population
from irtstudy.models.responses import Responses
from tests.estimators.factor_data import binary

NODES = np.linspace(-8, 8, 401)


class PlainLogistic(ItemFamily):
    names, n_categories = ("a", "d"), 2

    def log_probabilities(self, values, theta):
        logit = values[0] * theta + values[1]
        return log_expit(np.array([-logit, logit]))

    def start(self, slope, intercepts):
        return np.array([slope, *intercepts])


class ThreeSteps(PlainLogistic):
    names, n_categories = ("alpha", "first", "second"), 3

    def log_probabilities(self, values, theta):
        rise = values[0] * theta
        return log_softmax([0 * rise, rise + values[1], 2 * rise + values[2]], axis=0)


class Probit(PlainLogistic):
    names = ("alpha", "beta")

    def log_probabilities(self, values, theta):
        rise = values[0] * (theta - values[1])
        return log_ndtr(np.array([-rise, rise]))

    def start(self, slope, intercepts):
        return np.array([slope / 1.7, -intercepts[0] / slope])


MIXED = IrtModel.of([TWO_PL, ThreeSteps()] * 3)
TRUTH = np.where(MIXED.exists, np.c_[[1.3, 0.4, 0.5, -0.3]] + np.linspace(-0.3, 0.3, 6), np.nan)


def simulated(n_persons, model=MIXED, missing=0.1, prior=STANDARD):
    rng = np.random.default_rng(0)
    theta = rng.normal(*prior, n_persons)
    answers = draw_answers(model.at_least(TRUTH, theta[:, None]), rng)
    return np.where(rng.random(answers.shape) < missing, np.nan, answers)


def mml(answers, model):
    responses = Responses(answers, model.n_categories)
    return run_method("mml", responses, model, Marginal(), np.random.SeedSequence(0))


def slow_log_posteriors(answers, model, values, normal=STANDARD):
    log_p = model.log_probabilities(values, NODES[:, None])
    prior = -(((NODES - normal.mean) / normal.sd) ** 2) / 2
    given_theta = sum((answers == code) @ table.T for code, table in enumerate(log_p))
    return given_theta + prior - logsumexp(prior)


@pytest.mark.parametrize("missing", [0, 0.3])
def test_the_general_e_step_equals_the_closed_form(missing):
    answers = binary(1000, 8, missing)
    closed, general = (
        mml(answers, two_pl_model(8)),
        mml(answers, IrtModel.of([PlainLogistic()] * 8)),
    )
    assert closed.status == general.status == "ok"
    alpha, beta = closed.estimates["alpha"], closed.estimates["beta"]
    assert_allclose(general.estimates["a"].value, alpha.value, atol=1e-4)
    assert_allclose(general.estimates["d"].value, -alpha.value * beta.value, atol=1e-4)
    assert_allclose(general.estimates["a"].sd, alpha.sd, rtol=2e-3)
    assert_allclose(general.estimates["theta"].value, closed.estimates["theta"].value, atol=1e-3)


@pytest.mark.parametrize("constrained", [False, True])
def test_mml_finds_the_maximum_and_its_curvature(constrained):
    model, answers = MIXED, simulated(500)
    if constrained:
        model = replace(model, table=model.table.tying(np.arange(1, 6)).fixing([0], 1.0))
    fit = mml(answers, model)

    def log_likelihood(free):
        values = model.from_working(model.from_rows(model.table.expand(free)))
        return logsumexp(slow_log_posteriors(answers, model, values), axis=1).sum()

    free = model.table.nearest(model.to_working(fit.item_values[:, 0])[model.exists])
    assert fit.status == "ok"
    assert fit.diagnostics["log_likelihood"] == pytest.approx(log_likelihood(free), abs=1e-3)
    assert_allclose(approx_fprime(free, log_likelihood, 1e-6), 0, atol=2e-3)
    hessian = approx_fprime(free, lambda x: approx_fprime(x, log_likelihood, 1e-4), 1e-4)
    sds = np.sqrt(model.table.expand_covariance(np.linalg.inv(-hessian)).diagonal())
    assert_allclose(fit.estimates["alpha"].sd, sds[:6], rtol=5e-3)
    assert_allclose(fit.estimates["second"].sd[1::2], sds[-3:], rtol=5e-3)


def test_mml_recovers_what_was_simulated():
    fit = mml(simulated(20_000), MIXED)
    sds = MIXED.stack({name: estimate.sd for name, estimate in fit.estimates.items()})
    assert np.abs((fit.item_values[:, 0] - TRUTH) / sds)[MIXED.exists].max() < 3.5
    assert np.nanmax(sds) < 0.06


@pytest.mark.parametrize(("mean", "sd"), [(2, 0.3), (-1, 1.4)])
def test_draws_follow_the_posterior_under_any_prior(mean, sd):
    answers, prior = simulated(20, prior=Normal(mean, sd)), Normal(*np.c_[[mean, sd]].repeat(20, 1))
    weights = softmax(slow_log_posteriors(answers, MIXED, TRUTH, Normal(mean, sd)), axis=1)
    expected, variance = weights @ NODES, weights @ NODES**2 - (weights @ NODES) ** 2
    sets = TRUTH[:, None].repeat(2000, axis=1)
    draws = posterior_draws(answers, MIXED, sets, np.random.default_rng(0), prior)
    assert (abs(draws.mean(axis=1) - expected) < 4 * np.sqrt(variance / 2000)).all()
    assert np.mean(draws.var(axis=1) / variance) == pytest.approx(1, abs=0.03)


def test_scores_equal_brute_force_integration():
    model, answers = MIXED, simulated(200)
    weights = softmax(slow_log_posteriors(answers, model, TRUTH), axis=1)
    scores = eap_scores(answers, model, TRUTH[:, None])
    assert_allclose(scores.value, weights @ NODES, atol=1e-3)
    assert_allclose(scores.sd**2, weights @ NODES**2 - (weights @ NODES) ** 2, rtol=5e-3)
    without = np.where(np.arange(6) == 1, np.nan, answers)
    has_answer = ~np.isnan(answers[:, 1])
    rest = rest_scores(answers, model, TRUTH[:, None])[has_answer, 1]
    assert_allclose(rest, eap_scores(without, model, TRUTH[:, None]).value[has_answer], atol=2e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_family_without_intercepts_is_recovered_with_the_right_signs(seed):
    rng, model = np.random.default_rng(seed), IrtModel.of([Probit()] * 6)
    truth = np.array([np.full(6, 0.9), np.linspace(-1.5, 1.5, 6)])
    fit = mml(draw_answers(model.at_least(truth, rng.normal(size=(5000, 1))), rng), model)
    assert fit.status == "ok"
    assert_allclose(fit.item_values[:, 0], truth, atol=0.2)


def test_a_slope_that_runs_away_is_named_under_any_family():
    fit = mml(binary(300, 8, 0.3), IrtModel.of([PlainLogistic()] * 8))
    assert (fit.reason, fit.fault.items) == ("slope without a finite estimate", (7,))


@pytest.mark.parametrize("method", ["wlsmv", "noncentered_cauchy", "normal_slopes"])
def test_other_estimators_refuse_a_model_that_they_would_get_wrong(method):
    plain = two_pl_model(6)
    responses, settings = Responses.right_or_wrong(binary()), METHODS[method].settings()
    grouped = plain.within(Population.of(np.arange(len(responses.values)) % 2))
    for model in (
        IrtModel.of([Probit()] * 6),
        replace(plain, table=plain.table.fixing([0], 1)),
        *([] if METHODS[method].is_bayesian else [grouped]),
    ):
        with pytest.raises(NotImplementedError):
            run_method(method, responses, model, settings, np.random.SeedSequence(0))


def test_information_is_the_closed_form_s():
    alpha, beta = np.array([[0.5, 2], [1, -1]])
    found = PlainLogistic().information(np.array([alpha, -alpha * beta]), NODES[:, None])
    assert_allclose(found, TWO_PL.information(np.array([alpha, beta]), NODES[:, None]), atol=1e-7)


def test_item_checks_pass_the_model_s_own_data_and_find_a_wrong_item():
    wrong = TRUTH.copy()
    wrong[2, 3] += 1.5
    sound, unsound = (
        check_model(simulated(2000), MIXED, values[:, None], np.random.default_rng(0)).fit_p
        for values in (TRUTH, wrong)
    )
    assert sound.min() > 0.02 > unsound[3]
