"""Groups, covariates and fixed items under the Bayesian methods: recovery and diagnostics."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from irtstudy.calibration.tuning import fit_responses
from irtstudy.estimators.bayes.pools import check_sampled
from irtstudy.estimators.methods import METHODS, estimate
from irtstudy.estimators.result import Status
from irtstudy.models.population import Population
from irtstudy.numerics.irt.population import person_order
from tests.bayesian_cases import answers_to, random_items

SHORT = {"chains": 2, "warmup": 300, "iterations": 700, "thin": 1}


def fit_by(method, responses, model):
    settings = METHODS[method].settings(**SHORT)
    return estimate(method, responses, model, settings, np.random.SeedSequence(0))


def assert_recovers(fit, **truths):
    assert fit.status == Status.OK, fit.reason
    for name, truth in truths.items():
        found = fit.estimates[name]
        assert not (abs(found.value - truth) > 4 * found.sd + 1e-6).any(), name


@pytest.mark.parametrize(
    ("name", "method"),
    [("2pl", "noncentered_cauchy"), ("2pl", "nonhierarchical"), ("3pl,gpcm", "normal_slopes")],
)
def test_groups_and_a_regression_are_recovered_on_the_references_scale(name, method):
    rng = np.random.default_rng(0)
    model, values = random_items(rng, name, 16)
    group, age = rng.permutation(np.repeat([0, 1, 2], [300, 500, 3])), rng.normal(40, 10, 803)
    means, sds = np.array([0, 1, -1]), np.array([1, 1.4, 1])
    theta = rng.normal(means[group] + 0.05 * (age - 40), np.sqrt(sds**2 - 0.25)[group])
    model = model.within(Population.of(group, age[:, None], reference=0))
    fit = fit_by(method, answers_to(rng, model, values, theta[:, None]), model)
    assert_recovers(fit, mu_theta=means, sigma_theta=sds, gamma_theta=0.05, **model.by_name(values))
    mu, sigma = fit.estimates["mu_theta"], fit.estimates["sigma_theta"]
    assert (mu.value[0], mu.sd[0], sigma.value[0], sigma.sd[0]) == (0, 0, 1, 0)
    assert mu.sd[1] < 0.15 and fit.estimates["gamma_theta"].sd < 0.01
    thetas = fit.estimates["theta_joint"]
    assert np.mean((thetas.lower < theta) & (theta < thetas.upper)) > 0.9
    if "mu_beta" in fit.estimates:
        assert_recovers(fit, mu_beta=values[1].mean(), mu_alpha=np.log(values[0]).mean())


def test_the_default_links_a_chain_of_booklets():
    rng = np.random.default_rng(1)
    model, values = random_items(rng, "2pl", 30)
    values[1] += np.linspace(-1, 1, 30)
    group = np.arange(750) % 3
    responses = answers_to(rng, model, values, rng.normal(group - 1.0)[:, None])
    responses.values[abs(np.arange(30) - 6.5 - 8 * group[:, None]) > 7] = np.nan
    *_, run = fit_responses(responses, model.within(Population.of(group)), None, {}, 0, 1, False)
    unit = np.sqrt(5 / 3)  # the whole sample's SD
    assert_recovers(run.fit, mu_theta=np.array([-1, 0, 1]) / unit, alpha=values[0] * unit)
    assert run.method == "noncentered_cauchy" and run.fit.diagnostics["min_ess"] > 400


def test_one_group_without_anchors_is_standard():
    rng = np.random.default_rng(2)
    model, values = random_items(rng, "2pl", 16)
    model = model.within(Population.of(np.zeros(200, int)))
    responses = answers_to(rng, model, values, rng.normal(size=(200, 1)))
    fit = fit_responses(responses, model, None, {}, 0, 1, False)[-1].fit
    assert_recovers(fit, mu_theta=0, sigma_theta=1, **model.by_name(values))


@pytest.mark.parametrize(
    ("name", "n_free", "hyperparameters"),
    [
        ("2pl", 10, {"mu_alpha", "mu_beta", "tau_alpha", "tau_beta", "rho"}),
        ("rasch", 10, {"mu_beta", "tau_beta"}),
        ("3pl,gpcm", 2, set()),
        ("2pl", 0, set()),
    ],
)
def test_fixed_items_set_the_scale(name, n_free, hyperparameters):
    rng = np.random.default_rng(3)
    model, values = random_items(rng, name, 16)
    values[np.array(model.names) == "guessing", n_free:] = 0
    responses = answers_to(rng, model, values, rng.normal(0.8, 1.3, (400, 1)))
    population = Population.of(np.zeros(400, int), is_anchored=True)
    model = model.within(population).fixing(np.arange(16) >= n_free, values)
    fit = fit_responses(responses, model, None, {}, 0, 1, False)[-1].fit
    assert_recovers(fit, mu_theta=0.8, sigma_theta=1.3, **model.by_name(values))
    others = {*model.reported_names, "theta_joint", "mu_theta", "sigma_theta"}
    assert fit.estimates.keys() - others == hyperparameters
    sds = model.stack({name: found.sd for name, found in fit.estimates.items()})
    np.testing.assert_equal((sds == 0) & model.exists, model.is_fixed)
    np.testing.assert_equal(
        fit.item_values[:, 0][model.is_fixed], model.fixed_values[model.is_fixed]
    )
    assert not np.ptp(fit.item_draws(), axis=1)[model.is_fixed].any()


def test_with_every_item_fixed_the_populations_posterior_is_that_of_a_grid():
    rng = np.random.default_rng(4)
    model, values = random_items(rng, "2pl", 16)
    values[0, 0] = -3  # a table may hold a miskeyed item
    responses = answers_to(rng, model, values, rng.normal(1, 0.7, (12, 1)))
    model = model.within(Population.of(np.zeros(12, int), is_anchored=True))
    fit = fit_by("noncentered_cauchy", responses, model.fixing(np.ones(16, bool), values))
    theta = np.linspace(-8, 8, 321)
    logits = (2 * responses.values[:, None] - 1) * values[0] * (theta[:, None] - values[1])
    mean, log_sd = (x.ravel() for x in np.mgrid[-2:4:0.05, -2.5:1.5:0.05])
    normal = np.exp(-(((theta[:, None] - mean) / np.exp(log_sd)) ** 2) / 2 - log_sd)
    weights = (special.expit(logits).prod(axis=2) @ normal).prod(axis=0)
    weights *= np.exp(-((mean / 2) ** 2 + (log_sd / 0.5) ** 2) / 2)
    for name, grid in (("mu_theta", mean), ("sigma_theta", np.exp(log_sd))):
        sd = np.sqrt(np.cov(grid, aweights=weights, ddof=0))
        found = fit.estimates[name]
        assert found.value == pytest.approx(np.average(grid, weights=weights), abs=0.2 * sd)
        assert found.sd == pytest.approx(sd, rel=0.15)


def test_any_other_constraint_is_refused():
    model, values = random_items(np.random.default_rng(5), "2pl", 4)
    anchored = model.within(Population.of(np.zeros(5, int), is_anchored=True))
    slopes, betas = model.table_rows
    tables = model.table.fixing(slopes[:1], 1), model.table.fixing(betas[:1], 0)
    others = [replace(anchored, table=table) for table in (*tables, model.table.tying(betas[:2]))]
    for other in (*others, model.fixing(np.arange(4) < 2, values)):
        with pytest.raises(NotImplementedError):
            check_sampled(other)


def test_persons_are_sorted_by_group_unless_that_scatters_the_booklets():
    rng = np.random.default_rng(6)
    group, booklet = rng.integers(30, size=2000), rng.integers(4, size=2000)
    scattered = np.where(rng.random((2000, 40)) < 0.1, np.nan, 0)
    assert (np.diff(group[person_order(scattered, group)]) >= 0).all()
    booklets = np.where(np.arange(40) // 10 == booklet[:, None], 0, np.nan)
    assert np.count_nonzero(np.diff(booklet[person_order(booklets, group)])) == 3
