"""The 2PL log likelihood and its gradient, one response at a time.

With s = +1 for a right answer, -1 for a wrong one and 0 for none, x = s alpha (theta - beta):

    log P = min(x, 0) - log(1 + e^-|x|),    d log P / d logit = s logistic(-x).
"""

from typing import NamedTuple

import numpy as np

from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import (
    LANES,
    LOG2,
    WIDE,
    absolute,
    aligned_zeros,
    exp2,
    full,
    load,
    log,
    minimum,
    narrow,
    padded,
    store,
    total,
    totals,
    where_negative,
)

# One log serves a running product of factors up to 2, which overflows float32 after 127.
_BLOCK = 64 * WIDE
# The linear pass of `interpolation` takes this many items at a time.
ITEMS_PER_TILE = 5


class Responses(NamedTuple):
    signs: np.ndarray  # items x persons, padded with zeros
    n_persons: int
    n_items: int
    n_answers: int


class Items(NamedTuple):
    """The item parameters, and the likelihood's derivatives in their terms. Padding is zero."""

    alpha: np.ndarray
    beta: np.ndarray
    residual: np.ndarray  # the sum over persons of y - P
    residual_theta: np.ndarray  # the sum over persons of (y - P) theta
    partial: np.ndarray  # two rows of scratch, with one vector for each item


def pack(responses: np.ndarray) -> tuple[Responses, Items]:
    """Lay out persons x items `responses` (0, 1, NaN) for the kernels."""
    n_persons, n_items = responses.shape
    length = padded(padded(n_items, ITEMS_PER_TILE), WIDE)
    signs = aligned_zeros(length, padded(n_persons, WIDE), dtype=np.int8)
    signs[:n_items, :n_persons] = (responses == 1).T
    signs[:n_items, :n_persons] -= (responses == 0).T
    alpha, beta, residual, residual_theta = aligned_zeros(4, length)
    items = Items(alpha, beta, residual, residual_theta, aligned_zeros(2, length * LANES))
    return Responses(signs, n_persons, n_items, int(np.count_nonzero(signs))), items


@device
def direct_log_likelihood(
    responses: Responses, items: Items, theta: np.ndarray, gradient: np.ndarray
) -> float:
    """Add the derivatives by theta to `gradient`, and put those of the items in `items`."""
    width = responses.signs.shape[1]
    # Each missing or padded cell adds log(1/2) below.
    result = LOG2 * (responses.n_items * width - responses.n_answers)
    for item in range(responses.n_items):
        signs, alpha = responses.signs[item], items.alpha[item]
        slope = full(alpha * (1 / LOG2), WIDE)  # logits in base 2 save a multiplication in exp
        intercept = slope * items.beta[item]
        residuals = residuals_theta = full(0, WIDE)
        for block in range(0, width, _BLOCK):
            product, negative_part = full(1, WIDE), full(0, WIDE)
            for person in range(block, min(block + _BLOCK, width), WIDE):
                sign, ability = load(signs, person, WIDE), load(theta, person, WIDE)
                x = sign * (slope * ability - intercept)
                e = exp2(0.0 - minimum(absolute(x), 60.0))
                product *= 1.0 + e
                negative_part += minimum(x, 0.0)
                residual = sign * where_negative(x, 1.0, e) / (1.0 + e)
                residuals += residual
                residuals_theta += residual * ability
                store(gradient, person, load(gradient, person, WIDE) + alpha * residual)
            result += total(negative_part * LOG2 - log(product))
        store(items.partial[0], item * LANES, narrow(residuals))
        store(items.partial[1], item * LANES, narrow(residuals_theta))
    for item in range(0, responses.n_items, LANES):
        store(items.residual, item, totals(items.partial[0], item))
        store(items.residual_theta, item, totals(items.partial[1], item))
    return result
