import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from irtstudy.estimators.ordinal.estimators import theta_parameterization
from irtstudy.estimators.ordinal.least_squares import fit_least_squares
from irtstudy.estimators.ordinal.tables import PairTables, as_bytes
from irtstudy.estimators.result import Status
from irtstudy.models.factor import FactorModel
from tests.estimators.factor_data import binary, fit_method, ordinal, peer_values

both = pytest.mark.parametrize("method", ["ulsmv", "wlsmv"])
SINGULAR = "covariance of the estimates not positive definite"
SIZES = ["n50_k25", "n100_k25", "n150_k25", "n500_k25", "n75_k50", "n200_k50"]


def assert_equals_lavaan(fit, est, se, chisq_scaled):
    """`est` and `se` hold lavaan's loadings, then its thresholds."""
    loadings, thresholds = np.reshape(est, (2, -1))
    alpha, beta = fit.estimates["alpha"], fit.estimates["beta"]
    assert_allclose(alpha.value / 1.7, loadings * np.sign(loadings.sum()), atol=1e-3)
    assert_allclose(alpha.value / 1.7 * beta.value, thresholds, atol=1e-3)
    assert_allclose(alpha.sd / 1.7, se[: len(loadings)], rtol=1e-3)
    assert fit.diagnostics["chisq_scaled"] == pytest.approx(chisq_scaled, rel=1e-3)


@both
@pytest.mark.parametrize("engine", ["scipy", "semopy"])
@pytest.mark.parametrize(("data", "missing"), [("binary", 0), ("binary_missing", 0.15)])
def test_equals_lavaan_on_our_own_data(method, engine, data, missing):
    fit = fit_method(method, binary(missing=missing), sem_engine=engine)
    assert fit.status == Status.OK
    truth = peer_values(data, method)
    assert_equals_lavaan(fit, truth["est"], truth["se"], truth["chisq_scaled"])


@both
@pytest.mark.parametrize("engine", ["scipy", "semopy"])
@pytest.mark.parametrize("name", ["blot", "lsat7", *(f"sim_{size}" for size in SIZES)])
def test_equals_the_lavaan_references(shared, method, engine, name):
    truth = json.loads((shared / f"reference/lavaan/{name}.json").read_text())[method.upper()]
    folder = "reference/lavaan" if name.startswith("sim") else "data/binary"
    responses = pd.read_csv(shared / folder / f"{name}.csv").to_numpy(float)
    se = truth["loadings_se"] + truth["thresholds_se"]
    fit = fit_method(method, responses, sem_engine=engine)
    assert_equals_lavaan(fit, truth["loadings"] + truth["thresholds"], se, truth["chisq_scaled"])
    assert fit.diagnostics["df"] == truth["df"]
    assert fit.reason == (SINGULAR if truth["warnings"] else "")

    model = FactorModel(np.ones((responses.shape[1], 1)))
    solution = fit_least_squares(
        PairTables([as_bytes(responses)]), model, method == "wlsmv", engine
    )
    assert_allclose(np.sqrt(theta_parameterization(solution)[2].diagonal()), se, rtol=1e-3)


@both
def test_a_constant_item_is_named(method):
    responses = binary()
    responses[:, 2], responses[:, 4] = 1, np.nan
    fit = fit_method(method, responses)
    assert (fit.status, fit.reason) == (Status.INADMISSIBLE, "constant item")
    assert fit.fault.items == (2, 4)


@both
def test_a_heywood_case_is_inadmissible_and_keeps_finite_estimates(method):
    # The first loading is sqrt(0.7 * 0.7 / 0.2), far above 1.
    correlations = [[1, 0.7, 0.7], [0.7, 1, 0.2], [0.7, 0.2, 1]]
    latent = np.random.default_rng(0).multivariate_normal(np.zeros(3), correlations, 2000)
    fit = fit_method(method, (latent > 0) * 1.0)
    assert (fit.status, fit.reason) == (Status.INADMISSIBLE, "residual variance not positive")
    assert fit.fault.items == (0,)
    assert np.isfinite(fit.estimates["alpha"].value).all()


@both
def test_a_copied_item_is_inadmissible(method):
    responses = binary()
    responses[:, 3] = 1 - responses[:, 1]
    fit = fit_method(method, responses)
    assert (fit.reason, fit.fault.items) == ("correlation beyond 0.99", (1, 3))


@both
def test_two_items_do_not_identify_the_model(method):
    assert fit_method(method, binary(n_items=2)).reason == "not identified"


@both
def test_no_fit_with_fewer_persons_than_parameters_is_admissible(method):
    reasons = [fit_method(method, binary(59, 30, seed=seed)).reason for seed in range(20)]
    assert "" not in reasons
    assert reasons.count(SINGULAR) > 10


@pytest.mark.parametrize("method", ["ulsmv", "wlsmv", "mml"])
def test_draws_are_seeded_and_spread_as_the_standard_errors_say(method):
    responses = binary(4000)
    fit, again, other = (fit_method(method, responses, seed) for seed in (1, 1, 2))
    for name in ("alpha", "beta"):
        draws, estimate = fit.draws[name][0], fit.estimates[name]
        assert_allclose(draws.std(axis=0), estimate.sd, rtol=0.12)
        assert (np.abs(draws.mean(axis=0) - estimate.value) < 0.25 * estimate.sd).all()
        assert (draws == again.draws[name]).all()
        assert (draws != other.draws[name]).all()


@pytest.mark.parametrize("method", ["pairwise", "stochastic_pairwise"])
def test_the_pairwise_estimators_admit_fewer_persons_than_parameters(method):
    fit = fit_method(method, binary(90, 50))
    assert fit.status == Status.OK
    assert np.isfinite(fit.estimates["theta_imputed"].sd).all()


@both
def test_a_2pl_points_by_the_sum_of_its_slopes_and_a_pattern_by_most_items(method):
    loadings = np.array([[0.4], [0.4], [0.4], [-0.85], [-0.85]])
    responses = (ordinal(3000, loadings=loadings, phi=np.eye(1)) > 0) * 1.0
    assert fit_method(method, responses).estimates["alpha"].value[0] < 0
    assert fit_method(method, responses, pattern=[[1]] * 5).estimates["loading"].value[0] > 0
