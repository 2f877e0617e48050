"""Strata of persons who are matched on their score over the anchors and the studied item."""

from functools import cached_property

import numpy as np
from scipy.special import expit

# With fewer takers, strata of a booklet's own would be too thin.
_LEAST_PER_BOOKLET = 50
# Abilities, with a power of 2 of steps between them for a search by halves.
_NODES = np.linspace(-8, 8, 33)


class Matching:
    """Persons who answered the same items are matched on their sum, booklet by booklet.

    Where that would leave many without a match, each sum is first equated to the score that it
    implies on all the matching items. The Rasch model does that, since under it a sum holds all
    that the answers say of ability, which is what matching on a sum assumes in any case.
    """

    def __init__(self, responses: np.ndarray, top: np.ndarray, group: np.ndarray) -> None:
        """`top` is each item's highest score."""
        self.is_answered = ~np.isnan(responses)
        self.scores, self.top = np.nan_to_num(responses).astype(int), top
        self.booklets = _shared_booklets(self.is_answered, group)

    def strata(self, is_anchor: np.ndarray) -> np.ndarray:
        """Persons x items. It is -1 for one who answered not the item, or no other anchor."""
        sums = _with_item(self.scores, is_anchor)
        if self.booklets is None:
            strata = self._equated(sums, is_anchor)
        else:
            strata = self.booklets * (sums.max() + 1) + sums
        return np.where(
            self.is_answered & (_with_item(self.is_answered, is_anchor) > 1), strata, -1
        )

    def _equated(self, sums: np.ndarray, is_anchor: np.ndarray) -> np.ndarray:
        """Each sum plus the score that is expected on the anchors left blank, as a whole number.

        Given a sum r, the odds of winning a point are nearly those at the ability where all the
        other points have an expected sum of r - 1/2. So that is the ability taken.
        """
        possible = _with_item(self.is_answered * self.top, is_anchor)
        filled = sums + self._expected_on_blanks(sums - 0.5, is_anchor)
        # Short tests from a large bank would be spread over too many strata.
        whole = _with_item(self.top[None], is_anchor)
        points = np.minimum(whole, 2 * possible.max(axis=0))
        between = np.rint(filled * points / whole).clip(1, points - 1).astype(int)
        # The lowest and highest sums fix the item's answer, so they share a stratum with no other.
        return np.select([sums == 0, sums == possible], [0, points], between)

    def _expected_on_blanks(self, rest: np.ndarray, is_anchor: np.ndarray) -> np.ndarray:
        """At the ability where a sum, without one point of its item, is expected to be `rest`."""
        anchors = self._chances * (self.top * is_anchor)[:, None]
        answered, blank = self.is_answered @ anchors, ~self.is_answered @ anchors
        own = self._chances * (self.top * ~is_anchor - 1)[:, None]
        persons, items = (np.arange(n) * len(_NODES) for n in rest.shape)
        persons = persons[:, None]

        def expected(node: np.ndarray) -> np.ndarray:
            return answered.take(persons + node) + own.take(items + node)

        node, step = np.zeros(rest.shape, int), len(_NODES) - 1
        while step := step // 2:
            node += step * (expected(node + step) < rest)
        below = expected(node)
        weight = ((rest - below) / np.maximum(expected(node + 1) - below, 1e-12)).clip(0, 1)
        return (1 - weight) * blank.take(persons + node) + weight * blank.take(persons + node + 1)

    @cached_property
    def _chances(self) -> np.ndarray:
        """Items x nodes: the chance of each of an item's points, taken as Rasch trials.

        Among those who answered both, the points won on i times those lost on j, over the reverse,
        estimate exp(b_j - b_i) whatever the abilities. Weighted least squares joins the pairs.
        """
        lost = (self.top - self.scores) * self.is_answered
        wins = self.scores.T.astype(float) @ lost.astype(float)
        weights = wins * wins.T / np.maximum(wins + wins.T, 1) + 0.25 * (wins + wins.T > 0)
        gaps = np.log((wins.T + 0.5) / (wins + 0.5))
        # The ridge centres each set of linked items on 0.
        laplacian = np.diag(weights.sum(axis=1) + 1e-3) - weights
        difficulty = np.linalg.solve(laplacian, (weights * gaps).sum(axis=1))
        return expit(_NODES - difficulty[:, None])


def _with_item(values: np.ndarray, is_anchor: np.ndarray) -> np.ndarray:
    """Persons x items: the sum over the anchors and that item."""
    return values[:, is_anchor].sum(axis=1, keepdims=True) + values * ~is_anchor


def _shared_booklets(is_answered: np.ndarray, group: np.ndarray) -> np.ndarray | None:
    """Persons x items: the person's booklet, numbered among those that hold the item.

    None unless the booklets are few, and each group has at least half its due share of each.
    """
    packed = np.ascontiguousarray(np.packbits(is_answered, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, booklet = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) > max(len(group) / _LEAST_PER_BOOKLET, 1):
        return None
    takers = np.zeros((len(first), group.max() + 1))
    np.add.at(takers, (booklet, group), 1)
    if (2 * takers * len(group) < np.outer(takers.sum(axis=1), takers.sum(axis=0))).any():
        return None
    return is_answered[first].cumsum(axis=0)[booklet] - 1
