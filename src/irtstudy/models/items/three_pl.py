"""The three-parameter item: P(right) = guessing + (1 - guessing) logistic(alpha (theta - beta))."""

from dataclasses import dataclass

import numpy as np

from irtstudy.models.items.logistic import Logistic, log_logistics, logistic

# Of logit guessing: about one in five, and seldom outside 0.08 to 0.4.
GUESSING_PRIOR = (-1.4, 0.5)
_LEAST = 1e-7


@dataclass(frozen=True)
class ThreePL(Logistic):
    """Guessing is estimated as a logit."""

    formula = "P(right) = guessing + (1 - guessing) * logistic(alpha * (theta - beta))"
    names = ("alpha", "beta", "guessing")
    n_categories = 2

    def priors(self, guessing: tuple[float, float]) -> list[tuple[str, float, float]]:
        return [("guessing", *guessing)]

    def log_probabilities(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        alpha, beta, guessing = values
        result = log_logistics(alpha * (theta - beta))
        result += np.log1p(-np.minimum(guessing, 1 - _LEAST))
        result[1] = np.log(np.maximum(guessing, 1e-30) + np.exp(np.maximum(result[1], -70)))
        return result

    def start(self, slope: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        """Guessing flattens a curve and lifts it, the more so the harder the item."""
        right = logistic(intercepts[0])
        guessing = np.minimum(logistic(np.array(GUESSING_PRIOR[0])), 0.7 * right)
        known = (right - guessing) / (1 - guessing)
        steeper = np.minimum(right / (right - guessing), 2)
        return np.array([slope * steeper, _logit(known), _logit(guessing)])

    def to_working(self, values: np.ndarray) -> np.ndarray:
        working = super().to_working(values)
        working[2] = _logit(values[2])
        return working

    def from_working(self, working: np.ndarray) -> np.ndarray:
        values = super().from_working(working)
        values[2] = logistic(working[2])
        return values

    def at_least(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        alpha, beta, guessing = values
        return (guessing + (1 - guessing) * logistic(alpha * (theta - beta)))[None]

    def peak_information(self, values: np.ndarray) -> np.ndarray:
        """A wrong answer tells as much as under the 2PL."""
        return values[0] ** 2 / 4

    def scores(self, working: np.ndarray, theta: np.ndarray) -> np.ndarray:
        known, guessing = logistic(working[0] * theta + working[1]), logistic(working[2])
        odds_wrong = (1 - guessing) * (1 - known) / (guessing + (1 - guessing) * known + 1e-300)
        by_logit = np.array([-known, odds_wrong * known])
        by_guessing = guessing * np.array([-np.ones_like(known), odds_wrong])
        return np.array([by_logit * theta, by_logit, by_guessing])


def _logit(chance: np.ndarray) -> np.ndarray:
    chance = chance.clip(_LEAST, 1 - _LEAST)
    return np.log(chance / (1 - chance))


THREE_PL = ThreePL()
