"""Ordinal answers, reduced once to the two-way table of every pair of items."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from irtstudy.errors import InputError
from irtstudy.numerics.ordinal.pair_counts import add_counts, mark_seen, to_slots
from irtstudy.numerics.ordinal.polychoric import MOST_CATEGORIES
from irtstudy.numerics.starts import first_order_correlations

# An answer is kept in one signed byte, and this value stands for a missing one.
MISSING = 127
_VALUES = np.arange(-128, MISSING)
_PERSONS_AT_ONCE = 16384


def as_bytes(responses: np.ndarray) -> np.ndarray:
    """Items x persons bytes, from persons x items whole numbers with NaN for a missing answer."""
    return np.fmin(responses.T, MISSING).astype(np.int8, order="C")


def observed_categories(blocks: Iterable[np.ndarray]) -> list[np.ndarray]:
    """The values that occur in each item, in rising order."""
    seen = np.zeros((len(next(iter(blocks))), 256), bool)
    for block in blocks:
        mark_seen(block, seen)
    return [_VALUES[row] for row in seen[:, _VALUES]]


class PairTables:
    """All pair tables as one slots x slots matrix, `counts`.

    Item i owns the slots from starts[i] to starts[i + 1]: one for each observed category, then one
    for a missing answer. `blocks` are arrays made by `as_bytes`, and are read again for each pass.
    """

    def __init__(self, blocks: Iterable[np.ndarray], categories: list[np.ndarray] | None = None):
        self._blocks = blocks
        self.categories = categories or observed_categories(blocks)
        self.n_categories = np.array([len(values) for values in self.categories])
        if self.n_categories.max() > MOST_CATEGORIES:
            raise InputError(f"An ordinal item can have at most {MOST_CATEGORIES} categories.")
        self.n_items = len(self.categories)
        self.starts = np.concatenate([[0], np.cumsum(self.n_categories + 1)])
        self.item_of_slot = np.repeat(np.arange(self.n_items), self.n_categories + 1)
        self.is_answer = np.ones(self.starts[-1], bool)
        self.is_answer[self.starts[1:] - 1] = False
        # Cuts lie at the same places as slots: -inf, the item's thresholds, inf.
        self.is_threshold = self.is_answer.copy()
        self.is_threshold[self.starts[:-1]] = False
        self.is_first_threshold = ~np.roll(self.is_threshold, 1)[self.is_threshold]

        values = np.full(self.starts[-1], MISSING)
        values[self.is_answer] = np.concatenate(self.categories)
        self._slot_of_byte = np.zeros((self.n_items, 256), np.uint16)
        self._slot_of_byte[self.item_of_slot, values] = np.arange(len(values))
        self.counts = np.zeros((len(values), len(values)))
        for slots in self.slots(_PERSONS_AT_ONCE):
            add_counts(slots, self.counts)

        self.margins = self.counts.diagonal() * self.is_answer
        self.n_answers = np.add.reduceat(self.margins, self.starts[:-1])
        self.n_persons = int(self.counts.diagonal()[: self.starts[1]].sum())
        self.n_together = self.sum_by_pair(self.counts * np.outer(self.is_answer, self.is_answer))
        # A pair that nobody answered together, as in a booklet design, says nothing.
        self.pairs = np.ascontiguousarray(np.argwhere(np.triu(self.n_together, 1)))

    def slots(self, n_persons: int) -> Iterator[np.ndarray]:
        """Each answer's slot, as items x persons arrays of at most `n_persons`, in order."""
        for block in self._blocks:
            for start in range(0, block.shape[1], n_persons):
                yield to_slots(block, start, start + n_persons, self._slot_of_byte)

    def sum_by_item(self, table: np.ndarray) -> np.ndarray:
        """Sum the last axis over each item's slots."""
        return np.add.reduceat(table, self.starts[:-1], axis=-1)

    def sum_by_pair(self, table: np.ndarray) -> np.ndarray:
        return self.sum_by_item(self.sum_by_item(table).T).T

    def sum_by_cut(self, by_lower: np.ndarray, by_upper: np.ndarray) -> np.ndarray:
        """Cuts x items, from each cell's values for the lower and the upper cut of its row."""
        sums = self.sum_by_item(by_lower)
        sums[1:] += self.sum_by_item(by_upper)[:-1]
        return sums

    def at_pairs(self, matrix: np.ndarray) -> np.ndarray:
        return matrix[self.pairs[:, 0], self.pairs[:, 1]]

    def as_matrix(self, by_pair: np.ndarray) -> np.ndarray:
        """The symmetric items x items matrix of these values, with 0 elsewhere."""
        upper = np.zeros((self.n_items, self.n_items))
        upper[self.pairs[:, 0], self.pairs[:, 1]] = by_pair
        return upper + upper.T

    def cuts(self, thresholds: np.ndarray) -> np.ndarray:
        """Slots x 3: each cut, with the normal distribution function and density there."""
        cuts = np.empty((len(self.counts), 3))
        cuts[:, 0] = np.where(self.is_answer, -np.inf, np.inf)
        cuts[self.is_threshold, 0] = thresholds
        cuts[:, 1] = ndtr(cuts[:, 0])
        cuts[:, 2] = np.exp(-(cuts[:, 0] ** 2) / 2) / np.sqrt(2 * np.pi)
        return cuts

    @cached_property
    def thresholds(self) -> np.ndarray:
        """The thresholds that reproduce each item's own margin."""
        below = np.cumsum(self.margins) - self.margins
        below -= below[self.starts[self.item_of_slot]]
        return ndtri((below / self.n_answers[self.item_of_slot])[self.is_threshold])

    @cached_property
    def normal_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Each slot's mean underlying response, and by item the variance that these means keep."""
        _, below, density = self.cuts(self.thresholds).T
        share = np.where(self.is_answer, np.roll(below, -1) - below, 1)
        means = (density - np.roll(density, -1)) / share
        return means, self.sum_by_item(share * means**2)

    @cached_property
    def rough_correlations(self) -> np.ndarray:
        """Polychoric correlations to first order in rho, for starting values."""
        means, kept = self.normal_scores
        products = self.sum_by_pair(self.counts * np.outer(means, means))
        first_order = first_order_correlations(products, self.n_together, kept)
        return self.as_matrix(self.at_pairs(first_order))
