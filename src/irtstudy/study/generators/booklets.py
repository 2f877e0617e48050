"""Linked booklets, handed out at random."""

import numpy as np

from irtstudy.errors import InputError


def is_asked(rng: np.random.Generator, n_persons: int, n_items: int, booklets: int) -> np.ndarray:
    """Persons x items. The items are dealt into blocks, and booklet b holds blocks b and b + 1.

    The last booklet wraps round to the first block. Two booklets would then be the same, so they
    share the second of three blocks.
    """
    n_blocks = max(booklets, 3)
    for count, least, what in ((n_items, n_blocks, "items"), (n_persons, booklets, "persons")):
        if count < least:
            raise InputError(f"{booklets} booklets need at least {least} {what}, not {count}.")
    booklet = rng.permutation(n_persons) % booklets
    return (np.arange(n_items) - booklet[:, None]) % n_blocks < 2
