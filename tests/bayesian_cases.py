"""Data sets and access to the compiled density, for the tests of the Bayesian methods."""

from typing import NamedTuple

import numpy as np

from irtstudy.estimators.bayes.numba_engine import Target
from irtstudy.estimators.bayes.paper import target
from irtstudy.estimators.methods import METHODS
from irtstudy.models.catalogue import find_model
from irtstudy.models.irt import draw_answers, two_pl_model
from irtstudy.models.responses import Responses
from irtstudy.numerics.irt.density import Posterior
from irtstudy.numerics.simd import aligned_zeros

BAYESIAN = [
    name
    for name, method in METHODS.items()
    if method.function.startswith("bayes.paper:") and name != "partial_cauchy"
]


def program_of(method):
    return METHODS[method].function.split(":")[1]


class Compiled(NamedTuple):
    """One chain's posterior, with its kernels."""

    target: Target
    posterior: Posterior

    @property
    def free(self):
        return self.posterior.free


def model_of(method, responses, model=None, weights=None, shifted=None, **settings):
    chosen = METHODS[method].settings(**settings)
    model = model or two_pl_model(responses.shape[1])
    found = target(program_of(method), responses, model, chosen, weights, shifted)
    return Compiled(found, found.posterior(chosen))


def responses_at(rng, theta, alpha, beta, missing=0.0):
    logits = alpha * (theta[:, None] - beta)
    responses = (rng.logistic(size=logits.shape) < logits).astype(float)
    responses[rng.random(logits.shape) < missing] = np.nan
    return responses


def random_responses(rng, n_persons, n_items, missing=0.0):
    theta, beta = rng.normal(size=n_persons), rng.normal(size=n_items)
    return responses_at(rng, theta, rng.lognormal(0, 0.25, n_items), beta, missing)


def random_items(rng, name, n_items):
    """A model and its true values. Items have 4 categories if they can, or 2 and 4 in turn."""
    spec = find_model(name)
    counts = [2, 4] if spec.is_mixed else [4 if spec.is_ordered else 2]
    model = spec.build(np.resize(counts, n_items))
    beta = rng.normal(0, 0.8, n_items)
    values = {f"beta_{c}": beta + c - 2 for c in (1, 2, 3)} | {"beta": beta}
    values["alpha"] = np.where(model.shares_slope, 1.3, rng.lognormal(0.25, 0.25, n_items))
    values["guessing"] = rng.uniform(0.15, 0.25, n_items)
    return model, np.where(model.exists, model.stack(values), np.nan)


def answers_to(rng, model, values, theta, shifts=0):
    """`theta` is persons x 1, and `shifts` of the locations are persons x items."""
    own = values[:, None] + model.is_intercept[:, None] * shifts
    return Responses(draw_answers(model.at_least(own, theta), rng), model.n_categories)


def density_and_gradient(model, point):
    """At theta, the two item blocks and the rest, without padding."""
    free = np.flatnonzero(model.free)
    free[: len(model.target.order)] = model.target.order.argsort()
    position, gradient = aligned_zeros(2, len(model.free))
    position[free] = point
    value = model.target.sampler.evaluate(model.posterior, position, gradient)
    return value, gradient[free].astype(float)
