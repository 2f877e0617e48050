"""The samplers of the models beyond the 2PL, against CmdStan."""

import numpy as np
import pytest

from irtstudy import simulate
from irtstudy.estimators.bayes import normal_slopes
from irtstudy.estimators.bayes.centering import first_weights, of_free
from irtstudy.estimators.bayes.diagnostics import effective_sample_size
from irtstudy.estimators.bayes.paper import any_model_data, stan_data
from irtstudy.estimators.bayes.pools import free_items, pools_of
from irtstudy.estimators.bayes.sampling import Shifted
from irtstudy.estimators.bayes.scale import varying
from irtstudy.estimators.bayes.stan_engine import (
    built_in_executable,
    format_data,
    response_data,
    stan_model,
)
from irtstudy.estimators.methods import METHODS, run_method
from irtstudy.estimators.settings import Cauchy, Mcmc
from irtstudy.models.population import Population
from tests.bayesian_cases import Compiled, density_and_gradient, model_of, program_of
from validation.problems import as_generated

pytestmark = pytest.mark.usefixtures("cmdstan")
MODELS = ["2pl", "rasch", "3pl", "graded", "gpcm", "pcm", "3pl,gpcm", "rasch,graded"]
PRIORS = ["noncentered_cauchy", "centered_invgamma", "inverse_wishart", "nonhierarchical"]


def problem(name, rng, n_persons=70, n_groups=0, n_fixed=0):
    """With missing answers, a booklet's gap, unused categories, and any centering."""
    design = {"n_items": 9, "n_categories": (4, 2, 7, 3), "missing": 0.2}
    responses, model = as_generated(simulate(model=name, n_persons=n_persons, seed=1, **design))
    y = responses.values
    y[:40, 0], y[y[:, 2] == 1, 2], y[y[:, 4] == 3, 4] = np.nan, 0, np.nan
    if n_groups:
        group, covariates = rng.permutation(n_persons) % n_groups, rng.normal(size=(n_persons, 2))
        model = model.within(Population.of(group, covariates, is_anchored=n_fixed > 0))
    if n_fixed:
        model = model.fixing(rng.permutation(9) < n_fixed, anchor_values(model, rng))
    weights = {k: rng.random(len(w)) for k, w in first_weights(model, y).items()}
    return y, model, of_free(model, weights)


def anchor_values(model, rng):
    """As a table may give them: with no guessing."""
    values = rng.uniform(0.3, 0.9, model.exists.shape).cumsum(axis=0)
    values[1:] -= 2
    values[np.array(model.names) == "guessing"] = 0
    return np.where(model.exists, values, np.nan)


def last_parameters(rest, model, is_pooled):
    values = {
        f"{part}_{name}": [] for part in ("mu", "tau", "u") for name in ("guessing", "spacing")
    }
    for pool in pools_of(model):
        if is_pooled and pool.is_free.any():
            values[f"mu_{pool.name}"] = [pool.prior[0] + rest[0]]
            values[f"tau_{pool.name}"], rest = [pool.prior[2] * np.exp(rest[1])], rest[2:]
        values[f"u_{pool.name}"], rest = np.split(rest, [pool.is_free.sum()])
    n_free = model.population.is_free.sum() if model.population else 0
    values["population"], values["u_shift"] = np.split(rest, [n_free])
    return values


def stan_parameters(point, y, model, method):
    n_slopes, n_betas = (int(is_free.sum()) for is_free in free_items(model).values())
    is_pooled = method != "nonhierarchical" and n_betas > 0
    has_mu_alpha = (is_pooled and n_slopes > 0) or model.shares_slope.any()
    sizes = [len(y), n_slopes, n_betas, has_mu_alpha, is_pooled, is_pooled * (3 if n_slopes else 1)]
    theta, u_alpha, u_beta, mu_alpha, mu_beta, raw, rest = np.split(point, np.cumsum(sizes))
    values = {"theta": theta, "u_alpha": u_alpha, "u_beta": u_beta, "mu_alpha": mu_alpha}
    values |= {"mu_beta": mu_beta, "spread": np.exp(raw[:2]), "L_Omega": [], "Sigma": []}
    if len(raw) == 3 and method == "inverse_wishart":
        factor = np.array([[np.exp(raw[0]), 0], [raw[1], np.exp(raw[2])]])
        values |= {"spread": [], "Sigma": [factor @ factor.T]}
    elif len(raw) == 3:
        values["L_Omega"] = [[[1, 0], [np.tanh(raw[2]), 1 / np.cosh(raw[2])]]]
    return values | last_parameters(rest, model, is_pooled)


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


def assert_equals_any_model(method, y, model, weights, rng, shifted=None):
    data = stan_data(program_of(method), y, METHODS[method].settings())
    assert_equals_stan(
        model_of(method, y, model, weights, shifted),
        "any_model",
        any_model_data(data, model, weights, shifted),
        lambda point: stan_parameters(point, y, model, method),
        rng,
    )


@pytest.mark.parametrize("method", PRIORS)
@pytest.mark.parametrize("name", MODELS)
def test_density_and_gradient_equal_cmdstans(name, method):
    rng = np.random.default_rng(0)
    n_persons = 900 if method == "centered_invgamma" else 70
    assert_equals_any_model(method, *problem(name, rng, n_persons), rng)


@pytest.mark.parametrize(("n_groups", "n_fixed"), [(1, 0), (19, 0), (1, 4), (3, 8), (2, 9)])
@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("2pl", "noncentered_cauchy"),
        ("rasch", "inverse_wishart"),
        ("3pl,gpcm", "centered_invgamma"),
        ("pcm", "nonhierarchical"),
        ("rasch,graded", "noncentered_cauchy"),
    ],
)
def test_so_do_those_with_a_population_and_fixed_items(name, method, n_groups, n_fixed):
    rng = np.random.default_rng(0)
    assert_equals_any_model(method, *problem(name, rng, 70, n_groups, n_fixed), rng)


@pytest.mark.parametrize("name", ["2pl", "3pl,gpcm", "rasch,graded"])
def test_so_do_those_with_shifted_locations(name):
    rng = np.random.default_rng(0)
    mask = rng.random((3, 9)) < 0.7
    shifted = Shifted(mask, rng.uniform(0.05, 0.3, mask.sum()), rng.uniform(1, 2, mask.sum()))
    assert_equals_any_model("partial_cauchy", *problem(name, rng, n_groups=3), rng, shifted)


@pytest.mark.parametrize(("n_groups", "n_fixed"), [(0, 0), (3, 0), (2, 4), (1, 9)])
def test_normal_slopes_takes_the_same_items(n_groups, n_fixed):
    rng = np.random.default_rng(0)
    y, model, weights = problem("3pl,gpcm", rng, 70, n_groups, n_fixed)
    known = normal_slopes.covariates(y)
    target = normal_slopes.target(y, model, known, weights)

    def parameters(point):
        sizes = {"theta": 70, "x": 9 - n_fixed, "w": 9 - n_fixed}
        sizes |= dict.fromkeys(normal_slopes.HYPERPARAMETERS, n_fixed < 9)
        *parts, rest = np.split(point, np.cumsum(list(sizes.values())))
        values = dict(zip(sizes, parts, strict=True))
        values |= {name: np.exp(values[name]) for name in ("level", "sigma_alpha", "sigma_logit")}
        return values | last_parameters(rest, model, True)

    data = response_data(y) | known._asdict() | format_data(model, weights)
    compiled = Compiled(target, target.posterior(Mcmc()))
    assert_equals_stan(compiled, "normal_slopes", data, parameters, rng)


@pytest.mark.parametrize(
    ("name", "is_anchored"), [("pcm", None), ("3pl,gpcm", None), ("2pl", False), ("pcm", True)]
)
def test_both_engines_report_the_same_posterior(name, is_anchored):
    design = {"n_persons": 60, "n_items": 6, "n_categories": 3}
    responses, model = as_generated(simulate(model=name, seed=2, **design))
    if is_anchored is not None:
        rng = np.random.default_rng(0)
        model = model.within(Population.of(np.arange(60) % 2, rng.random((60, 1)), 1, is_anchored))
        model = model.fixing(np.arange(6) < 2 * is_anchored, anchor_values(model, rng))
    ours, stans = (
        run_method(
            "noncentered_cauchy",
            responses,
            model,
            Cauchy(engine=engine, chains=2, warmup=300, iterations=1000, thin=1),
            np.random.SeedSequence(1),
        ).draws
        for engine in ("numba", "stan")
    )
    assert ours.keys() == stans.keys()
    ours, stans = varying(ours, model), varying(stans, model)
    for key, a in ours.items():
        b = stans[key]
        errors = [x.var(axis=(0, 1)) / effective_sample_size(x) for x in (a, b)]
        assert (abs((a - b).mean(axis=(0, 1))) < 4.5 * np.sqrt(sum(errors))).all(), key


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
@pytest.mark.parametrize(("name", "n_groups"), [("3pl,gpcm", 0), ("graded", 0), ("3pl,gpcm", 3)])
def test_a_wild_point_is_never_accepted_and_leaves_no_trace(name, n_groups, wild):
    rng = np.random.default_rng(3)
    compiled = model_of("noncentered_cauchy", *problem(name, rng, 70, n_groups, n_groups))
    gentle = rng.uniform(-0.1, 0.1, int(compiled.free.sum()))
    value, gradient = density_and_gradient(compiled, gentle)
    for at in range(60, len(gentle)):
        point = np.where(np.arange(len(gentle)) == at, wild, gentle)
        assert not density_and_gradient(compiled, point)[0] > value - 1000
        np.testing.assert_equal(density_and_gradient(compiled, gentle), (value, gradient))
