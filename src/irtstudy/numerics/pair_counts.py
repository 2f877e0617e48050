"""Passes over persons' answers, pair of items by pair of items.

Every category of every item has a slot, and `slots` (items x persons) holds each answer's slot.
A slots x slots matrix thus holds one table for each pair of items.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from irtstudy.numerics.jit import kernel


@intrinsic
def _count_ones(_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@kernel
def add_counts(slots: np.ndarray, counts: np.ndarray) -> None:
    """Count the persons who hold each two slots, as the common bits of two sets of persons."""
    n_items, n_persons = slots.shape
    n_words = (n_persons + 63) // 64
    members = np.zeros((len(counts), n_words), np.int64)
    for item in range(n_items):
        for person in range(n_persons):
            members[slots[item, person], person >> 6] |= 1 << (person & 63)
    for a in range(len(counts)):
        for b in range(a + 1):
            common = 0
            for word in range(n_words):
                common += _count_ones(members[a, word] & members[b, word])  # type: ignore[call-arg]
            counts[a, b] += common
            counts[b, a] = counts[a, b]


@kernel
def look_up(table: np.ndarray, slots: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Pairs x persons: the table's entry for each person's two answers."""
    found = np.empty((len(pairs), slots.shape[1]), table.dtype)
    for pair in range(len(pairs)):
        first, second = slots[pairs[pair, 0]], slots[pairs[pair, 1]]
        for person in range(slots.shape[1]):
            found[pair, person] = table[first[person], second[person]]
    return found


@kernel
def sum_by_cut(table: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Slots x persons: threshold scores, summed over each item's pairs.

    An entry of `table` holds the score of its row's lower cut as its real part and that of the
    upper cut as its imaginary part, so that one load and one addition serve both.
    """
    n_items, n_persons = slots.shape
    sums = np.zeros((len(table), n_persons), np.float32)
    running = np.empty(n_persons, table.dtype)
    for item in range(n_items):
        own = slots[item]
        running[:] = 0
        for other in range(n_items):
            theirs = slots[other]
            for person in range(n_persons):
                running[person] += table[own[person], theirs[person]]
        for person in range(n_persons):
            sums[own[person], person] += running[person].real
            # The last slot stands for a missing answer, and its scores are 0.
            sums[min(own[person] + 1, len(table) - 1), person] += running[person].imag
    return sums
