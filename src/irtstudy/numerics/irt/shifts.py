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

# Rows of the scratch memory: each shift, and its derivative by u.
_SHIFT, _BY_U = range(2)


class Shifts(NamedTuple):
    originals: np.ndarray  # of each copy
    scale: float
    bend: float
    start: int  # within the position's last block
    scratch: np.ndarray


def shifts(originals: np.ndarray, scale: float, bend: float, start: int) -> Shifts:
    return Shifts(originals.copy(), scale, bend, start, aligned_zeros(2, padded(len(originals))))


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
        up, down = exp(own.bend * x), exp(-own.bend * x)
        store(own.scratch[_SHIFT], at, own.scale / 2 * (up - down))
        store(own.scratch[_BY_U], at, own.scale / 2 * own.bend * (up + down))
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
            items.beta[model.n_items + at] = items.beta[item] + own.scratch[_SHIFT, at]
        result += of_copies(model, position, gradient)
        for at, item in enumerate(own.originals):
            copy = model.n_items + at
            residual, shift = items.residual[copy], own.scratch[_SHIFT, at]
            items.residual[item] += residual
            items.residual_theta[item] += items.residual_theta[copy] - shift * residual
            items.residual[copy] = items.residual_theta[copy] = 0
            by_shift = -items.alpha[item] * residual
            gradient[start + at] = by_shift * own.scratch[_BY_U, at] - position[start + at]
        return result

    @device
    def constrain(model: Posterior, position: np.ndarray) -> None:
        own, start = model.shifts, model.own + model.shifts.start
        constrain_pools(model, position)
        _set_shifts(own, position[start:])
        for at in range(len(own.originals)):
            position[start + at] = own.scratch[_SHIFT, at]

    return Likelihood(f"shifting_{likelihood.name}", log_likelihood, constrain)
