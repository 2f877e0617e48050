"""The peak under other ties, found from a known one without new informations."""

from typing import NamedTuple

import numpy as np

from irtstudy.estimators.marginal.climb import MOST_CYCLES, definite, maximise
from irtstudy.estimators.marginal.surface import Surface
from irtstudy.numerics.positive_definite import inverse

# The last step is taken on trust where it promises less than this.
_SMALL_GAIN = 0.003
_MOST_STEPS, _LONGEST_STEP = 7, 2


class Known(NamedTuple):
    """A peak, by the rows of its table."""

    rows: np.ndarray
    gradient: np.ndarray
    information: np.ndarray
    nodes: np.ndarray


class Nearby(NamedTuple):
    free: np.ndarray
    # Without the prior. NaN if the climb did not end.
    log_likelihood: float
    covariance: np.ndarray | None


def nearby_peak(surface: Surface, known: Known) -> Nearby:
    """By the quasi-Newton method of BFGS, which starts from the known information."""
    table, prior = surface.table, surface.prior
    start = table.nearest(known.rows)
    covariance = inverse(definite(surface.precision(known.information)))
    if covariance is None:
        return _climbed(surface, start)
    gradient = table.pull_back(
        known.gradient - known.information @ (table.expand(start) - known.rows)
    )
    gradient -= prior.precision * (start - prior.mean)
    free, step, guess, height = start, covariance @ gradient, covariance, -np.inf
    for number in range(_MOST_STEPS):
        is_far = np.abs(step).max() > _LONGEST_STEP or (np.abs(free + step) > surface.bounds).any()
        if is_far or not surface.allows(free + step):
            break
        at = surface.evaluate(known.nodes, free := free + step)
        if not at.log_likelihood > height:
            break
        change, gradient, height = gradient - at.gradient, at.gradient, at.log_likelihood
        if number and (bend := step @ change) > 0:
            carried = guess @ change
            half = np.outer(step, (1 + change @ carried / bend) / 2 * step - carried) / bend
            guess = guess + half + half.T
        step = guess @ gradient
        if (gain := step @ gradient / 2) < _SMALL_GAIN:
            return Nearby(free + step, height + gain - prior.log_density(free + step), covariance)
    return _climbed(surface, start)


def _climbed(surface: Surface, start: np.ndarray) -> Nearby:
    peak = maximise(surface, start)
    height = peak.at.log_likelihood - surface.prior.log_density(peak.free)
    return Nearby(peak.free, height if peak.cycles < MOST_CYCLES else np.nan, peak.covariance())
