import numpy as np
import pytest
from scipy import stats

from irtstudy.estimators.dif.hierarchical import tail_score
from irtstudy.estimators.faults import Cause
from irtstudy.estimators.methods import estimate
from irtstudy.estimators.result import Status
from irtstudy.estimators.settings import HierarchicalDif
from irtstudy.models.population import Population
from tests.bayesian_cases import answers_to, random_items

SHORT = {"chains": 2, "warmup": 300, "iterations": 1000, "thin": 1}


def problem(name, sizes, means, shifts, reference=0):
    rng, group = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    model, values = random_items(rng, name, shifts.shape[1])
    theta = rng.normal(np.array(means)[group])[:, None]
    responses = answers_to(rng, model, values, theta, shifts[group])
    return responses, model.within(Population.of(group, reference=reference)), values


def fit_of(responses, model, **settings):
    chosen = HierarchicalDif(**SHORT | settings)
    return estimate("dif_hierarchical", responses, model, chosen, np.random.SeedSequence(0))


@pytest.mark.parametrize("name", ["2pl", "rasch,graded"])
def test_shifts_that_all_go_one_way_are_found_without_anchors(name):
    is_biased = np.arange(20) < 4
    shifts = np.outer([1, 0], is_biased)
    # The larger group sets the sampler's scale, and is not the reference.
    responses, model, values = problem(name, [700, 600], [-0.5, 0], shifts, reference=1)
    fit = fit_of(responses, model)
    assert fit.status == Status.OK
    np.testing.assert_equal(
        stats.false_discovery_control(fit.tests["dif"].values) < 0.05, is_biased
    )
    assert (fit.statistic[is_biased] > 0).all() and not fit.is_anchor.any()
    mu = fit.estimates["mu_theta"]
    assert mu.lower[0] < -0.5 < mu.upper[0]
    theta = stats.norm(-0.5).ppf((np.arange(1000) + 0.5) / 1000)[:, None]
    own, other = (model.expected_scores(values[:, None], theta - shift) for shift in (1, 0))
    expected = (own - other).mean(axis=0) * is_biased
    [(group, effect)] = fit.effects.items()
    assert group == 0 and (abs(effect.value - expected) < 3.5 * effect.sd).all()
    gaps = fit.by_group[:, 0] - fit.by_group[:, 1]
    assert not gaps[0].any()
    np.testing.assert_allclose(
        gaps[model.is_intercept], (model.is_intercept * shifts[0])[model.is_intercept], atol=0.4
    )


def test_anchors_and_items_that_a_group_never_saw_or_never_got_wrong():
    responses, model, _ = problem("2pl", [150] * 3, [0, 0.5, -0.5], np.zeros((3, 12)))
    y, group = responses.values, model.population.group
    y[group == 1, 2] = y[group > 0, 3] = y[group == 0, 4] = np.nan
    y[group == 2, 5] = 1
    fit = fit_of(responses, model, anchors=[1, 2])
    p = fit.tests["dif"].values
    assert fit.status == Status.OK and np.flatnonzero(fit.is_anchor).tolist() == [0, 1]
    assert np.flatnonzero(np.isnan(p)).tolist() == [0, 1, 3]
    missing = {g: np.flatnonzero(np.isnan(e.value)).tolist() for g, e in fit.effects.items()}
    assert missing == {1: [0, 1, 2, 3, 4], 2: [0, 1, 3, 4]}
    assert p[5] < 0.001 and fit.statistic[5] < 0 < fit.effects[2].lower[5]
    tails = 2 * stats.norm.sf(abs(fit.statistic))
    np.testing.assert_allclose(p[[2, 4, 5, 6]], np.minimum(tails[[2, 4, 5, 6]] * [1, 1, 2, 2], 1))


def test_groups_without_a_common_item_cannot_be_compared():
    responses, model, _ = problem("2pl", [20, 20], [0, 0], np.zeros((2, 6)))
    responses.values[:20, :3] = responses.values[20:, 3:] = np.nan
    assert fit_of(responses, model).fault.cause == Cause.NOT_IDENTIFIED


@pytest.mark.usefixtures("cmdstan")
def test_both_engines_give_the_same_tests():
    responses, model, _ = problem("2pl", [40, 50], [0, -0.5], np.outer([0, 1.5], np.arange(8) < 1))
    ours, stans = (fit_of(responses, model, engine=engine) for engine in ("numba", "stan"))
    a, b = ours.effects[1], stans.effects[1]
    assert (abs(a.value - b.value) < 0.2 * a.sd).all()
    np.testing.assert_allclose(ours.statistic, stans.statistic, atol=0.35)


def test_the_tail_is_the_share_of_the_draws_and_goes_on_beyond_them():
    shares = (np.arange(4000) + 0.5) / 4000
    for z in (-8, -1, 0, 2, 3, 6):
        assert tail_score(stats.norm(0.1 * z, 0.1).ppf(shares)) == pytest.approx(z, abs=0.01)
    skewed = stats.gamma(2, loc=-0.3)
    assert stats.norm.sf(tail_score(skewed.ppf(shares))) == pytest.approx(skewed.cdf(0), rel=0.01)
