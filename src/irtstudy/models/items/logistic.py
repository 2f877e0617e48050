"""What the families share whose logits are alpha (theta - beta), for one beta or several.

They are estimated as a slope and intercepts, since a beta is far from normal where alpha nears 0.
"""

import numpy as np

from irtstudy.models.items.family import FARTHEST_THETA, ItemFamily

# A steeper item is a step function to within 0.02 in theta, and would only cost grid points.
_STEEPEST = 50.0


class Logistic(ItemFamily):
    location = "beta"
    is_symmetric = True
    intercepts: tuple[str, ...] = ("intercept",)

    @property
    def _betas(self) -> slice:
        return slice(1, 1 + len(self.intercepts))

    def to_working(self, values: np.ndarray) -> np.ndarray:
        working = values.copy("K")
        working[self._betas] *= -values[0]
        return working

    def from_working(self, working: np.ndarray) -> np.ndarray:
        values = working.copy("K")
        values[self._betas] /= -working[0]
        return values

    def tamed(self, values: np.ndarray) -> np.ndarray:
        usable = np.isfinite(values).all(axis=0) & (np.abs(values[0]) > 1e-12)
        values = np.where(usable, values, 0)
        values[0] = values[0].clip(-_STEEPEST, _STEEPEST)
        # Further out, an item's log likelihood is flat or straight over the whole of any grid.
        reach = FARTHEST_THETA + 20 / np.where(usable, np.abs(values[0]), 1)
        values[self._betas] = values[self._betas].clip(-reach, reach)
        return values.astype(np.float32, order="C")


def logistic(logit: np.ndarray) -> np.ndarray:
    """In a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logit)


def log_logistics(logit: np.ndarray) -> np.ndarray:
    """Of minus the logit and of the logit, several times faster than by numpy's logaddexp."""
    bend = np.log(1 + np.exp(-np.minimum(np.abs(logit), 30)))
    result = np.minimum([-logit, logit], 0)
    result -= bend
    return result


def aligned(values: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """With axes added after the first, so that slices of several parameters broadcast too."""
    return np.expand_dims(values, tuple(range(1, np.ndim(theta) - values.ndim + 2)))
