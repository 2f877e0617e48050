"""A shift of an item's location for one group, under a sparse prior:

    shift = scale sinh(bend u),    u ~ N(0, 1)

It is near 0 for most u and grows exponentially beyond, as under a horseshoe, but has no funnel.

The group answers a copy of the item, with the same slope and with beta + shift. The copies follow
the items, and only the likelihood sees them.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from irtstudy.numerics.irt.density import Likelihood, Posterior
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import LANES, aligned_zeros, exp, full, load, padded, store, total

# Rows of `Shifts.rows`: the prior of each shift, then the shift and its derivative by u.
_SCALE, _BEND, _SHIFT, _BY_U = range(4)


class Shifts(NamedTuple):
    originals: np.ndarray  # of each copy
    start: int  # within the position's last block
    rows: np.ndarray


def shifts(originals: np.ndarray, scale: np.ndarray, bend: np.ndarray, start: int) -> Shifts:
    rows = aligned_zeros(4, padded(len(originals)))
    rows[[_SCALE, _BEND], : len(originals)] = scale, bend
    return Shifts(originals.copy(), start, rows)


def with_copies(responses: np.ndarray, group: np.ndarray, is_shifted: np.ndarray) -> np.ndarray:
    """The responses with a further column for each true cell of a groups x items mask."""
    groups, originals = np.nonzero(is_shifted)
    copies = np.where(group[:, None] == groups, responses[:, originals], np.nan)
    return np.hstack([np.where(is_shifted[group], np.nan, responses), copies])


@device
def _set_shifts(own: Shifts, u: np.ndarray) -> float:
    """It gives their log prior."""
    squares = full(0, LANES)
    for at in range(0, len(own.originals), LANES):
        x = load(u, at, LANES)
        half, bend = 0.5 * load(own.rows[_SCALE], at, LANES), load(own.rows[_BEND], at, LANES)
        up, down = exp(bend * x), exp(0.0 - bend * x)
        store(own.rows[_SHIFT], at, half * (up - down))
        store(own.rows[_BY_U], at, half * bend * (up + down))
        squares += x * x
    return -0.5 * total(squares)


@cache
def shifting(likelihood: Likelihood) -> Likelihood:
    of_copies, constrain_pools = likelihood.log_likelihood, likelihood.constrain

    @device
    def log_likelihood(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
        own, items, start = model.shifts, model.items, model.own + model.shifts.start
        result = _set_shifts(own, position[start:])
        for at, item in enumerate(own.originals):
            items.alpha[model.n_items + at] = items.alpha[item]
            items.beta[model.n_items + at] = items.beta[item] + own.rows[_SHIFT, at]
        result += of_copies(model, position, gradient)
        for at, item in enumerate(own.originals):
            copy = model.n_items + at
            residual, shift = items.residual[copy], own.rows[_SHIFT, at]
            items.residual[item] += residual
            items.residual_theta[item] += items.residual_theta[copy] - shift * residual
            items.residual[copy] = items.residual_theta[copy] = 0
            by_shift = -items.alpha[item] * residual
            gradient[start + at] = by_shift * own.rows[_BY_U, at] - position[start + at]
        return result

    @device
    def constrain(model: Posterior, position: np.ndarray) -> None:
        own, start = model.shifts, model.own + model.shifts.start
        constrain_pools(model, position)
        _set_shifts(own, position[start:])
        for at in range(len(own.originals)):
            position[start + at] = own.rows[_SHIFT, at]

    return Likelihood(f"shifting_{likelihood.name}", log_likelihood, constrain)
