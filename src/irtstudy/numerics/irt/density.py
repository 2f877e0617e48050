"""A log posterior composed of a population, a prior on the items and a likelihood, and its sampler.

A position holds four blocks, each padded with zeros: theta, two blocks for the items, and the
hyperparameters. The prior turns the last three into item parameters, the likelihood leaves its
derivatives by those beside them, and the prior carries the derivatives back to the position.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from irtstudy.numerics.jit import device, kernel_with
from irtstudy.numerics.mcmc.chain import Chain, advance_for
from irtstudy.numerics.simd import LANES, WIDE, aligned_zeros, padded


class Posterior(NamedTuple):
    """One chain's view of a data set and a prior: it holds scratch memory."""

    prior: Any
    # The likelihood's: its layout of the answers, the item parameters, and whatever else it needs.
    responses: Any
    items: Any
    work: Any
    free: np.ndarray  # 1 where the position holds a parameter, 0 in its padding
    # Where the blocks after theta start.
    first: int
    second: int
    hyper: int


class Likelihood(NamedTuple):
    name: str
    # From persons x items and the error allowed in the value, `responses`, `items` and `work`.
    prepare: Callable[[np.ndarray, float], tuple[Any, Any, Any]]
    # (model, position, gradient) -> value. It adds the derivatives by theta to the gradient.
    log_likelihood: Any


class Hierarchy(NamedTuple):
    name: str
    # (model, position) -> state. It fills `model.items`.
    set_items: Any
    # (model, position, gradient, state, value) -> the value with the log prior added.
    add_prior: Any
    # (model, position). It overwrites the blocks after theta with the values that are reported.
    constrain: Any


class Sampler(NamedTuple):
    evaluate: Callable[[Posterior, np.ndarray, np.ndarray], float]
    advance: Callable[[Posterior, Chain, np.random.Generator, int], None]
    constrain: Callable[[Posterior, np.ndarray], None]


def posterior(
    prior: Any, n_hyperparameters: int, responses: Any, items: Any, work: Any
) -> Posterior:
    first = responses.packed.shape[1]
    second = first + padded(responses.n_items)
    hyper = second + padded(responses.n_items)
    free = aligned_zeros(padded(hyper + LANES, WIDE))
    free[: responses.n_persons] = free[hyper : hyper + n_hyperparameters] = 1
    free[first : first + responses.n_items] = free[second : second + responses.n_items] = 1
    return Posterior(prior, responses, items, work, free, first, second, hyper)


@cache
def sampler_for(population: Any, hierarchy: Hierarchy, likelihood: Likelihood) -> Sampler:
    """Each kernel is compiled when it is first called."""
    set_items, add_prior = hierarchy.set_items, hierarchy.add_prior
    log_likelihood = likelihood.log_likelihood

    @device
    def log_density(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
        """Up to a constant. The gradient means nothing in the padding."""
        result = population(position, gradient, model.first)
        if not result > -math.inf:  # a NaN would stay behind in the scratch memory's padding
            return -math.inf
        state = set_items(model, position)
        result += log_likelihood(model, position, gradient)
        return add_prior(model, position, gradient, state, result)

    name = f"{population.__name__}_{hierarchy.name}_{likelihood.name}"
    return Sampler(
        kernel_with(_evaluate, name, _part=log_density),
        kernel_with(_advance, name, _part=advance_for(log_density)),
        kernel_with(_constrain, name, _part=hierarchy.constrain),
    )


_part: Any = None  # each kernel has its own


def _evaluate(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    return _part(model, position, gradient)


def _advance(model: Posterior, chain: Chain, rng: np.random.Generator, until: int) -> None:
    """Run the chain until it has done `until` iterations, warm-up included."""
    _part(model, chain, rng, until)


def _constrain(model: Posterior, positions: np.ndarray) -> None:
    for position in positions:
        _part(model, position)
