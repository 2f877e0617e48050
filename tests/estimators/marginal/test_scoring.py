import json

import numpy as np
import pytest
from scipy.special import expit

from irtstudy.estimators.marginal import scoring
from irtstudy.estimators.marginal.posterior import posterior_draws
from irtstudy.estimators.result import Estimate, Fit, Status
from irtstudy.models.irt import two_pl_model

pytestmark = pytest.mark.filterwarnings("error")


def slow_posterior(responses, alpha, beta):
    nodes = np.linspace(-15, 15, 6001)
    logit = alpha[:, None] * (nodes - beta[:, None])
    log_density = -1.0 * (responses == 1) @ np.logaddexp(0, -logit)
    log_density -= (responses == 0) @ np.logaddexp(0, logit) + nodes**2 / 2
    weights = np.exp(log_density - log_density.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    mean = weights @ nodes
    return mean, np.sqrt(weights @ nodes**2 - mean**2)


def exam(n_items, slope=1.0, shift=0.0, missing=0.0, n_persons=60):
    rng = np.random.default_rng(n_items)
    alpha, beta = slope * rng.lognormal(0, 0.25, n_items), rng.normal(shift, 1, n_items)
    chance = expit(alpha * (rng.normal(size=(n_persons, 1)) - beta))
    responses = (rng.random(chance.shape) < chance).astype(float)
    responses[0], responses[1] = 1, 0
    responses[2:][rng.random(responses[2:].shape) < missing] = np.nan
    return responses, alpha, beta


def scores_of(responses, alpha, beta):
    values = np.reshape([alpha, beta], (2, -1, responses.shape[1]))
    return scoring.eap_scores(responses, two_pl_model(responses.shape[1]), values)


def fit_of(alpha, beta, alpha_draws, beta_draws):
    estimates = {"alpha": Estimate.normal(alpha, 0 * alpha), "beta": Estimate.normal(beta, 0)}
    draws = {"alpha": alpha_draws[None], "beta": beta_draws[None]}
    return Fit(Status.OK, estimates=estimates, draws=draws, model=two_pl_model(len(alpha)))


@pytest.mark.parametrize("missing", [0, 0.7])
@pytest.mark.parametrize(
    ("n_items", "slope", "shift"),
    [
        (1, 1, 0),
        (5, 0.2, 0),
        (50, 1, 0),
        (20, 4, 0),
        (3, 20, 0),
        (1000, 2, 0),
        (200, 1, 4),
        (9, -1, 0),
    ],
)
def test_scores_equal_brute_force_integration(n_items, slope, shift, missing):
    responses, alpha, beta = exam(n_items, slope, shift, missing)
    scores = scores_of(responses, alpha, beta)
    mean, sd = slow_posterior(responses, alpha, beta)
    np.testing.assert_allclose(scores.value, mean, atol=1e-3)
    np.testing.assert_allclose(scores.sd, sd, rtol=5e-3)


@pytest.mark.parametrize("name", ["lsat7", "ecpe"])
def test_scores_equal_mirt(shared, name):
    mirt = json.loads((shared / f"reference/mirt/{name}.json").read_text())
    responses = np.genfromtxt(shared / f"data/binary/{name}.csv", delimiter=",", skip_header=1)
    scores = scores_of(responses, np.array(mirt["a"]), np.array(mirt["b"]))
    np.testing.assert_allclose(scores.value[np.array(mirt["eap_rows"]) - 1], mirt["eap"], atol=1e-3)


def test_no_answers_gives_the_prior():
    _, alpha, beta = exam(25)
    scores = scores_of(np.full((1, 25), np.nan), alpha, beta)
    np.testing.assert_allclose([scores.value[0], scores.sd[0]], [0, 1], atol=1e-4)


@pytest.mark.parametrize("wild", [(1e9, 0.3), (-1e4, 0.3), (1e-9, 1e9), (1, 1e7), (1, -1e7)])
def test_wild_estimates_are_scored_as_they_stand(wild):
    responses, alpha, beta = exam(25)
    alpha[0], beta[0] = wild
    scores = scores_of(responses, alpha, beta)
    np.testing.assert_allclose(scores.value, slow_posterior(responses, alpha, beta)[0], atol=0.04)


@pytest.mark.parametrize("lost", [(np.nan, np.nan), (0, np.inf), (np.inf, 0)])
def test_an_item_without_estimates_is_left_out(lost):
    responses, alpha, beta = exam(25)
    alpha[0], beta[0] = lost
    scores = scores_of(responses, alpha, beta)
    mean, _ = slow_posterior(responses[:, 1:], alpha[1:], beta[1:])
    np.testing.assert_allclose(scores.value, mean, atol=1e-3)


def test_imputation_follows_rubins_rules_over_several_blocks():
    responses, alpha, beta = exam(10, n_persons=700)
    responses[650, 3] = np.nan
    rng = np.random.default_rng(0)
    alphas, betas = alpha + rng.normal(0, 0.5, (20, 10)), beta + rng.normal(0, 0.5, (20, 10))
    means, sds = np.stack(
        [slow_posterior(responses, *x) for x in zip(alphas, betas, strict=True)], 1
    )
    scores = scores_of(responses, alphas, betas)
    np.testing.assert_allclose(scores.value, means.mean(0), atol=1e-3)
    np.testing.assert_allclose(scores.sd**2, (sds**2).mean(0) + means.var(0, ddof=1), 2e-3)


def test_the_chosen_imputations_stand_for_all_draws():
    _, alpha, beta = exam(25)
    rng = np.random.default_rng(1)
    errors, spreads = [], []
    for _ in range(50):
        betas = beta + rng.normal(size=(2000, 1))
        _, chosen = scoring.choose_imputations(
            two_pl_model(25), np.array([alpha + 0 * betas, betas]), alpha > 0
        )
        errors.append((chosen - beta).mean())
        spreads.append((chosen - beta).std())
    assert np.std(errors) < 1.5 / np.sqrt(2000)
    assert np.mean(spreads) == pytest.approx(1, abs=0.05)


def test_a_fit_gets_the_scores_that_its_draws_allow():
    responses, alpha, beta = exam(5)
    alphas, betas = np.tile(alpha, (60, 1)), np.tile(beta, (60, 1))
    alphas[::2, 0] = np.nan
    scores = scoring.person_scores(responses, fit_of(alpha, beta, alphas, betas))
    np.testing.assert_allclose(scores["theta_imputed"].sd, scores["theta"].sd, rtol=1e-5)
    alphas[:] = np.nan
    assert list(scoring.person_scores(responses, fit_of(alpha, beta, alphas, betas))) == ["theta"]
    assert scoring.person_scores(responses, fit_of(alphas[0], beta, alphas, betas)) == {}


def test_plausible_values_have_the_posteriors_moments():
    responses, alpha, beta = exam(30, missing=0.2)
    people = np.repeat(responses[:4], 5000, axis=0)
    values = posterior_draws(
        people, two_pl_model(30), np.tile([[alpha], [beta]], (4, 1)), np.random.default_rng(2)
    )
    mean, sd = slow_posterior(responses[:4], alpha, beta)
    np.testing.assert_allclose(values.reshape(4, -1).mean(axis=1), mean, atol=0.015)
    np.testing.assert_allclose(values.reshape(4, -1).std(axis=1), sd, rtol=0.02)
