"""From the codes in a file to each item's categories, which count from 0."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from irtstudy.estimators.item_choice import asked_and_deviations
from irtstudy.numerics.starts import principal_axis

# Where this many chose an item's highest answer and nobody a higher, it is the item's top.
_SURELY_THE_TOP = 20
# The chance that any item is turned round, if none had anything to do with the others.
_FALSE_TURNS = 0.025


class Scale(NamedTuple):
    """One item's."""

    # The code of each category in turn. They fall if the item is turned round.
    codes: tuple[int, ...]
    # The lowest and highest code that the item can have.
    ends: tuple[int, int]

    @classmethod
    def of(cls, codes: range) -> Self:
        return cls(tuple(codes), (codes[0], codes[-1]))

    def within(self, other: Self) -> Self:
        """With the other's ends, if they enclose its own. A new code counts as the nearest."""
        encloses = other.ends[0] <= self.ends[0] and self.ends[1] <= other.ends[1]
        return self._replace(ends=other.ends) if encloses and self != RIGHT_OR_WRONG else self

    @property
    def is_turned(self) -> bool:
        return self.codes[0] > self.codes[-1]


RIGHT_OR_WRONG = Scale((0, 1), (0, 1))


def find_scales(
    answers: np.ndarray, declared: range | None, fewest_used: float = np.inf
) -> list[Scale]:
    """Items share the codes that `declared` gives, or else as many of them as the answers suggest.

    Where an item has `fewest_used` different answers or more, those alone are its categories.
    """
    margins = [
        np.unique(item[~np.isnan(item)].astype(int), return_counts=True) for item in answers.T
    ]
    longer = [used for used, _ in margins if not set(used) <= {0, 1}] or [np.arange(2)]
    lowest, highest = min(used[0] for used in longer), max(used[-1] for used in longer)
    is_shared = 2 * sum(used[-1] == highest for used in longer) > len(longer)
    scales = []
    for used, counts in margins:
        if declared and not (used[0] == 0 and used[-1] <= 1):
            low, high = declared[0], declared[-1]
        elif set(used) <= {0, 1} and (0 in used or lowest == 0) and lowest >= 0:
            low, high = 0, 1
        else:
            low, high = lowest, highest if is_shared and counts[-1] < _SURELY_THE_TOP else used[-1]
        is_inside = low <= used[0] and used[-1] <= high
        codes = (
            used.tolist()
            if is_inside and len(used) >= fewest_used
            else range(low, max(high, low + 1) + 1)
        )
        scales.append(Scale(tuple(codes), (int(low), max(int(high), codes[-1]))))
    return scales


def as_categories(answers: np.ndarray, scales: Sequence[Scale]) -> np.ndarray:
    """A code between or beside an item's categories counts as the nearest, the lower if two are."""
    if all(scale == RIGHT_OR_WRONG for scale in scales):
        return answers
    result = np.empty_like(answers)
    for item, (codes, (low, high)) in enumerate(scales):
        nearest = np.abs(np.arange(low, high + 1)[:, None] - codes).argmin(axis=1)
        places = np.fmin(answers[:, item] - low, len(nearest)).astype(np.intp)
        result[:, item] = np.append(nearest, np.nan)[places]
    return result


def points(answers: np.ndarray, scales: Sequence[Scale]) -> np.ndarray:
    """Each person's sum of the answers, counted from the end of each item that is its lowest."""
    if all(scale == RIGHT_OR_WRONG for scale in scales):
        return (answers == 1).sum(axis=1, dtype=np.int32)
    zeros = np.array([scale.ends[scale.is_turned] for scale in scales], answers.dtype)
    return np.nansum(np.abs(answers - zeros), axis=1).astype(np.int32)


def with_turns(
    categories: np.ndarray, scales: Sequence[Scale], is_settled: np.ndarray
) -> list[Scale]:
    """Turn round each item of more than two categories that clearly runs against the others.

    The scale points the way of most items or, where they are evenly split, of the first. Items
    whose direction is settled stay as they are, and the scale points their way.
    """
    asked, deviations = asked_and_deviations(categories)
    standard = deviations / np.sqrt(((deviations**2).sum(axis=0) / asked.sum(axis=0)).clip(1e-9))
    together = asked.T @ asked
    correlations = standard.T @ standard / np.maximum(together, 1)
    np.fill_diagonal(correlations, 0)
    loadings = principal_axis(correlations, 1)
    # Each answer times the person's weighted sum of the other answers.
    products = standard * ((standard @ loadings)[:, None] - standard * loadings)
    z = products.sum(axis=0) / np.sqrt((products**2).sum(axis=0).clip(1e-9))
    votes = np.sign(z) * (np.abs(z) > -NormalDist().inv_cdf(_FALSE_TURNS / len(scales)))
    if not votes.any():
        return list(scales)
    direction = (
        np.sign(z[is_settled].sum()) or np.sign(votes.sum()) or votes[np.flatnonzero(votes)[0]]
    )
    return [
        scale._replace(codes=scale.codes[::-1])
        if vote == -direction and len(scale.codes) > 2
        else scale
        for scale, vote in zip(scales, votes * ~is_settled, strict=True)
    ]
