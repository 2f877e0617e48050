"""The graded log likelihood. With logits x_c = alpha (theta - beta_c), an answer c has

    P = logistic(x_c) logistic(-x_c+1) (1 - exp(-alpha (beta_c+1 - beta_c))):

a right answer to one 2PL item, a wrong one to another, and a term that is free of theta.
"""

from typing import Any

import numpy as np

from irtstudy.numerics.irt.density import Items
from irtstudy.numerics.irt.pooled.ordered import CUTS, FREE, TAILS, over_items
from irtstudy.numerics.irt.pooled.part import BLOCK, BY_VALUE, COUNT, SPARE, VALUE, Family, Part
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import (
    LANES,
    LOG2,
    WIDE,
    decay,
    exp,
    full,
    load,
    log,
    maximum,
    minimum,
    store,
    total,
    where_below,
)

_FAR = 1e30


@device
def _exp(x: Any) -> tuple[Any, Any]:
    value = exp(x)
    return value, value


@device
def _item(
    part: Part, place: int, n_betas: int, alpha: float, theta: np.ndarray, gradient: np.ndarray
) -> tuple[float, float]:
    cuts, tails = part.scratch[CUTS], part.scratch[TAILS]
    lows, highs = part.scratch[FREE], part.scratch[FREE + 1]
    cuts[n_betas + 1], slope = _FAR, full(alpha * (1 / LOG2), WIDE)
    for code in range(1, n_betas + 1):
        tails[code] = 0
    result, residuals, residuals_theta = 0.0, full(0, WIDE), full(0, WIDE)
    end = part.group_ends[place + 1]
    for block in range(part.group_ends[place], end, BLOCK):
        people, codes = part.groups[block : min(block + BLOCK, end)], part.codes[block * WIDE :]
        product, negative_part = full(1, WIDE), full(0, WIDE)
        for at, person in enumerate(people):
            y, x = load(codes, at * WIDE, WIDE), slope * load(theta, person, WIDE)
            low, high = full(-_FAR, WIDE), where_below(y, 0.0, _FAR, cuts[1])
            for code in range(1, n_betas + 1):
                low = where_below(y, code, low, cuts[code])
                high = where_below(y, code, high, cuts[code + 1])
            store(lows, at * WIDE, x - low)
            store(highs, at * WIDE, high - x)
        for at, person in enumerate(people):
            a, b = load(lows, at * WIDE, WIDE), load(highs, at * WIDE, WIDE)
            negative_part += minimum(a, 0.0) + minimum(b, 0.0)
            e, f = decay(a), decay(b)
            both = (1.0 + e) * (1.0 + f)
            product, inverse = product * both, 1.0 / both
            up = where_below(a, 0.0, 1.0, e) * (1.0 + f) * inverse
            down = where_below(b, 0.0, 1.0, f) * (1.0 + e) * inverse
            store(lows, at * WIDE, up)
            store(highs, at * WIDE, down)
            residuals += up - down
            residuals_theta += (up - down) * load(theta, person, WIDE)
            store(gradient, person, load(gradient, person, WIDE) + alpha * (up - down))
        result += total(negative_part * LOG2 - log(product))
        for code in range(2, n_betas + 1):
            tail = full(0, WIDE)
            for at in range(0, len(people) * WIDE, WIDE):
                y = load(codes, at, WIDE)
                up = where_below(y, code, 0.0, load(lows, at, WIDE))
                tail += up - where_below(y, code - 1, 0.0, load(highs, at, WIDE))
            tails[code] += total(tail)
    tails[1] = total(residuals)
    return result, np.float64(total(residuals_theta))


_answers = over_items(_item)


@device
def _log_likelihood(part: Part, items: Items, theta: np.ndarray, gradient: np.ndarray) -> float:
    result, pool = _answers(part, items, theta, gradient), part.pool
    for place, item in enumerate(part.items):
        for at in range(part.value_ends[place], part.value_ends[place + 1]):
            pool[SPARE, at] = items.alpha[item]
    for at in range(0, part.value_ends[-1], LANES):
        count = load(pool[COUNT], at, LANES)
        width = load(pool[SPARE], at, LANES) * load(pool[VALUE], at, LANES)
        x = where_below(count, 1.0, 1.0, maximum(width, 1e-30))
        series = x * (1.0 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24 - x * (1 / 120)))))
        share = where_below(x, 0.15, series, 1.0 - exp(0.0 - x))
        result += total(count * log(share))
        store(pool[SPARE], at, count * (1.0 - share) / share)
    for place, item in enumerate(part.items):
        for at in range(part.value_ends[place], part.value_ends[place + 1]):
            pool[BY_VALUE, at] += items.alpha[item] * pool[SPARE, at]
            items.residual_theta[item] += pool[VALUE, at] * pool[SPARE, at]
    return result


GRADED = Family("graded", _exp, _log_likelihood)
