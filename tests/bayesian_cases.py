"""Data sets and access to the compiled density, for the tests of the Bayesian methods."""

import numpy as np

from irtstudy.estimators.bayesian import prior_of
from irtstudy.estimators.methods import METHODS
from irtstudy.numerics.posterior import posterior
from irtstudy.numerics.simd import aligned_zeros
from irtstudy.numerics.two_pl_sampler import evaluate

BAYESIAN = [name for name, method in METHODS.items() if method.function.startswith("bayesian:")]


def program_of(method):
    return METHODS[method].function.split(":")[1]


def model_of(method, responses, **settings):
    chosen = METHODS[method].settings(**settings)
    return posterior(responses, prior_of(program_of(method), chosen), chosen.adapt_delta)


def responses_at(rng, theta, alpha, beta, missing=0.0):
    logits = alpha * (theta[:, None] - beta)
    responses = (rng.logistic(size=logits.shape) < logits).astype(float)
    responses[rng.random(logits.shape) < missing] = np.nan
    return responses


def random_responses(rng, n_persons, n_items, missing=0.0):
    theta, beta = rng.normal(size=n_persons), rng.normal(size=n_items)
    return responses_at(rng, theta, rng.lognormal(0, 0.25, n_items), beta, missing)


def density_and_gradient(model, point, evaluate=evaluate):
    """At theta, the two item blocks and the hyperparameters, without padding."""
    free = model.free > 0
    position, gradient = aligned_zeros(2, len(free))
    position[free] = point
    return evaluate(model, position, gradient), gradient[free].astype(float)
