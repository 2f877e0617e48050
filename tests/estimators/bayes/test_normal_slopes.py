import numpy as np
import pytest

from irtstudy.estimators.bayes.normal_slopes import covariates, target
from irtstudy.estimators.bayes.numba_engine import start_chain
from irtstudy.estimators.bayes.stan_engine import (
    built_in_executable,
    format_data,
    response_data,
    stan_model,
)
from irtstudy.estimators.methods import METHODS, run_method
from irtstudy.estimators.result import Status
from irtstudy.estimators.settings import Bayesian, Mcmc
from irtstudy.models.irt import two_pl_model
from tests.bayesian_cases import Compiled, density_and_gradient
from validation.designs import simulate_test
from validation.problems import two_pl

SEED = np.random.SeedSequence(1)


def target_of(y):
    return target(y, two_pl_model(y.shape[1]), covariates(y))


@pytest.mark.usefixtures("cmdstan")
@pytest.mark.parametrize("design", ["adaptive", "complete"])
def test_density_and_gradient_equal_cmdstans(design):
    y = simulate_test(design, 60, 40, (0.5, 4), seed=0).responses
    model, stan = (
        Compiled(target_of(y), target_of(y).posterior(Mcmc())),
        built_in_executable("normal_slopes"),
    )
    rng, constant = np.random.default_rng(0), None
    for width in (0.3, 1, 2, 3):
        point = rng.uniform(-width, width, int(model.free.sum())).astype(np.float32).astype(float)
        *vectors, hyper = np.split(point, [60, 100, 140])
        hyper = np.where([1, 0, 1, 0, 0, 1], np.exp(hyper), hyper)
        names = ("theta", "x", "w", *target_of(y).prior.reported)
        values = dict(zip(names, (*vectors, *hyper[:, None]), strict=True))
        found = stan_model(stan).log_prob(
            values,
            response_data(y) | covariates(y)._asdict() | format_data(two_pl_model(40), {}),
            sig_figs=15,
        )
        expected, *expected_gradient = found.to_numpy()[0]
        value, gradient = density_and_gradient(model, point)
        assert np.linalg.norm(gradient - expected_gradient) < 1e-4 * np.linalg.norm(gradient)
        constant = value - expected if constant is None else constant
        assert value - constant == pytest.approx(expected, rel=2e-6, abs=2e-3)


@pytest.mark.usefixtures("cmdstan")
def test_both_engines_report_the_same_posterior():
    y = simulate_test("two-stage", 60, 12, (1, 2), seed=0).responses
    ours, stans = (
        run_method(
            "normal_slopes",
            *two_pl(y),
            Bayesian(engine=engine, warmup=300, iterations=1000, thin=1),
            SEED,
        ).estimates
        for engine in ("numba", "stan")
    )
    assert ours.keys() == stans.keys()
    for name, estimate in ours.items():
        assert (np.abs(estimate.value - stans[name].value) < 0.25 * estimate.sd).all(), name


def test_a_large_bank_with_few_answers_to_each_item_is_inadmissible():
    y = simulate_test("adaptive", 200, 600, (0.5, 4), seed=0).responses
    fit = run_method(
        "normal_slopes", *two_pl(y), Bayesian(chains=1, warmup=150, iterations=300), SEED
    )
    assert (fit.status, fit.reason) == (Status.INADMISSIBLE, "too few answers for so many items")


def test_results_are_those_of_the_declared_revision():
    y = simulate_test("adaptive", 30, 12, (1, 2), seed=0).responses
    model = target_of(y).posterior(Mcmc())
    chain = start_chain(model, Mcmc(), np.random.default_rng(0), target_of(y).sampler)
    assert METHODS["normal_slopes"].revision == 1
    assert chain.work.log_densities[0] == pytest.approx(-144.320, abs=0.02)
