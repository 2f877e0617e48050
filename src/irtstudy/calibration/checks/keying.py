"""Whether each item's right answer is the one that the stronger examinees give.

A Bayesian slope cannot be negative, so this compares those who gave each answer by their score
on the other items. That score comes from the model, and so allows for which items they were asked.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from irtstudy.estimators.marginal.posterior import rest_scores
from irtstudy.models.irt import IrtModel

# An item below the first slope is no use, and one above the second is.
_USELESS_SLOPE, _USEFUL_SLOPE = 0.25, 0.5
_STEEPEST = 5.0
_FALSE_ALARMS = 0.05  # for all items and options together
_quantile = NormalDist().inv_cdf


class Keying(NamedTuple):
    is_miskeyed: np.ndarray
    is_weak: np.ndarray


class _Group(NamedTuple):
    """Of each item, the persons who gave some answer: their number, and the sum of their scores."""

    size: np.ndarray
    total: np.ndarray


def check_keying(options: np.ndarray, model: IrtModel, values: np.ndarray) -> Keying:
    """`options` has 1 for a right answer, NaN for none, and for a wrong one 0 or less.

    An item of more categories has their numbers. Those above its mean count as right.
    """
    answered = ~np.isnan(options)
    rest = rest_scores(np.maximum(options, 0), model, _moderated(model, values))
    counts = answered.sum(axis=0)
    if (is_ordered := model.n_categories > 2).any():
        options = np.where(is_ordered & answered, options > np.nanmean(options, axis=0), options)
    rest = (rest - np.sum(rest, axis=0, where=answered, dtype=float) / counts) * answered
    variance = np.sum(rest**2, axis=0) / np.maximum(counts - 1, 1)
    variance[variance < 1e-6] = np.nan

    def groups(*masks: np.ndarray) -> _Group:
        sums = [(mask.sum(axis=0), (rest * mask).sum(axis=0)) for mask in masks]
        return _Group(*np.stack(sums, axis=1))

    def slope(first: _Group, second: _Group) -> tuple[np.ndarray, np.ndarray]:
        """Of giving the first answer and not the second, with its standard error."""
        with np.errstate(divide="ignore", invalid="ignore"):
            gap = first.total / first.size - second.total / second.size
            return gap / variance, np.sqrt((1 / first.size + 1 / second.size) / variance)

    # The key's rivals are all wrong answers together, and then each wrong option.
    key = groups(options == 1)
    rivals = groups(options <= 0, *(options == code for code in np.unique(options[options < 0])))
    against, error = slope(key, rivals)
    n_tests = max(np.isfinite(error).sum(), 1)
    # Few choose a wrong key, so it is seldom clearly worse. But the right option rises with
    # ability, is chosen more often, and leaves the key no advantage.
    is_outdone = (
        _is_negative(*slope(_Group(counts - rivals.size, -rivals.total), rivals), n_tests)
        & (rivals.size > key.size)
        & (against < np.minimum(0, _USELESS_SLOPE + _quantile(0.05) * error))
    )
    is_weak = against < np.minimum(_USELESS_SLOPE, _USEFUL_SLOPE + _quantile(0.05) * error)
    return Keying((_is_negative(against, error, n_tests) | is_outdone).any(axis=0), is_weak[0])


def _moderated(model: IrtModel, values: np.ndarray) -> np.ndarray:
    """A slope that is negative or huge by chance would make the other items agree with it."""
    working = model.to_working(values).copy()
    working[0] = working[0].clip(_USELESS_SLOPE)
    moderate = model.from_working(working)
    moderate[0] = moderate[0].clip(max=_STEEPEST)
    return moderate


def _is_negative(slope: np.ndarray, error: np.ndarray, n_tests: int) -> np.ndarray:
    """Sound items lie well above 0, so the allowance for many tests starts from a useless slope."""
    among_all = _USELESS_SLOPE + _quantile(_FALSE_ALARMS / n_tests) * error
    return slope < np.minimum(_quantile(0.01) * error, among_all)
