"""The built-in families against their textbook formulas, and their shortcuts against defaults."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit, logsumexp, softmax

from irtstudy import InputError, simulate
from irtstudy.estimators.methods import run_method
from irtstudy.estimators.settings import Marginal
from irtstudy.models.catalogue import find_model
from irtstudy.models.items.family import ItemFamily
from irtstudy.models.items.ordered import Graded, PartialCredit
from irtstudy.models.items.three_pl import THREE_PL
from irtstudy.models.items.two_pl import TWO_PL
from tests.models.test_any_family import NODES, slow_log_posteriors
from validation.designs import simulate_test
from validation.problems import as_generated

THETA = np.linspace(-5, 5, 41)[:, None]
ALPHA, BETAS = np.array([0.4, 1.5, 3]), np.array([[-1, -0.2, 0], [0, 0, 0.1], [2, 0.9, 0.4]])
LOGITS = ALPHA * (THETA - BETAS[:, None])
RIGHT = 0.2 + 0.8 * expit(LOGITS[0])
CASES = [
    (TWO_PL, [ALPHA, BETAS[0]], [expit(-LOGITS[0]), expit(LOGITS[0])]),
    (THREE_PL, [ALPHA, BETAS[0], [0.2] * 3], [1 - RIGHT, RIGHT]),
    (Graded(4), [ALPHA, *BETAS], -np.diff(expit(LOGITS), axis=0, prepend=1, append=0)),
    (PartialCredit(4), [ALPHA, *BETAS], softmax(np.cumsum([0 * LOGITS[0], *LOGITS], 0), axis=0)),
]


@pytest.mark.parametrize(("family", "values", "expected"), CASES)
def test_probabilities_and_shortcuts(family, values, expected):
    values = np.array(values)
    working, log_p = family.to_working(values), family.log_probabilities(values, THETA)
    assert_allclose(np.exp(log_p), expected, atol=1e-10)
    assert_allclose(family.from_working(working), values, atol=1e-12)
    for method, x in (("at_least", values), ("information", values), ("scores", working)):
        slow = getattr(ItemFamily, method)(family, x, THETA)
        assert_allclose(getattr(family, method)(x, THETA), slow, atol=1e-6)
    assert (
        family.peak_information(values) > 0.9 * ItemFamily.peak_information(family, values)
    ).all()
    if (weights := family.weights(values)) is not None:
        assert_allclose(np.diff(log_p[1:] - log_p[0], axis=1) * 4 - weights[:, None], 0, atol=1e-9)


@pytest.mark.parametrize("name", ["rasch", "3pl", "graded", "gpcm", "pcm", "3pl,graded"])
def test_mml_and_its_scores_equal_brute_force(name):
    design = {"n_persons": 1000, "n_items": 8, "n_categories": 3, "mu_alpha": 0.4, "missing": 0.1}
    responses, model = as_generated(simulate(model=name, seed=3, **design))
    settings = Marginal(guessing_mean=-1.2, guessing_sd=0.3)
    fit = run_method("mml", responses, model, settings, np.random.SeedSequence(0))
    is_guessing = model.table.free_labels["name"] == "guessing"

    def log_posteriors(free):
        values = model.from_working(model.from_rows(model.table.expand(free)))
        return slow_log_posteriors(responses.values, model, values)

    def objective(free):
        prior = np.sum(((free[is_guessing] + 1.2) / 0.3) ** 2) / 2
        return logsumexp(log_posteriors(free), axis=1).sum() - prior

    free = model.table.nearest(model.to_working(fit.item_values[:, 0])[model.exists])
    assert fit.status == "ok"
    expected = logsumexp(log_posteriors(free), axis=1).sum()
    assert fit.diagnostics["log_likelihood"] == pytest.approx(expected, abs=2e-3)
    hessian = approx_fprime(free, lambda x: approx_fprime(x, objective, 1e-4), 1e-4)
    assert_allclose(np.linalg.solve(hessian, approx_fprime(free, objective, 1e-6)), 0, atol=1e-3)
    covariance = model.table.expand_covariance(np.linalg.inv(-hessian))
    assert_allclose(fit.estimates["alpha"].sd, np.sqrt(covariance.diagonal()[:8]), rtol=5e-3)
    scores = softmax(log_posteriors(free), axis=1) @ NODES
    assert_allclose(fit.estimates["theta"].value, scores, atol=2e-3)


@pytest.mark.parametrize(
    ("name", "message"),
    [("gradded", "Did you mean 'graded'"), ("gpcm,3pl", "as in 3pl,gpcm"), ("2pl,3pl", "then one")],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        find_model(name)


@pytest.mark.parametrize("name", ["rasch", "3pl", "graded", "gpcm", "pcm", "3pl,gpcm"])
def test_the_recovery_sweep_can_simulate_under_every_model(name):
    data = simulate_test("complete", 50, 10, (0.8, 2.4), 0, name)
    assert data.responses.shape == (50, 10)
