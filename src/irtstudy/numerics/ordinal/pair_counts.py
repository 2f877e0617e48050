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
def mark_seen(answers: np.ndarray, seen: np.ndarray) -> None:
    """Mark, in items x 256 flags, the bytes that occur among items x persons `answers`."""
    for item in range(len(answers)):
        for person in range(answers.shape[1]):
            seen[item, np.uint8(answers[item, person])] = True


@kernel
def to_slots(answers: np.ndarray, start: int, stop: int, slot_of_byte: np.ndarray) -> np.ndarray:
    """The slots of the persons from `start` to `stop`."""
    slots = np.empty((len(answers), min(stop, answers.shape[1]) - start), np.uint16)
    for item in range(len(answers)):
        row, slot_of = answers[item, start:stop], slot_of_byte[item]
        for person in range(len(row)):
            slots[item, person] = slot_of[np.uint8(row[person])]
    return slots


@kernel
def add_counts(slots: np.ndarray, counts: np.ndarray) -> None:
    """Count the persons who hold each two slots, as the common bits of two sets of persons."""
    n_items, n_persons = slots.shape
    n_words = (n_persons + 63) // 64
    members = np.zeros((len(counts), n_words), np.int64)
    held = np.zeros(len(counts), np.bool_)
    for item in range(n_items):
        # Neighbours go to different words, so that no store waits for the one before.
        for bit in range(64):
            answers = slots[item, bit * n_words : (bit + 1) * n_words]
            for word in range(len(answers)):
                members[answers[word], word] |= 1 << bit
                held[answers[word]] = True
    for a in range(len(counts)):
        for b in range(a + 1):
            if not (held[a] and held[b]):
                continue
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
    """Slots x persons: threshold scores summed over each item's pairs, from transposed `slots`.

    An entry of `table` holds the score of its row's lower cut as its real part and that of the
    upper cut as its imaginary part, so that one load and one addition serve both.
    """
    n_persons, n_items = slots.shape
    sums = np.zeros((len(table), n_persons), np.float32)
    for item in range(n_items):
        for person in range(n_persons):
            answers = slots[person]
            own = answers[item]
            row, other = table[own], 0
            # Four sums at once keep additions from waiting on each other.
            a = b = c = d = np.complex64(0)
            while other + 3 < n_items:
                a += row[answers[other]]
                b += row[answers[other + 1]]
                c += row[answers[other + 2]]
                d += row[answers[other + 3]]
                other += 4
            for last in range(other, n_items):
                a += row[answers[last]]
            a += b + c + d
            sums[own, person] += a.real
            # The last slot stands for a missing answer, and its scores are 0.
            sums[min(own + 1, len(table) - 1), person] += a.imag
    return sums
