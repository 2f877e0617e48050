"""Marginal ML with groups, covariates and fixed items, against a slow and obvious likelihood."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import logsumexp
from scipy.stats import norm

from irtstudy import simulate
from irtstudy.estimators.faults import Cause
from irtstudy.estimators.methods import estimate
from irtstudy.estimators.settings import Marginal
from irtstudy.models.catalogue import find_model
from irtstudy.models.irt import draw_answers
from irtstudy.models.population import Population
from irtstudy.models.responses import Responses

NODES = np.linspace(-9, 9, 121)
MEANS, SDS, SLOPE = np.array([0, 0.8, -0.5]), np.array([1, 1.3, 0.8]), 0.2


def problem(name, n_persons, n_items, missing=0.1):
    """Three groups, and a covariate whose SD is 2 and whose mean differs among them."""
    rng = np.random.default_rng(1)
    items = simulate(model=name, n_persons=2, n_items=n_items, n_categories=3, mu_alpha=0.3, seed=1)
    model = find_model(name).build(items.given["n_categories"])
    group, age = rng.choice(3, n_persons, p=[0.3, 0.45, 0.25]), rng.normal(0, 2, n_persons)
    residual = np.sqrt(SDS**2 - (2 * SLOPE) ** 2)[group] * rng.normal(size=n_persons)
    values = model.stack(items.truth)
    theta = MEANS[group] + SLOPE * age + residual
    answers = draw_answers(model.at_least(values, theta[:, None]), rng)
    answers[rng.random(answers.shape) < missing] = np.nan
    return answers, model, values, group, (age + 10 + group)[:, None]


def mml(answers, model):
    responses = Responses(answers, model.n_categories)
    return estimate("mml", responses, model, Marginal(), np.random.SeedSequence(0))


@pytest.mark.parametrize("scale", ["reference", "sample", "anchors"])
@pytest.mark.parametrize("name", ["2pl", "pcm"])
def test_it_finds_the_maximum_and_its_curvature(name, scale):
    answers, model, truth, group, age = problem(name, 400, 5)
    population = Population.of(group, age, 0 if scale == "reference" else None, scale == "anchors")
    if scale == "anchors":
        model = model.fixing(np.arange(5) < 3, truth)
    fit, size = mml(answers, model.within(population)), model.table.n_free

    def log_likelihood(free):
        values = model.from_working(model.from_rows(model.table.expand(free[:size])))
        log_p = model.log_probabilities(values, NODES[:, None])
        given_theta = sum((answers == code) @ table.T for code, table in enumerate(log_p))
        mean, sd = population.normal(population.standardised(free[size:]))
        prior = norm.logpdf(NODES, mean[:, None], sd[:, None]) + np.log(NODES[1] - NODES[0])
        return logsumexp(given_theta + prior, axis=1).sum()

    found = population.values_of({name: x.value for name, x in fit.estimates.items()})
    if scale != "anchors":  # back to where the largest group is standard
        stretch = np.exp(-found[4])
        found = population.moved(found, (-found[1] * stretch, stretch))
    items = model.table.nearest(model.to_working(fit.item_values[:, 0])[model.exists])
    free = np.append(items, found[population.is_free])
    assert fit.status == "ok"
    assert fit.diagnostics["log_likelihood"] == pytest.approx(log_likelihood(free), abs=1e-3)
    assert_allclose(approx_fprime(free, log_likelihood, 1e-7), 0, atol=5e-3)
    hessian = approx_fprime(free, lambda x: approx_fprime(x, log_likelihood, 1e-4), 1e-4)
    for part in ("mu_theta", "sigma_theta", "gamma_theta"):

        def reported(x, part=part):
            return population.reported(population.standardised(x[size:]))[part]

        carry = np.atleast_2d(approx_fprime(free, reported))
        sds = np.sqrt((carry @ np.linalg.inv(-hessian) @ carry.T).diagonal())
        assert_allclose(fit.estimates[part].sd, sds, rtol=5e-3, atol=1e-6)


@pytest.mark.parametrize("name", ["2pl", "rasch", "3pl,gpcm", "graded"])
def test_it_recovers_groups_and_a_regression(name):
    answers, model, truth, group, age = problem(name, 12_000, 12)
    fit = mml(answers, model.within(Population.of(group, age, reference=0)))
    assert fit.status == "ok"
    expected = {"mu_theta": MEANS, "sigma_theta": SDS, "gamma_theta": SLOPE, "alpha": truth[0]}
    for part, true in expected.items():
        assert (abs(fit.estimates[part].value - true) <= 3.5 * fit.estimates[part].sd).all()
    assert fit.estimates["mu_theta"].sd.max() < 0.05


def test_without_a_reference_the_whole_sample_is_standard():
    answers, model, _, group, _ = problem("2pl", 900, 10)
    found = mml(answers, model.within(Population.of(group))).estimates
    mean, sd, shares = found["mu_theta"].value, found["sigma_theta"].value, np.bincount(group) / 900
    assert_allclose([shares @ mean, shares @ (mean**2 + sd**2)], [0, 1], atol=1e-9)


def test_a_group_of_three_with_the_same_perfect_answers_has_wide_and_finite_estimates():
    answers, model, _, group, _ = problem("2pl", 900, 10)
    group[:3], answers[:3] = 3, 1
    fit = mml(answers, model.within(Population.of(group, reference=0)))
    assert fit.status == "ok"
    assert 1.5 < fit.estimates["mu_theta"].value[3] < 6 and fit.estimates["mu_theta"].sd[3] > 0.7


def test_groups_without_a_common_item_are_not_identified():
    answers, model, _, group, _ = problem("2pl", 900, 10)
    answers[group == 0, :5] = answers[group > 0, 5:] = np.nan
    fit = mml(answers, model.within(Population.of(group)))
    assert fit.fault.cause is Cause.NOT_IDENTIFIED


def test_a_large_group_without_any_spread_is_inadmissible():
    answers, model, _, group, _ = problem("2pl", 900, 10, missing=0)
    answers[group == 2] = answers[group == 2][0]
    assert mml(answers, model.within(Population.of(group))).fault.cause is Cause.RUNAWAY_GROUP
