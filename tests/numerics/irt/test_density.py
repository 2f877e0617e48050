"""The compiled density against slow, obvious formulas. test_engines.py compares it with Stan."""

import numpy as np
import pytest
from scipy import special, stats

from tests.bayesian_cases import (
    BAYESIAN,
    density_and_gradient,
    model_of,
    random_responses,
    responses_at,
)


def obvious_density(method, y, point):
    theta, u, v, hyper = np.split(point, np.cumsum([len(y), y.shape[1], y.shape[1]]))
    xi = np.column_stack([u, v])
    result = stats.norm.logpdf(theta).sum()
    if method == "nonhierarchical":
        result += stats.norm.logpdf(xi, 0, [1, 2]).sum()
    else:
        mu, raw = hyper[:2], hyper[2:]
        result += stats.norm.logpdf(mu, 0, [1, 2]).sum()
        if method == "inverse_wishart":
            factor = np.array([[np.exp(raw[0]), 0], [raw[1], np.exp(raw[2])]])
            result += stats.invwishart.logpdf(factor @ factor.T, 3, np.eye(2))
            result += 3 * raw[0] + 2 * raw[2]
        else:
            tau, rho = np.exp(raw[:2]), np.tanh(raw[2])
            factor = tau[:, None] * np.linalg.cholesky([[1, rho], [rho, 1]])
            hyperprior = {
                "cauchy": stats.halfcauchy(),
                "exponential": stats.expon(),
                "invgamma": stats.invgamma(3, scale=2),
            }[method.split("_")[1]]
            result += hyperprior.logpdf(tau).sum() + np.log(tau).sum()
            result += stats.beta.logpdf((rho + 1) / 2, 4, 4) + np.log(1 - rho**2)
        if method.startswith("noncentered"):
            result += stats.norm.logpdf(xi).sum()
            xi = mu + xi @ factor.T
        else:
            result += stats.multivariate_normal.logpdf(xi, mu, factor @ factor.T).sum()
    logits = np.exp(xi[:, 0]) * (theta[:, None] - xi[:, 1])
    return result + np.nansum(special.log_expit((2 * y - 1) * logits))


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("method", BAYESIAN)
def test_density_and_gradient_equal_the_obvious_formula(method, missing):
    rng = np.random.default_rng(2)
    y = random_responses(rng, 11, 5, missing)
    model = model_of(method, y)
    a, b = rng.uniform(-1, 1, (2, int(model.free.sum()))).astype(np.float32).astype(float)
    (at_a, gradient), (at_b, _) = density_and_gradient(model, a), density_and_gradient(model, b)
    expected = obvious_density(method, y, a) - obvious_density(method, y, b)
    assert at_a - at_b == pytest.approx(expected, abs=1e-3)
    differences = [
        obvious_density(method, y, a + step) - obvious_density(method, y, a - step)
        for step in 1e-5 * np.eye(len(a))
    ]
    error = np.linalg.norm(gradient - np.array(differences) / 2e-5)
    assert error < 1e-4 * np.linalg.norm(gradient)


@pytest.mark.parametrize("seed", range(150))
def test_any_shape_and_steepness_near_the_posterior(seed):
    """Here the gradient is smallest, so interpolation's relative error is largest."""
    rng = np.random.default_rng(seed)
    n_persons, n_items = np.exp(rng.uniform(0, [8.5, 5])).astype(int)
    theta = rng.normal(rng.normal(0, 0.3), rng.uniform(0.3, 1.5), n_persons)
    log_alpha = rng.normal(rng.uniform(-1, 1), rng.uniform(0, 0.6), n_items)
    point = np.concatenate([theta, log_alpha, rng.normal(0, 1.5, n_items)])
    point = point.astype(np.float32).astype(float)
    theta, log_alpha, beta = np.split(point, [n_persons, n_persons + n_items])
    alpha = np.exp(log_alpha)
    y = responses_at(rng, theta, alpha, beta, missing=rng.choice([0, 0, 0.4]))

    value, gradient = density_and_gradient(model_of("nonhierarchical", y), point)

    logits = alpha * (theta[:, None] - beta)
    residual = np.nan_to_num(y - special.expit(logits))
    by_log_alpha = (residual * logits).sum(axis=0) - log_alpha
    by_beta = -alpha * residual.sum(axis=0) - beta / 4
    expected = np.concatenate([residual @ alpha - theta, by_log_alpha, by_beta])
    assert np.linalg.norm(gradient - expected) < 1e-4 * np.linalg.norm(expected)
    prior = -(theta @ theta + log_alpha @ log_alpha + beta @ beta / 4) / 2
    likelihood = np.nansum(special.log_expit((2 * y - 1) * logits))
    assert value == pytest.approx(prior + likelihood, abs=0.02)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
@pytest.mark.parametrize("method", ["noncentered_cauchy", "centered_cauchy", "inverse_wishart"])
def test_a_wild_point_is_never_accepted_and_leaves_no_trace(method, wild):
    rng = np.random.default_rng(3)
    model = model_of(method, random_responses(rng, 20, 6))
    size = int(model.free.sum())
    steep, gentle = rng.uniform(-1, 1, size), rng.uniform(-0.1, 0.1, size)
    value, gradient = density_and_gradient(model, gentle)
    for at in range(size):
        point = steep.copy()
        point[at] = wild
        assert not density_and_gradient(model, point)[0] > value - 1000
        again = density_and_gradient(model, gentle)
        assert again[0] == value
        np.testing.assert_equal(again[1], gradient)


@pytest.mark.parametrize(
    ("n_persons", "n_items", "slope", "missing", "adapt_delta"),
    [
        (3000, 50, 2, 0, 0.99),
        (50_000, 5, 1, 0, 0.8),
        (50_000, 100, 1, 0, 0.8),
        (50_000, 100, 3, 0, 0.8),
        (5000, 1000, 3, 0, 0.8),
        (5000, 1000, 3, 0, 0.95),
        (50_000, 100, 4, 0.01, 0.8),
    ],
)
def test_rounding_in_the_density_leaves_room_for_the_target_acceptance(
    n_persons, n_items, slope, missing, adapt_delta
):
    """Noise of SD s in the energy rejects a share of about s / sqrt(pi), at any step size."""
    rng = np.random.default_rng(4)
    theta, beta = rng.normal(size=n_persons), rng.normal(size=n_items)
    y = responses_at(rng, theta, slope, beta, missing)
    signs = np.nan_to_num(2 * y - 1)
    model = model_of("nonhierarchical", y, adapt_delta=adapt_delta)
    centre = np.concatenate([theta, np.full(n_items, np.log(slope)), beta])
    errors = []
    for point in rng.normal(centre, 0.01, (10, len(centre))).astype(np.float32).astype(float):
        theta, log_alpha, beta = np.split(point, [n_persons, n_persons + n_items])
        logits = signs * np.exp(log_alpha) * (theta[:, None] - beta)
        expected = -np.log1p(np.exp(-logits)).sum() + np.log(2) * np.sum(signs == 0)
        expected -= (theta @ theta + log_alpha @ log_alpha + beta @ beta / 4) / 2
        errors.append(density_and_gradient(model, point)[0] - expected)
    assert np.std(errors) / np.sqrt(np.pi) < (1 - adapt_delta) / 2
    assert abs(np.mean(errors)) < 0.3


@pytest.mark.parametrize("steepness", [0, 2.5])  # the steeper items are not interpolated
@pytest.mark.parametrize(
    ("missing", "route"), [(0.03, "less_blanks"), (0.5, "by_group"), (0.96, "by_answer")]
)
def test_every_route_for_missing_answers_gives_the_obvious_formula(missing, route, steepness):
    rng = np.random.default_rng(5)
    y = random_responses(rng, 2500, 37, missing)
    model = model_of("nonhierarchical", y)
    assert route in model.target.sampler.evaluate.py_func.__qualname__
    theta, log_alpha, beta = (rng.normal(size=n).astype(np.float32) * 1.0 for n in (2500, 37, 37))
    log_alpha = 0.3 * log_alpha + steepness
    value, gradient = density_and_gradient(model, np.concatenate([theta, log_alpha, beta]))
    alpha = np.exp(log_alpha, dtype=float)
    logits = alpha * (theta[:, None] - beta)
    residual = np.nan_to_num(y - special.expit(logits))
    by_items = (residual * logits).sum(axis=0) - log_alpha, -alpha * residual.sum(axis=0) - beta / 4
    expected = np.concatenate([residual @ alpha - theta, *by_items])
    assert np.linalg.norm(gradient - expected) < 1e-4 * np.linalg.norm(expected)
    prior = -(theta @ theta + log_alpha @ log_alpha + beta @ beta / 4) / 2
    likelihood = np.nansum(special.log_expit((2 * y - 1) * logits))
    assert value == pytest.approx(prior + likelihood, rel=2e-6, abs=0.02)
