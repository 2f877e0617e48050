"""Which items are linked by a chain of persons who answered two of them."""

import numpy as np


def n_together(answered: np.ndarray) -> np.ndarray:
    """Items x items: how many answered both, from a persons x items mask."""
    n_persons, n_items = answered.shape
    if answered.all():
        return np.full((n_items, n_items), float(n_persons))
    ones = answered.astype(float)
    return ones.T @ ones


def linked_sets(together: np.ndarray) -> np.ndarray:
    """The number of each item's set, from items x items that are not 0 where a pair has answers."""
    if together[:1, 1:].all():  # the usual case needs no slow import
        return np.zeros(len(together), int)
    from scipy.sparse.csgraph import connected_components

    return connected_components(together != 0, directed=False)[1]
