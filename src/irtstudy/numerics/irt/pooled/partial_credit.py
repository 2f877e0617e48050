"""The partial-credit log likelihood. With l_c = alpha (c theta - beta_1 - ... - beta_c):

log P(y) = l_y - log sum_c exp(l_c),    d log P / d (alpha theta) = y - E[y].
"""

from typing import Any

import numpy as np

from irtstudy.numerics.irt.pooled.ordered import CUTS, FREE, TAILS, over_items
from irtstudy.numerics.irt.pooled.part import BLOCK, Family, Part
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import (
    LANES,
    LOG2,
    WIDE,
    exp2,
    full,
    load,
    log,
    maximum,
    store,
    total,
    where_below,
)


@device
def _identity(x: Any) -> tuple[Any, Any]:
    return x, full(1, LANES)


@device
def _item(
    part: Part, place: int, n_betas: int, alpha: float, theta: np.ndarray, gradient: np.ndarray
) -> tuple[float, float]:
    sums, tails, terms = part.scratch[CUTS], part.scratch[TAILS], part.scratch[FREE + 1 :]
    inverses, slope = part.scratch[FREE], full(alpha * (1 / LOG2), WIDE)
    sums[0], result, residuals_theta = 0, 0.0, full(0, WIDE)
    for code in range(1, n_betas + 1):
        sums[code] += sums[code - 1]
        result -= LOG2 * part.counts[place, code] * sums[code]
        tails[code] = part.counts[place, code]  # less the expected count, below
    end = part.group_ends[place + 1]
    for block in range(part.group_ends[place], end, BLOCK):
        people = part.groups[block : min(block + BLOCK, end)]
        product, linear = full(1, WIDE), full(0, WIDE)
        for at, person in enumerate(people):
            y, ability = load(part.codes, (block + at) * WIDE, WIDE), load(theta, person, WIDE)
            x, peak, normaliser, mean = slope * ability, full(0, WIDE), full(0, WIDE), full(0, WIDE)
            for code in range(1, n_betas + 1):
                peak = maximum(code * x - sums[code], peak)
            for code in range(n_betas + 1):
                term = exp2(maximum(code * x - sums[code] - peak, -60.0))
                store(terms[code], at * WIDE, term)
                normaliser, mean = normaliser + term, mean + code * term
            inverse = where_below(y, 0.0, 0.0, 1.0 / normaliser)
            store(inverses, at * WIDE, inverse)
            product *= where_below(y, 0.0, 1.0, normaliser)
            linear += where_below(y, 0.0, 0.0, y * x - peak)
            residual = maximum(y, 0.0) - mean * inverse
            residuals_theta += residual * ability
            store(gradient, person, load(gradient, person, WIDE) + alpha * residual)
        result += total(linear * LOG2 - log(product))
        for code in range(1, n_betas + 1):
            expected = full(0, WIDE)
            for at in range(0, len(people) * WIDE, WIDE):
                expected += load(terms[code], at, WIDE) * load(inverses, at, WIDE)
            tails[code] -= total(expected)
    reached = tail = 0.0
    for code in range(n_betas, 0, -1):
        reached += tails[code]
        tail += reached
        tails[code] = tail
    return result, np.float64(total(residuals_theta))


PARTIAL_CREDIT = Family("partial_credit", _identity, over_items(_item))
