"""The two-parameter logistic item: P(right) = logistic(alpha (theta - beta)).

It is estimated as a slope and an intercept, since beta is far from normal where alpha nears 0.
"""

from dataclasses import dataclass

import numpy as np

from irtstudy.models.items.family import FARTHEST_THETA, ItemFamily

# A steeper item is a step function to within 0.02 in theta, and would only cost grid points.
_STEEPEST = 50.0


@dataclass(frozen=True)
class TwoPL(ItemFamily):
    title = "two-parameter logistic"
    names = ("alpha", "beta")
    n_categories = 2
    location = "beta"
    intercepts = ("intercept",)

    def log_probabilities(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        alpha, beta = values
        logit = alpha * (theta - beta)
        # Several times faster than numpy's logaddexp.
        bend = np.log(1 + np.exp(-np.minimum(np.abs(logit), 30)))
        result = np.minimum([-logit, logit], 0)
        result -= bend
        return result

    def start(self, slope: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        return np.array([slope, intercepts[0]])

    def to_working(self, values: np.ndarray) -> np.ndarray:
        return _with_slope(values, -values[0] * values[1])

    def from_working(self, working: np.ndarray) -> np.ndarray:
        return _with_slope(working, -working[1] / working[0])

    def at_least(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        alpha, beta = values
        return (0.5 + 0.5 * np.tanh(0.5 * alpha * (theta - beta)))[None]  # cannot overflow

    def information(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        [chance] = self.at_least(values, theta)
        return values[0] ** 2 * chance * (1 - chance)

    def peak_information(self, values: np.ndarray) -> np.ndarray:
        return values[0] ** 2 / 4

    def weights(self, values: np.ndarray) -> np.ndarray:
        return values[:1]

    def tamed(self, values: np.ndarray) -> np.ndarray:
        alpha, beta = values
        usable = np.isfinite(alpha) & np.isfinite(beta) & (np.abs(alpha) > 1e-12)
        alpha = np.where(usable, alpha, 0).clip(-_STEEPEST, _STEEPEST)
        # Further out, an item's log likelihood is flat or straight over the whole of any grid.
        reach = FARTHEST_THETA + 20 / np.where(usable, np.abs(alpha), 1)
        return np.array([alpha, np.where(usable, beta, 0).clip(-reach, reach)], np.float32)


def _with_slope(values: np.ndarray, second: np.ndarray) -> np.ndarray:
    result = values.copy("K")
    result[1] = second
    return result


TWO_PL = TwoPL()
