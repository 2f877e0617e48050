"""The 2PL's terms for a list of cells, at a cost that follows their number and not the table's.

With r = y - 1/2 and eta = alpha (theta - beta), an answer adds r eta - log 2 cosh(eta / 2). The
list can also hold a table's blanks: each takes back the last term, which interpolation gave it.

Each lane of a vector is an item. The items' cells lie in layers, as many as the fullest one needs.
"""

from typing import NamedTuple

import numpy as np

from irtstudy.numerics.irt.density import Items
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import (
    LANES,
    LOG2,
    absolute,
    aligned_zeros,
    decay,
    full,
    load,
    log,
    padded,
    store,
    total,
    where_below,
)

_BLOCK = 64 * LANES  # one log serves a running product of 64 factors up to 2
_HALF = np.uint64(32)


class Cells(NamedTuple):
    # For each cell its slot and, in the lower half of the same word, its person.
    places: np.ndarray
    ends: np.ndarray  # of each vector of items among the slots
    # By slot: r; 1/2 for a cell and 0 for padding; theta; and the derivative by theta.
    by_slot: np.ndarray
    sign: float


def n_slots(listed: np.ndarray) -> np.ndarray:
    """For each vector of items, from a persons x items mask."""
    return LANES * np.maximum.reduceat(listed.sum(axis=0), np.arange(0, listed.shape[1], LANES))


def cells(responses: np.ndarray, of_blanks: bool) -> Cells:
    listed = np.isnan(responses) == of_blanks
    ends = np.append(0, n_slots(listed).cumsum())
    items, persons = np.nonzero(listed.T)
    layers = np.arange(len(items)) - np.searchsorted(items, items)
    slots = ends[items // LANES] + layers * LANES + items % LANES
    by_slot = aligned_zeros(4, padded(int(ends[-1]) + 1))
    by_slot[0, slots], by_slot[1, slots] = np.nan_to_num(responses[persons, items] - 0.5), 0.5
    places = np.sort(slots.astype(np.uint64) << _HALF | persons.astype(np.uint64))
    return Cells(places, ends, by_slot, 1.0 - 2 * of_blanks)


@device
def add_cells(cells: Cells, items: Items, theta: np.ndarray, gradient: np.ndarray) -> float:
    """Their log likelihood. Their derivatives are added to `gradient` and to those in `items`."""
    halves, masks = cells.by_slot[0], cells.by_slot[1]
    abilities, by_theta = cells.by_slot[2], cells.by_slot[3]
    for place in cells.places:
        abilities[place >> _HALF] = theta[np.uint32(place)]
    result = 0.0
    for vector in range(len(cells.ends) - 1):
        item, end = vector * LANES, cells.ends[vector + 1]
        alpha = load(items.alpha, item, LANES)
        slope = alpha * (1 / LOG2)
        intercept = slope * load(items.beta, item, LANES)
        residuals = load(items.residual, item, LANES)
        residuals_theta = load(items.residual_theta, item, LANES)
        for block in range(cells.ends[vector], end, _BLOCK):
            product, linear = full(1, LANES), full(0, LANES)
            # Two loops, as the CPU overlaps short chains of dependent operations best.
            for at in range(block, min(block + _BLOCK, end), LANES):
                store(by_theta, at, decay(slope * load(abilities, at, LANES) - intercept))
            for at in range(block, min(block + _BLOCK, end), LANES):
                ability, mask = load(abilities, at, LANES), load(masks, at, LANES)
                r, x = load(halves, at, LANES), slope * ability - intercept
                e = load(by_theta, at, LANES)
                product *= 1.0 + e * (mask + mask)
                linear += r * x - mask * absolute(x)
                half_tanh = mask * where_below(x, 0.0, e - 1.0, 1.0 - e) / (1.0 + e)
                residual = r - cells.sign * half_tanh
                residuals, residuals_theta = (
                    residuals + residual,
                    residuals_theta + residual * ability,
                )
                store(by_theta, at, alpha * residual)
            result += total(linear * LOG2 - log(product))
        store(items.residual, item, residuals)
        store(items.residual_theta, item, residuals_theta)
    for place in cells.places:
        gradient[np.uint32(place)] += by_theta[place >> _HALF]
    return cells.sign * result
