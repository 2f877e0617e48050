import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from irtstudy.estimators.ordinal import stochastic
from irtstudy.estimators.ordinal.least_squares import fit_least_squares
from irtstudy.estimators.ordinal.likelihood import PairwiseLikelihood
from irtstudy.estimators.ordinal.pairwise import fit_pairwise
from irtstudy.estimators.ordinal.stochastic import fit_stochastic
from irtstudy.estimators.ordinal.tables import PairTables, as_bytes
from irtstudy.estimators.result import Runtime, Status
from irtstudy.models.factor import FactorModel
from tests.estimators.factor_data import (
    LOADINGS,
    PHI,
    THRESHOLDS,
    binary,
    fit_method,
    ordinal,
    peer_values,
)

MODEL = FactorModel(LOADINGS != 0, PHI != 0)
TRUTH = np.concatenate([MODEL.pack(LOADINGS, PHI), *THRESHOLDS])
Seed = np.random.SeedSequence


@pytest.fixture(scope="module")
def tables():
    return PairTables([as_bytes(ordinal(missing=0.1))])


def theta_of(solution):
    return np.append(solution.structure, solution.thresholds)


@pytest.mark.parametrize("method", ["pairwise", "ulsmv", "wlsmv"])
@pytest.mark.parametrize(("data", "missing"), [("ordinal", 0), ("ordinal_missing", 0.1)])
def test_equals_lavaan_with_a_cross_loading_and_mixed_categories(method, data, missing):
    tables, truth = PairTables([as_bytes(ordinal(missing=missing))]), peer_values(data, method)
    if method == "pairwise":
        solution = fit_pairwise(tables, MODEL)
    else:
        solution = fit_least_squares(tables, MODEL, method == "wlsmv")
        assert solution.diagnostics["chisq_scaled"] == pytest.approx(truth["chisq_scaled"], 1e-3)
    assert solution.fault is None
    assert_allclose(theta_of(solution), truth["est"], atol=1e-4)
    assert_allclose(solution.se, truth["se"], rtol=1e-3)


def test_semopy_agrees_on_several_factors(tables):
    ours, theirs = (fit_least_squares(tables, MODEL, True, e) for e in ("scipy", "semopy"))
    assert_allclose(theirs.structure, ours.structure, atol=1e-5)


def test_the_value_equals_the_papers_formula(tables):
    responses, implied, total = ordinal(missing=0.1), LOADINGS @ PHI @ LOADINGS.T, 0
    cuts = [[-9, *thresholds, 9] for thresholds in THRESHOLDS]
    for i, j in tables.pairs:
        normal = multivariate_normal(cov=[[1, implied[i, j]], [implied[i, j], 1]])
        for a, b in np.ndindex(len(cuts[i]) - 1, len(cuts[j]) - 1):
            cell = normal.cdf(
                [cuts[i][a + 1], cuts[j][b + 1]], lower_limit=[cuts[i][a], cuts[j][b]]
            )
            total += np.sum((responses[:, i] == a) & (responses[:, j] == b)) * np.log(cell)
    assert PairwiseLikelihood(tables, MODEL).derivatives(TRUTH)[0] == pytest.approx(total, abs=1e-3)


def test_gradient_and_information_equal_finite_differences(tables):
    derivatives = PairwiseLikelihood(tables, MODEL).derivatives
    _, gradient, information = derivatives(TRUTH)
    for index, step in enumerate(1e-5 * np.eye(len(TRUTH))):
        above, below = derivatives(TRUTH + step), derivatives(TRUTH - step)
        assert gradient[index] == pytest.approx((above[0] - below[0]) / 2e-5, abs=1e-4)
        assert_allclose(information[index], (below[1] - above[1]) / 2e-5, atol=1e-4, rtol=1e-6)


def test_the_sampled_gradient_is_unbiased_and_is_the_full_one_at_gamma_1(tables):
    likelihood, rng = PairwiseLikelihood(tables, MODEL), np.random.default_rng(0)
    theta = 0.7 * TRUTH
    full = likelihood.derivatives(theta)[1]
    assert_allclose(likelihood.sampled_gradient(theta, 1, rng)[0], full, rtol=1e-12)
    draws = np.array([likelihood.sampled_gradient(theta, 0.2, rng)[0] for _ in range(4000)])
    assert (np.abs(draws.mean(axis=0) - full) < 4 * draws.std(axis=0) / np.sqrt(4000)).all()


@pytest.mark.parametrize("seed", range(4))
def test_poor_starts_reach_the_same_optimum(tables, seed):
    rng = np.random.default_rng(seed)
    start = np.append(rng.uniform(-0.5, 0.5, MODEL.size), 0.3 * tables.thresholds + 0.5)
    good, poor = (fit_pairwise(tables, MODEL, se=False, start=s) for s in (None, start))
    assert poor.fault is None
    assert_allclose(theta_of(poor), theta_of(good), atol=1e-4)


@pytest.mark.parametrize("gamma", [0.05, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_sampling_lands_within_a_quarter_of_a_standard_error(tables, gamma, seed, monkeypatch):
    full = fit_pairwise(tables, MODEL)
    monkeypatch.delattr(PairwiseLikelihood, "derivatives")  # no full gradient can be taken
    sampled = fit_stochastic(tables, MODEL, gamma, Seed(seed), se=False)
    assert sampled.fault is None
    assert np.sqrt(np.mean(((theta_of(sampled) - theta_of(full)) / full.se) ** 2)) < 0.25


def test_standard_errors_gain_the_variance_that_seeds_show(tables):
    full = fit_pairwise(tables, MODEL)
    runs = [fit_stochastic(tables, MODEL, 0.2, Seed(seed)) for seed in range(40)]
    observed = np.mean([((theta_of(run) - theta_of(full)) / full.se) ** 2 for run in runs], axis=0)
    added = np.mean([(run.se / full.se) ** 2 - 1 for run in runs], axis=0)
    assert added[: MODEL.size].mean() == pytest.approx(observed[: MODEL.size].mean(), rel=0.3)


def test_a_run_that_is_cut_short_is_not_converged(tables, monkeypatch):
    monkeypatch.setattr(stochastic, "MOST_PASSES", 8)
    assert fit_stochastic(tables, MODEL, 0.1, Seed(0)).fault.status == Status.NOT_CONVERGED


def test_cores_change_nothing():
    tables = PairTables([as_bytes(ordinal(15_000))])
    one, two = (fit_pairwise(tables, MODEL, runtime=Runtime(cores)).se for cores in (1, 2))
    assert_allclose(one, two, rtol=1e-6)


def test_an_outlier_in_an_all_but_impossible_cell_does_not_cap_the_loadings():
    loadings = np.array([[0.6], [0.6], [0.985], [0.6], [0.6], [0.985]])
    responses = ordinal(20_000, loadings=loadings, phi=np.eye(1))
    responses[0, [2, 5]] = 0, 4
    solution = fit_pairwise(PairTables([as_bytes(responses)]), FactorModel(np.ones((6, 1))))
    assert solution.fault is None
    assert (np.abs(solution.structure - loadings.ravel()) < 4 * solution.se[:6]).all()


@pytest.mark.parametrize("method", ["pairwise", "stochastic_pairwise"])
def test_as_a_2pl_method_it_is_near_marginal_maximum_likelihood(method):
    responses = binary(3000, 10, missing=0.1)
    fit, peer = fit_method(method, responses), fit_method("mml", responses)
    assert fit.status == Status.OK
    for name in ("alpha", "beta"):
        ours, theirs = fit.estimates[name], peer.estimates[name]
        # The probit is only near the logit.
        assert_allclose(ours.value, theirs.value, rtol=0.1, atol=0.02)
        assert_allclose(ours.sd, theirs.sd, rtol=0.25)
    assert (fit.draws["alpha"] == fit_method(method, responses).draws["alpha"]).all()
