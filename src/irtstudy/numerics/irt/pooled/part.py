"""The items of one family: their answers, and the normal level that pools their own parameters.

Those are the spacings between an item's betas, or its guessing. In a position, a part holds the
level's mean and log SD, both as departures from their prior's centre, and then the values' u.
A fixed item's values, and those of a copy of an item, are no part of the level.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from irtstudy.numerics.irt.density import Likelihood, Posterior
from irtstudy.numerics.irt.levels import carry_back, z_score
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import LANES, WIDE, aligned_zeros, full, load, padded, store, total

# Groups of persons that are taken together. One log serves their running product.
BLOCK = 24
# Rows of `Part.pool`: weights, fixed values, each value and the derivative by it, and scratch.
_WEIGHT, _FIXED, VALUE, BY_VALUE, _Z, _SHRINK, _BY_LEVEL, SPARE, COUNT = range(9)


class Part(NamedTuple):
    items: np.ndarray
    counts: np.ndarray  # items x categories: how many chose each
    # Item after item: its values in the pool, and its groups of WIDE persons that have an answer.
    value_ends: np.ndarray
    group_ends: np.ndarray
    groups: np.ndarray  # where each starts among the persons
    codes: np.ndarray  # each group's answers, with -1 for none
    pool: np.ndarray
    size: int  # of the values before the copies'
    # For each value that the level does not set: its place, and its original's, or its own again.
    given: np.ndarray
    start: int  # within the position's last block
    # The level's mean is normal with the first two, and its SD half-normal with the third.
    prior: tuple[float, float, float]
    scratch: np.ndarray


class Family(NamedTuple):
    name: str
    # (x) -> the value, and its derivative by x.
    link: Any
    # (part, items, theta, gradient) -> the log likelihood. It sets the pool's BY_VALUE.
    log_likelihood: Any


def part(
    responses: np.ndarray,
    items: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    fixed: np.ndarray,
    originals: np.ndarray,
    prior: tuple[float, float, float],
    start: int,
) -> Part:
    """`sizes` says how many values each item has in the pool, and `fixed` is NaN for a free one.

    The last columns of `responses` are copies of the items `originals`.
    """
    copies = np.flatnonzero(np.isin(originals, items))
    copied, firsts = np.searchsorted(items, originals[copies]), sizes.cumsum() - sizes
    own = np.arange(len(weights))
    sources = np.concatenate([own, *(firsts[at] + np.arange(sizes[at]) for at in copied)])
    given = np.append(own[~np.isnan(fixed)], np.arange(len(own), len(sources)))
    items = np.append(items, responses.shape[1] - len(originals) + copies)
    sizes = np.append(sizes, sizes[copied])
    answers = np.full((len(items), padded(len(responses), WIDE)), -1, np.float32)
    answers[:, : len(responses)] = np.fmax(responses[:, items].T, -1)
    by_group = answers.reshape(len(items), -1, WIDE)
    is_used = (by_group >= 0).any(axis=2)
    codes = aligned_zeros(int(is_used.sum()) * WIDE)
    codes[:] = by_group[is_used].ravel()
    n_codes = int(sizes.max()) + 2
    counts = np.stack([(answers == code).sum(axis=1) for code in range(n_codes)], axis=1)
    pool = aligned_zeros(9, padded(len(sources) + 1))
    pool[_WEIGHT, own], pool[_FIXED, own] = weights, fixed
    # Of the category that each spacing is the width of.
    pool[COUNT, : len(sources)] = counts[:, 1:-1][np.arange(n_codes - 2) < sizes[:, None]]
    return Part(
        items.astype(np.int64),
        counts.astype(float),
        np.append(0, sizes.cumsum()),
        np.append(0, is_used.sum(axis=1).cumsum()),
        WIDE * np.nonzero(is_used)[1].copy(),
        codes,
        pool,
        len(own),
        np.column_stack([given, sources[given]]),
        start,
        prior,
        aligned_zeros(n_codes + 4, BLOCK * WIDE),
    )


@cache
def likelihood_for(first: Family, second: Family | None = None) -> Likelihood:
    """For a `Posterior` whose work is a tuple of one or two parts."""
    evaluate_first, constrain_first = _kernels(first)
    if second is None:

        @device
        def log_likelihood(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
            return evaluate_first(model, model.work[0], position, gradient)

        @device
        def constrain(model: Posterior, position: np.ndarray) -> None:
            constrain_first(model, model.work[0], position)

        return Likelihood(first.name, log_likelihood, constrain)
    evaluate_second, constrain_second = _kernels(second)

    @device
    def of_both(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
        value = evaluate_first(model, model.work[0], position, gradient)
        return value + evaluate_second(model, model.work[1], position, gradient)

    @device
    def constrain_both(model: Posterior, position: np.ndarray) -> None:
        constrain_first(model, model.work[0], position)
        constrain_second(model, model.work[1], position)

    return Likelihood(f"{first.name}_{second.name}", of_both, constrain_both)


def _kernels(family: Family) -> tuple[Callable[..., float], Callable[..., None]]:
    link, log_likelihood = family.link, family.log_likelihood

    @device
    def set_values(part: Part, position: np.ndarray, start: int) -> tuple[float, float, float]:
        pool, mean = part.pool, part.prior[0] + position[start]
        log_sd = math.log(part.prior[2]) + position[start + 1]
        sd = math.exp(log_sd)
        for at in range(0, part.size, LANES):
            u = load(position, start + LANES + at, LANES)
            z, shrink = z_score(u, load(pool[_WEIGHT], at, LANES), mean, log_sd)
            value, by_level = link(mean + sd * z)
            store(pool[_Z], at, z)
            store(pool[_SHRINK], at, shrink)
            store(pool[VALUE], at, value)
            store(pool[_BY_LEVEL], at, by_level)
        for at in range(len(part.given)):
            place, source = part.given[at, 0], part.given[at, 1]
            pool[VALUE, place] = pool[_FIXED if source == place else VALUE, source]
        return mean, sd, log_sd

    @device
    def evaluate(model: Posterior, part: Part, position: np.ndarray, gradient: np.ndarray) -> float:
        start, pool = model.own + part.start, part.pool
        mean, sd, log_sd = set_values(part, position, start)
        result = log_likelihood(part, model.items, position, gradient)
        for at in range(len(part.given)):
            place, source = part.given[at, 0], part.given[at, 1]
            pool[BY_VALUE, source] += pool[BY_VALUE, place]
            pool[BY_VALUE, place] = 0
        log_prior = by_mean = by_log_sd = full(0, LANES)
        for at in range(0, part.size, LANES):
            by_x = load(pool[BY_VALUE], at, LANES) * load(pool[_BY_LEVEL], at, LANES)
            z, shrink = load(pool[_Z], at, LANES), load(pool[_SHRINK], at, LANES)
            found = carry_back(by_x, 0.0, z, shrink, load(pool[_WEIGHT], at, LANES), sd, log_sd)
            store(gradient, start + LANES + at, found[1])
            log_prior, by_mean, by_log_sd = (
                log_prior + found[0],
                by_mean + found[2],
                by_log_sd + found[3],
            )
        distance, spread = (mean - part.prior[0]) / part.prior[1], sd / part.prior[2]
        gradient[start] = total(by_mean) - distance / part.prior[1]
        gradient[start + 1] = total(by_log_sd) + 1 - spread * spread
        return result + total(log_prior) + log_sd - 0.5 * (distance * distance + spread * spread)

    @device
    def constrain(model: Posterior, part: Part, position: np.ndarray) -> None:
        start = model.own + part.start
        position[start], position[start + 1], _ = set_values(part, position, start)
        for at in range(part.size):
            position[start + LANES + at] = part.pool[VALUE, at]

    return evaluate, constrain
