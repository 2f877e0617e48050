"""The numba engine against CmdStan, and both against reference posteriors."""

import json

import numpy as np
import pytest

from irtstudy.estimators.bayes.diagnostics import effective_sample_size
from irtstudy.estimators.bayes.paper import stan_data
from irtstudy.estimators.bayes.stan_engine import built_in_executable, stan_model
from irtstudy.estimators.methods import METHODS, run_method
from tests.bayesian_cases import (
    BAYESIAN,
    density_and_gradient,
    model_of,
    program_of,
    random_responses,
)
from validation.problems import two_pl

OTHER_PRIORS = {
    "log_alpha_sd": 0.5,
    "beta_sd": 3,
    "mu_alpha_sd": 0.7,
    "mu_beta_sd": 1.5,
    "lkj_eta": 2,
    "df": 5,
    "scale": 0.4,
    "rate": 4,
    "shape": 1,
}


def stan_density_and_gradient(method, y, settings, point):
    program = program_of(method)
    theta, u, v, hyper = np.split(point, np.cumsum([len(y), y.shape[1], y.shape[1]]))
    pairs, order = np.column_stack([u, v]), np.arange(len(point))
    values = {"theta": theta, "alpha": np.exp(u), "beta": v, "z": pairs, "xi": pairs}
    if program == "inverse_wishart":
        factor = np.array([[np.exp(hyper[2]), 0], [hyper[3], np.exp(hyper[4])]])
        values |= {"mu": hyper[:2], "Sigma": factor @ factor.T}
    elif program != "nonhierarchical":
        factor = [[1, 0], [np.tanh(hyper[4]), 1 / np.cosh(hyper[4])]]
        values |= {"mu": hyper[:2], "tau": np.exp(hyper[2:4]), "L_Omega": np.array(factor)}
    if program in ("centered", "inverse_wishart"):  # Stan lays an array of vectors out by item
        items = order[len(y) : len(y) + pairs.size]
        items[:] = items.reshape(-1, 2).T.ravel()
    data = stan_data(program, y, METHODS[method].settings(**settings))
    model = stan_model(built_in_executable(program))
    result = model.log_prob(values, data, sig_figs=15).to_numpy()[0]
    return result[0], result[1:][order]


def points(rng, size, case):
    if case != "extreme":
        yield from (rng.uniform(-width, width, size) for width in (0.3, 1, 2))
        return
    yield rng.uniform(-0.3, 0.3, size)
    # Logits in the thousands; then the funnel's neck, its mouth, and correlations near +-1.
    yield np.append(rng.uniform(-6, 6, size - 5), [1, -2, 0, 1, 0.5])
    for tail in ([-9, -6, 0], [1.5, 5, 0.2], [-1, 0, 6], [0, -1, -6]):
        yield np.append(rng.uniform(-1, 1, size - 3), tail)


@pytest.mark.usefixtures("cmdstan")
@pytest.mark.parametrize("case", ["random", "extreme", "missing", "300 items", "other priors"])
@pytest.mark.parametrize("method", BAYESIAN)
def test_density_and_gradient_equal_cmdstans(method, case):
    rng = np.random.default_rng(6)
    y = random_responses(rng, 50, 300 if case == "300 items" else 25, 0.3 * (case == "missing"))
    if case == "missing":
        y[3], y[:, 7] = np.nan, np.nan
    names = METHODS[method].settings.model_fields if case == "other priors" else ()
    settings = {name: value for name, value in OTHER_PRIORS.items() if name in names}
    model = model_of(method, y, **settings)
    constant = None
    for point in points(rng, int(model.free.sum()), case):
        point = point.astype(np.float32).astype(float)
        value, gradient = density_and_gradient(model, point)
        expected, expected_gradient = stan_density_and_gradient(method, y, settings, point)
        error = np.linalg.norm(gradient - expected_gradient)
        assert error < 1e-4 * np.linalg.norm(expected_gradient)
        constant = value - expected if constant is None else constant
        assert value - constant == pytest.approx(expected, rel=2e-6, abs=2e-3)


@pytest.mark.parametrize("engine", ["numba", "stan"])
@pytest.mark.parametrize("method", BAYESIAN)
def test_posterior_agrees_with_the_reference(method, engine, shared, request):
    if engine == "stan":
        request.getfixturevalue("cmdstan")
    folder = shared / "reference" / "stan"
    y = np.loadtxt(folder / "sim_n50_k25.csv", delimiter=",", skiprows=1)
    references = json.loads((folder / "sim_n50_k25.json").read_text())
    reference = references["non" + method if method.startswith("centered") else method]
    # Fewer draws than the reference has leave the SD of a skewed posterior too uncertain.
    mcmc = {"warmup": 1000, "iterations": 2500, "thin": 1}
    if engine == "numba":
        # Its draws differ by CPU, so the test must hold for any. With default steps, chains
        # often stick in the centered funnel, as Stan's do, and now and then at a steep slope.
        mcmc |= {"chains": 64, "adapt_delta": 0.95}
    settings = METHODS[method].settings(engine=engine, **mcmc)

    draws = run_method(method, *two_pl(y), settings, np.random.SeedSequence(7)).draws

    blocks = {"theta": ["theta_joint"], "mu": ["mu_alpha", "mu_beta"]}
    blocks["tau"] = ["tau_alpha", "tau_beta"]
    for name in reference.keys() - {"divergences"}:
        ours = np.concatenate([draws[part] for part in blocks.get(name, [name])], axis=2)
        mean, sd = ours.mean(axis=(0, 1), dtype=float), ours.std(axis=(0, 1), dtype=float)
        error = np.hypot(sd / np.sqrt(effective_sample_size(ours)), reference[name]["mcse"])
        assert (abs(mean - reference[name]["mean"]) / error).max() < 4.5, name
        assert abs(sd / reference[name]["sd"] - 1).max() < 0.15, name
