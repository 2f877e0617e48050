"""The nodes on which theta is integrated out, in scoring and in marginal maximum likelihood."""

import numpy as np

from irtstudy.models.irt import IrtModel
from irtstudy.models.items.family import FARTHEST_THETA

FINEST_STEP = 0.01
_TRIAL_LIMITS = np.array([0, 2, 3, 4, 5, 6, 7, 8, 10, 13, 17, 22, FARTHEST_THETA], np.float32)
_BOTH_SIDES = np.stack([-_TRIAL_LIMITS, _TRIAL_LIMITS])


class Grid:
    """For tamed `values` shaped (names, sets, items). One grid serves every set.

    Its nodes are close enough for the narrowest posterior, and wide enough for the outermost.
    The rule's error is about exp(-2 pi^2 sd^2 / step^2), and 1 / sd^2 is at most the population's
    precision and the items' peaks of information together. Those are summed over all items, or over
    each column of the items x booklets mask `booklets`.
    """

    def __init__(self, model: IrtModel, values: np.ndarray, booklets: np.ndarray | None = None):
        peaks = np.fmax(model.peak_information(values), 0)
        sums = peaks.sum(axis=1) if booklets is None else peaks @ booklets
        self._step = max(1.25 / np.sqrt(model.population.sd**-2 + sums.max()), FINEST_STEP)
        self._limits = _limits(model, values)

    def nodes(self, refinement: float = 1) -> np.ndarray:
        step = self._step / refinement
        below, above = (np.ceil(limit / step) for limit in self._limits)
        return step * np.arange(-below, above + 1)


def _limits(model: IrtModel, values: np.ndarray) -> list[float]:
    """How far from 0 the posterior of the most extreme pattern on each side has fallen to e^-12."""
    log_p = model.log_probabilities(values, _BOTH_SIDES[:, :, None, None])
    # An item's most extreme answer is the one that gains the most on the way out.
    gains = log_p[:, :, -1] - log_p[:, :, 0]
    extreme, most = log_p[0], gains[0]
    for other, gain in zip(log_p[1:], gains[1:], strict=True):
        extreme, most = np.where((gain > most)[:, None], other, extreme), np.maximum(gain, most)
    height = np.fmin(extreme, 0).sum(axis=3) + model.population.log_density(_BOTH_SIDES)[:, :, None]
    is_inside = (height > height.max(axis=1, keepdims=True) - 12).any(axis=2)
    beyond = (min(np.flatnonzero(side)[-1] + 1, len(side) - 1) for side in is_inside)
    return [max(5.0, float(_TRIAL_LIMITS[place])) for place in beyond]
