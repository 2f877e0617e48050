"""The samplers of the models beyond the 2PL, against CmdStan."""

import numpy as np
import pytest

from irtstudy import simulate
from irtstudy.estimators.bayes import normal_slopes
from irtstudy.estimators.bayes.centering import first_weights
from irtstudy.estimators.bayes.diagnostics import effective_sample_size
from irtstudy.estimators.bayes.paper import any_model_data, stan_data
from irtstudy.estimators.bayes.pools import pools_of
from irtstudy.estimators.bayes.sampling import defined
from irtstudy.estimators.bayes.stan_engine import (
    built_in_executable,
    format_data,
    response_data,
    stan_model,
)
from irtstudy.estimators.methods import METHODS, run_method
from irtstudy.estimators.settings import Cauchy, Mcmc
from tests.bayesian_cases import Compiled, density_and_gradient, model_of, program_of
from validation.problems import as_generated

pytestmark = pytest.mark.usefixtures("cmdstan")
MODELS = ["2pl", "rasch", "3pl", "graded", "gpcm", "pcm", "3pl,gpcm", "rasch,graded"]
PRIORS = ["noncentered_cauchy", "centered_invgamma", "inverse_wishart", "nonhierarchical"]


def problem(name, rng, n_persons=70):
    """With missing answers, a booklet's gap, unused categories, and any centering."""
    design = {"n_items": 9, "n_categories": (4, 2, 7, 3), "missing": 0.2}
    responses, model = as_generated(simulate(model=name, n_persons=n_persons, seed=1, **design))
    y = responses.values
    y[:40, 0], y[y[:, 2] == 1, 2], y[y[:, 4] == 3, 4] = np.nan, 0, np.nan
    weights = {k: rng.random(len(w)) for k, w in first_weights(model, y).items()}
    weights["alpha"] *= ~model.shares_slope
    return y, model, weights


def pool_parameters(rest, model, is_pooled):
    values = {
        f"{part}_{name}": [] for part in ("mu", "tau", "u") for name in ("guessing", "spacing")
    }
    for pool in pools_of(model):
        if is_pooled:
            values[f"mu_{pool.name}"] = [pool.prior[0] + rest[0]]
            values[f"tau_{pool.name}"], rest = [pool.prior[2] * np.exp(rest[1])], rest[2:]
        values[f"u_{pool.name}"], rest = np.split(rest, [pool.size])
    assert not len(rest)
    return values


def stan_parameters(point, y, model, method):
    n_slopes, is_pooled = int((~model.shares_slope).sum()), method != "nonhierarchical"
    n_means = 2 if is_pooled else int(model.shares_slope.any())
    sizes = [len(y), n_slopes, model.n_items, n_means, is_pooled * (3 if n_slopes else 1)]
    theta, u_alpha, u_beta, mu, raw, rest = np.split(point, np.cumsum(sizes))
    values = {"theta": theta, "u_alpha": u_alpha, "u_beta": u_beta, "mu_alpha": mu[:1]}
    values |= {"mu_beta": mu[1:], "spread": np.exp(raw[:2]), "L_Omega": [], "Sigma": []}
    if len(raw) == 3 and method == "inverse_wishart":
        factor = np.array([[np.exp(raw[0]), 0], [raw[1], np.exp(raw[2])]])
        values |= {"spread": [], "Sigma": [factor @ factor.T]}
    elif len(raw) == 3:
        values["L_Omega"] = [[[1, 0], [np.tanh(raw[2]), 1 / np.cosh(raw[2])]]]
    return values | pool_parameters(rest, model, is_pooled)


def assert_equals_stan(compiled, program, data, parameters, rng):
    stan, constant = stan_model(built_in_executable(program)), None
    for width in (0.3, 1, 1.5):
        size = int(compiled.free.sum())
        point = rng.uniform(-width, width, size).astype(np.float32).astype(float)
        expected, *slopes = stan.log_prob(parameters(point), data, sig_figs=15).to_numpy()[0]
        value, gradient = density_and_gradient(compiled, point)
        assert np.linalg.norm(gradient - slopes) < 1e-4 * np.linalg.norm(gradient)
        constant = value - expected if constant is None else constant
        assert value - constant == pytest.approx(expected, rel=2e-6, abs=2e-3)


@pytest.mark.parametrize("method", PRIORS)
@pytest.mark.parametrize("name", MODELS)
def test_density_and_gradient_equal_cmdstans(name, method):
    rng = np.random.default_rng(0)
    y, model, weights = problem(name, rng, 900 if method == "centered_invgamma" else 70)
    data = stan_data(program_of(method), y, METHODS[method].settings())
    assert_equals_stan(
        model_of(method, y, model, weights),
        "any_model",
        any_model_data(data, model, weights),
        lambda point: stan_parameters(point, y, model, method),
        rng,
    )


def test_normal_slopes_takes_the_same_items():
    rng = np.random.default_rng(0)
    y, model, weights = problem("3pl,gpcm", rng)
    known = normal_slopes.covariates(y)
    target = normal_slopes.target(y, model, known, weights)

    def parameters(point):
        *vectors, hyper, rest = np.split(point, np.cumsum([70, 9, 9, 6]))
        hyper = np.where([1, 0, 1, 0, 0, 1], np.exp(hyper), hyper)
        names = ("theta", "x", "w", *target.prior.reported)
        return dict(zip(names, (*vectors, *hyper), strict=True)) | pool_parameters(
            rest, model, True
        )

    data = response_data(y) | known._asdict() | format_data(model, weights)
    compiled = Compiled(target, target.posterior(Mcmc()))
    assert_equals_stan(compiled, "normal_slopes", data, parameters, rng)


@pytest.mark.parametrize("name", ["pcm", "3pl,gpcm"])
def test_both_engines_report_the_same_posterior(name):
    data = as_generated(simulate(model=name, n_persons=60, n_items=6, n_categories=3, seed=2))
    ours, stans = (
        run_method(
            "noncentered_cauchy",
            *data,
            Cauchy(engine=engine, chains=2, warmup=300, iterations=1000, thin=1),
            np.random.SeedSequence(1),
        ).draws
        for engine in ("numba", "stan")
    )
    assert ours.keys() == stans.keys()
    for key in ours:
        a, b = defined(ours[key]), defined(stans[key])
        errors = [x.var(axis=(0, 1)) / effective_sample_size(x) for x in (a, b)]
        assert (abs((a - b).mean(axis=(0, 1))) < 4.5 * np.sqrt(sum(errors))).all(), key


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
@pytest.mark.parametrize("name", ["3pl,gpcm", "graded"])
def test_a_wild_point_is_never_accepted_and_leaves_no_trace(name, wild):
    rng = np.random.default_rng(3)
    compiled = model_of("noncentered_cauchy", *problem(name, rng))
    gentle = rng.uniform(-0.1, 0.1, int(compiled.free.sum()))
    value, gradient = density_and_gradient(compiled, gentle)
    for at in range(60, len(gentle)):
        point = np.where(np.arange(len(gentle)) == at, wild, gentle)
        assert not density_and_gradient(compiled, point)[0] > value - 1000
        np.testing.assert_equal(density_and_gradient(compiled, gentle), (value, gradient))
