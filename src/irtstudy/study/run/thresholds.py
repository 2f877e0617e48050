"""Matching estimated thresholds to the true ones, where a category went unused.

A method gives a threshold between each two used categories of an item. The truth has one at every
boundary, item after item, and does not say where an item ends or which code is its lowest. Both
follow from the answers: an item's true thresholds rise, and must leave room for its codes.
"""

from collections.abc import Iterator
from dataclasses import astuple, replace

import numpy as np

from irtstudy.estimators.result import Estimate, Fit
from irtstudy.study.dataset import DataSet

# An item's used codes in rising order, and how many persons chose each.
_Margin = tuple[np.ndarray, np.ndarray]
# The margins' log likelihood, and for each true threshold which estimate is its own (-1: none).
_Match = tuple[float, list[int]]


def with_matched_thresholds(fit: Fit, data: DataSet) -> Fit:
    """Lay `threshold` out as its truth is, with NaN beyond an item's used categories.

    The two thresholds around an unused middle category share one estimate, which is the maximum
    likelihood estimate of both.
    """
    truth, estimate = data.truth.get("threshold"), fit.estimates.get("threshold")
    if truth is None or estimate is None or len(estimate.value) >= len(truth):
        return fit
    margins = [np.unique(item[~np.isnan(item)], return_counts=True) for item in data.responses.T]
    if len(estimate.value) != sum(len(codes) - 1 for codes, _ in margins):
        return fit
    used = np.unique(np.concatenate([codes for codes, _ in margins]))
    scales = [used, *(np.arange(lowest, used[-1] + 1) for lowest in (0, 1))]
    matches = [match for scale in scales if (match := _best_match(margins, truth, [scale]))]
    if mixed := _best_match(margins, truth, scales):
        # Items start at different codes only if that fits better than chance would make it.
        matches.append((mixed[0] - len(margins) * np.log(len(scales)) - 5, mixed[1]))
    if not matches:
        return fit
    places = np.array(max(matches)[1])

    def spread(values: np.ndarray) -> np.ndarray:
        return np.where(places < 0, np.nan, values[..., places])

    return replace(
        fit,
        estimates=fit.estimates | {"threshold": Estimate(*map(spread, astuple(estimate)))},
        draws={name: spread(x) if name == "threshold" else x for name, x in fit.draws.items()},
    )


def _best_match(
    margins: list[_Margin], truth: np.ndarray, scales: list[np.ndarray]
) -> _Match | None:
    """Share out the truth among the items. If several ways fit, the likeliest is taken."""
    by_end: dict[int, _Match] = {0: (0.0, [])}
    n_earlier = 0
    for codes, counts in margins:
        by_start, by_end = by_end, {}
        for ranks in (np.searchsorted(s, codes) for s in scales if set(codes) <= set(s)):
            for start, (total, places) in by_start.items():
                for fit, own in _item_matches(ranks, counts, truth[start:], n_earlier):
                    end, match = start + len(own), (total + fit, places + own)
                    by_end[end] = max(match, by_end.get(end, match))
        n_earlier += len(codes) - 1
    return by_end.get(len(truth))


def _item_matches(
    ranks: np.ndarray, counts: np.ndarray, truth: np.ndarray, n_earlier: int
) -> Iterator[_Match]:
    """One for each number of `truth`'s first thresholds that could be this item's."""
    from scipy.special import ndtr

    n_rising = min(int(np.append(np.diff(truth) < 0, True).argmax()) + 1, len(truth))
    for n_thresholds in range(max(ranks.max(initial=0), 1), n_rising + 1):
        shares = np.diff(ndtr(truth[:n_thresholds]), prepend=0, append=1)
        n_below = np.searchsorted(ranks, np.arange(n_thresholds), side="right")
        places = np.where((n_below > 0) & (n_below < len(ranks)), n_earlier + n_below - 1, -1)
        yield float(counts @ np.log(shares[ranks] + 1e-300)), places.tolist()
