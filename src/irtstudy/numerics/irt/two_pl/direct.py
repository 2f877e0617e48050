"""The 2PL log likelihood and its gradient, one response at a time.

With r = y - 1/2 for an answer and 0 for none, and x = 2 r alpha (theta - beta):

    log P = min(x, 0) - log(1 + e^-|x|),    d log P / d logit = 2 r logistic(-x).
"""

from typing import NamedTuple

import numpy as np

from irtstudy.numerics.irt.density import Items, new_items
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import (
    LANES,
    LOG2,
    WIDE,
    WIDER,
    add_parts,
    aligned_zeros,
    decay,
    full,
    leading_byte,
    load,
    log,
    minimum,
    padded,
    store,
    total,
    totals,
    where_below,
)

# One log serves a running product of factors up to 2, which overflows float32 after 127.
_BLOCK = 64


class Responses(NamedTuple):
    packed: np.ndarray  # items / 4 x persons: r as the leading byte of a float, four to a word
    # Item after item, where each group of WIDE persons starts that has an answer to it.
    groups: np.ndarray
    group_ends: np.ndarray
    n_persons: int
    n_items: int
    n_answers: int


def pack(responses: np.ndarray) -> tuple[Responses, Items, np.ndarray]:
    """Lay out persons x items `responses` (0, 1, NaN). Also gives each item's sum of r."""
    n_persons, n_items = responses.shape
    codes = np.zeros((padded(n_persons, WIDER), padded(n_items, 4)), np.uint8)
    right, wrong = responses == 1, responses == 0
    codes[:n_persons, :n_items] = right * np.uint8(0x3F) + wrong * np.uint8(0xBF)
    packed = aligned_zeros(codes.shape[1] // 4, len(codes))
    packed.view(np.uint32)[:] = codes.view("<u4").T
    answered = codes.reshape(-1, WIDE, codes.shape[1]).any(axis=1).T
    groups = WIDE * np.nonzero(answered)[1]
    group_ends = np.append(0, answered.sum(axis=1).cumsum())
    n_answers = int(np.count_nonzero(codes))

    length = padded(n_items, WIDE)
    sums = aligned_zeros(length)
    sums[:n_items] = (right.sum(axis=0) - wrong.sum(axis=0)) / 2
    scratch = aligned_zeros(4, max(length * LANES, _BLOCK * WIDE))
    return (
        Responses(packed, groups, group_ends, n_persons, n_items, n_answers),
        new_items(n_items)._replace(partial=scratch),
        sums,
    )


@device
def direct_log_likelihood(
    responses: Responses, items: Items, theta: np.ndarray, gradient: np.ndarray
) -> float:
    """Add the derivatives by theta to `gradient`, and put those of the items in `items`."""
    logits, powers = items.partial[2], items.partial[3]
    # Each missing or padded cell adds log(1/2) below.
    result = LOG2 * (len(responses.groups) * WIDE - responses.n_answers)
    for item in range(responses.n_items):
        packed, byte, alpha = responses.packed[item >> 2], item & 3, items.alpha[item]
        slope = full(alpha * (2 / LOG2), WIDE)  # logits in base 2 save a multiplication in exp
        intercept = slope * items.beta[item]
        halves = halves_theta = full(0, WIDE)
        end = responses.group_ends[item + 1]
        for block in range(responses.group_ends[item], end, _BLOCK):
            product, negative_part = full(1, WIDE), full(0, WIDE)
            people = responses.groups[block : min(block + _BLOCK, end)]
            # Three loops, as the CPU overlaps short chains of dependent operations best.
            for at, person in enumerate(people):
                r = leading_byte(load(packed, person, WIDE), byte)
                x = r * (slope * load(theta, person, WIDE) - intercept)
                negative_part += minimum(x, 0.0)
                store(logits, at * WIDE, x)
            for at in range(0, len(people) * WIDE, WIDE):
                store(powers, at, decay(load(logits, at, WIDE)))
            for at, person in enumerate(people):
                r = leading_byte(load(packed, person, WIDE), byte)
                x, e = load(logits, at * WIDE, WIDE), load(powers, at * WIDE, WIDE)
                product *= 1.0 + e
                half_residual = r * where_below(x, 0.0, 1.0, e) / (1.0 + e)
                halves += half_residual
                halves_theta += half_residual * load(theta, person, WIDE)
                before = load(gradient, person, WIDE)
                store(gradient, person, before + half_residual * (alpha + alpha))
            result += total(negative_part * LOG2 - log(product))
        store(items.partial[0], item * LANES, add_parts(full(0, LANES), halves))
        store(items.partial[1], item * LANES, add_parts(full(0, LANES), halves_theta))
    for item in range(0, responses.n_items, LANES):
        store(items.residual, item, 2.0 * totals(items.partial[0], item))
        store(items.residual_theta, item, 2.0 * totals(items.partial[1], item))
    return result
