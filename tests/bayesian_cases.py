"""Data sets and access to the compiled density, for the tests of the Bayesian methods."""

import numpy as np

from irtstudy.estimators.bayes.paper import target
from irtstudy.estimators.methods import METHODS
from irtstudy.estimators.settings import Cauchy
from irtstudy.models.irt import two_pl_model
from irtstudy.numerics.simd import aligned_zeros

BAYESIAN = [name for name, method in METHODS.items() if method.function.startswith("bayes.paper:")]
KERNELS = target("centered", two_pl_model(2), Cauchy()).sampler


def program_of(method):
    return METHODS[method].function.split(":")[1]


def model_of(method, responses, **settings):
    chosen = METHODS[method].settings(**settings)
    return target(program_of(method), two_pl_model(responses.shape[1]), chosen).posterior(
        responses, chosen
    )


def responses_at(rng, theta, alpha, beta, missing=0.0):
    logits = alpha * (theta[:, None] - beta)
    responses = (rng.logistic(size=logits.shape) < logits).astype(float)
    responses[rng.random(logits.shape) < missing] = np.nan
    return responses


def random_responses(rng, n_persons, n_items, missing=0.0):
    theta, beta = rng.normal(size=n_persons), rng.normal(size=n_items)
    return responses_at(rng, theta, rng.lognormal(0, 0.25, n_items), beta, missing)


def density_and_gradient(model, point, evaluate=KERNELS.evaluate):
    """At theta, the two item blocks and the hyperparameters, without padding."""
    free = model.free > 0
    position, gradient = aligned_zeros(2, len(free))
    position[free] = point
    return evaluate(model, position, gradient), gradient[free].astype(float)
