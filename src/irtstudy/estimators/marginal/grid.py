"""The nodes on which theta is integrated out, in scoring and in marginal maximum likelihood."""

import numpy as np

from irtstudy.models.irt import IrtModel
from irtstudy.models.items.family import FARTHEST_THETA
from irtstudy.models.population import STANDARD, Normal

FINEST_STEP = 0.01
# In SDs of the population. No grid ends before the one of 5.
_TRIAL_LIMITS = np.array([0, 2, 3, 4, 5, 6, 7, 8, 10, 13, 17, 22, FARTHEST_THETA], np.float32)
_NEAREST_LIMIT = 4
_BOTH_SIDES = np.stack([-_TRIAL_LIMITS, _TRIAL_LIMITS])


class Grid:
    """For tamed `values` shaped (names, sets, items). One grid serves every set.

    Its nodes are close enough for the narrowest posterior, and wide enough for the outermost.
    The rule's error is about exp(-2 pi^2 sd^2 / step^2), and 1 / sd^2 is at most the population's
    precision and the items' peaks of information together. Those are summed over all items, or over
    each column of the items x booklets mask `booklets`.
    """

    def __init__(
        self,
        model: IrtModel,
        values: np.ndarray,
        booklets: np.ndarray | None = None,
        prior: Normal = STANDARD,
    ) -> None:
        peaks = np.fmax(model.peak_information(values), 0)
        sums = peaks.sum(axis=1) if booklets is None else peaks @ booklets
        self._step = max(1.25 / np.sqrt(float(np.min(prior.sd)) ** -2 + sums.max()), FINEST_STEP)
        self._ends = _ends(model, values, prior)
        # Of the steepest item, as a share of all.
        self.edge = peaks.max() / (1 + peaks.sum(axis=1).max())

    def nodes(self, refinement: float = 1) -> np.ndarray:
        step = self._step / refinement
        return step * np.arange(np.floor(self._ends[0] / step), np.ceil(self._ends[1] / step) + 1)


def _ends(model: IrtModel, values: np.ndarray, prior: Normal) -> np.ndarray:
    """Where the posterior of the most extreme pattern on each side has fallen to e^-12."""
    means = np.array([[np.min(prior.mean)], [np.max(prior.mean)]], np.float32)
    places = (means + float(np.max(prior.sd)) * _BOTH_SIDES).clip(-FARTHEST_THETA, FARTHEST_THETA)
    log_p = model.log_probabilities(values, places[:, :, None, None])
    # An item's most extreme answer is the one that gains the most on the way out.
    gains = log_p[:, :, -1] - log_p[:, :, 0]
    extreme, most = log_p[0], gains[0]
    for other, gain in zip(log_p[1:], gains[1:], strict=True):
        extreme, most = np.where((gain > most)[:, None], other, extreme), np.maximum(gain, most)
    height = np.fmin(extreme, 0).sum(axis=3) + STANDARD.log_density(_BOTH_SIDES)[:, :, None]
    is_inside = (height > height.max(axis=1, keepdims=True) - 12).any(axis=2)
    beyond = [np.flatnonzero(side)[-1] + 1 for side in is_inside]
    return places[[0, 1], np.clip(beyond, _NEAREST_LIMIT, len(_TRIAL_LIMITS) - 1)].astype(float)
