"""The 3PL's log likelihood. With s = logistic(alpha (theta - beta)) and guessing c:

right:  P = c + (1 - c) s,    d log P / d logit = (1 - c) s (1 - s) / P,
                                  d log P / dc = (1 - s) / P
wrong:  P = (1 - c) (1 - s),  d log P / d logit = -s
"""

import math
from typing import Any

import numpy as np

from irtstudy.numerics.irt.density import Items
from irtstudy.numerics.irt.pooled.part import BLOCK, BY_VALUE, VALUE, Family, Part
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import (
    LOG2,
    WIDE,
    decay,
    exp,
    full,
    load,
    log,
    maximum,
    store,
    total,
    where_below,
)


@device
def _logistic(x: Any) -> tuple[Any, Any]:
    chance = 1.0 / (1.0 + exp(0.0 - x))
    return chance, chance * (1.0 - chance)


@device
def _log_likelihood(part: Part, items: Items, theta: np.ndarray, gradient: np.ndarray) -> float:
    logits, powers, chances = part.scratch[0], part.scratch[1], part.scratch[2]
    result = 0.0
    for place, item in enumerate(part.items):
        alpha, guessing = items.alpha[item], part.pool[VALUE, place]
        slope, known = full(alpha * (1 / LOG2), WIDE), np.float32(1) - guessing
        intercept = slope * items.beta[item]
        residuals = residuals_theta = by_guessing = full(0, WIDE)
        end = part.group_ends[place + 1]
        for block in range(part.group_ends[place], end, BLOCK):
            people, logs = part.groups[block : min(block + BLOCK, end)], full(0, WIDE)
            for at, person in enumerate(people):
                x = slope * load(theta, person, WIDE) - intercept
                store(logits, at * WIDE, x)
                store(powers, at * WIDE, decay(x))
            for at, person in enumerate(people):
                y = load(part.codes, (block + at) * WIDE, WIDE)
                x, e = load(logits, at * WIDE, WIDE), load(powers, at * WIDE, WIDE)
                # s, 1 - s and a right answer's P, each times 1 + e.
                up, down = where_below(x, 0.0, e, 1.0), where_below(x, 0.0, 1.0, e)
                scaled = where_below(y, 0.5, 1.0, up + guessing * down)
                inverse = where_below(y, 0.0, 0.0, 1.0 / ((1.0 + e) * scaled))
                share = where_below(y, 0.5, 0.0, down * inverse)
                residual = up * where_below(y, 0.5, 0.0 - inverse, known * share)
                by_guessing += share * (1.0 + e)
                residuals += residual
                residuals_theta += residual * load(theta, person, WIDE)
                store(gradient, person, load(gradient, person, WIDE) + alpha * residual)
                store(chances, at * WIDE, where_below(y, 0.0, 1.0, scaled * inverse * scaled))
                logs -= where_below(y * y, 0.5, LOG2 * maximum(x, 0.0), 0.0)
            # Two chances, of at least 2^-61 each, share a log.
            if len(people) % 2:
                store(chances, len(people) * WIDE, full(1, WIDE))
            for at in range(0, len(people) * WIDE, 2 * WIDE):
                logs += log(load(chances, at, WIDE) * load(chances, at + WIDE, WIDE))
            result += total(logs)
        n_wrong = part.counts[place, 0]
        result += n_wrong * math.log(known)
        items.residual[item], items.residual_theta[item] = total(residuals), total(residuals_theta)
        part.pool[BY_VALUE, place] = total(by_guessing) - n_wrong / known
    return result


THREE_PL = Family("three_pl", _logistic, _log_likelihood)
