"""A log posterior composed of a population, a prior on the items and a likelihood, and its sampler.

A position holds five blocks, each padded with zeros: theta, two blocks for the items, the
hyperparameters, and any parameters of the likelihood's and the population's own. The prior turns
the middle three into each item's slope and location, the likelihood leaves its derivatives by those
beside them, and the prior carries the derivatives back to the position.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from irtstudy.numerics.jit import device, kernel_with
from irtstudy.numerics.mcmc.chain import Chain, advance_for
from irtstudy.numerics.simd import LANES, WIDE, WIDER, aligned_zeros, padded


class Items(NamedTuple):
    """The item parameters, and the likelihood's derivatives in their terms. Padding is zero."""

    alpha: np.ndarray
    beta: np.ndarray
    residual: np.ndarray  # the derivative by the intercept, -alpha beta
    residual_theta: np.ndarray  # that by alpha, with the intercept held
    partial: np.ndarray  # scratch


def new_items(n_items: int) -> Items:
    alpha, beta, residual, residual_theta = aligned_zeros(4, padded(n_items, WIDE))
    return Items(alpha, beta, residual, residual_theta, aligned_zeros(1, LANES))


class Sizes(NamedTuple):
    n_persons: int
    n_items: int


class Posterior(NamedTuple):
    """One chain's view of a data set and a prior: it holds scratch memory."""

    prior: Any
    # The likelihood's: its layout of the answers, the item parameters, and whatever else it needs.
    responses: Any
    items: Items
    work: Any
    free: np.ndarray  # 1 where the position holds a parameter, 0 in its padding
    # Where the blocks after theta start.
    first: int
    second: int
    hyper: int
    own: int
    n_items: int  # without the copies that `shifts` gives the likelihood
    # What the modules of these names read, where they are among the parts.
    population: Any = 0
    fixed: Any = 0
    shifts: Any = 0


@device
def _nothing(model: Posterior, position: np.ndarray) -> None:
    pass


class Likelihood(NamedTuple):
    name: str
    # (model, position, gradient) -> value. It adds the derivatives by theta to the gradient.
    log_likelihood: Any
    # As a hierarchy's, for the last block.
    constrain: Any = _nothing


class Hierarchy(NamedTuple):
    name: str
    # (model, position) -> state. It fills `model.items`.
    set_items: Any
    # (model, position, gradient, state, value) -> the value with the log prior added.
    add_prior: Any
    # (model, position). It overwrites its three blocks with the values that are reported.
    constrain: Any


class Sampler(NamedTuple):
    evaluate: Callable[[Posterior, np.ndarray, np.ndarray], float]
    advance: Callable[[Posterior, Chain, np.random.Generator, int], None]
    constrain: Callable[[Posterior, np.ndarray], None]


def posterior(
    prior: Any, responses: Any, items: Items, work: Any, masks: Sequence[np.ndarray]
) -> Posterior:
    """`masks` say which places are free in each of the four blocks after theta."""
    n_items = len(masks[0])
    first = padded(responses.n_persons, WIDER)
    second = first + padded(n_items)
    hyper = second + padded(n_items)
    own = hyper + LANES
    free = aligned_zeros(padded(own + len(masks[-1]), WIDE))
    free[: responses.n_persons] = 1
    for start, mask in zip((first, second, hyper, own), masks, strict=True):
        free[start : start + len(mask)] = mask
    return Posterior(prior, responses, items, work, free, first, second, hyper, own, n_items)


@cache
def sampler_for(population: Any, hierarchy: Hierarchy, likelihood: Likelihood) -> Sampler:
    """Each kernel is compiled when it is first called."""
    set_items, add_prior = hierarchy.set_items, hierarchy.add_prior
    log_likelihood = likelihood.log_likelihood

    @device
    def log_density(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
        """Up to a constant. The gradient means nothing in the padding."""
        result = population(model, position, gradient)
        if not result > -math.inf:  # a NaN would stay behind in the scratch memory's padding
            return -math.inf
        state = set_items(model, position)
        result += log_likelihood(model, position, gradient)
        return add_prior(model, position, gradient, state, result)

    name = f"{population.__name__}_{hierarchy.name}_{likelihood.name}"
    return Sampler(
        kernel_with(_evaluate, name, _part=log_density),
        kernel_with(_advance, name, _part=advance_for(log_density)),
        kernel_with(_constrain, name, _part=hierarchy.constrain, _own_part=likelihood.constrain),
    )


# Each kernel has its own.
_part: Any = None
_own_part: Any = None


def _evaluate(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    return _part(model, position, gradient)


def _advance(model: Posterior, chain: Chain, rng: np.random.Generator, until: int) -> None:
    """Run the chain until it has done `until` iterations, warm-up included."""
    _part(model, chain, rng, until)


def _constrain(model: Posterior, positions: np.ndarray) -> None:
    for position in positions:
        _part(model, position)
        _own_part(model, position)
