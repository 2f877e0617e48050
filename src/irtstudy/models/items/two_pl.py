"""The two-parameter logistic item: P(right) = logistic(alpha (theta - beta))."""

from dataclasses import dataclass

import numpy as np

from irtstudy.models.items.logistic import Logistic, log_logistics, logistic


@dataclass(frozen=True)
class TwoPL(Logistic):
    formula = "logit P(right) = alpha * (theta - beta) = alpha * theta + intercept"
    names = ("alpha", "beta")
    n_categories = 2

    def log_probabilities(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        alpha, beta = values
        return log_logistics(alpha * (theta - beta))

    def start(self, slope: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        return np.array([slope, intercepts[0]])

    def at_least(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        alpha, beta = values
        return logistic(alpha * (theta - beta))[None]

    def information(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        [chance] = self.at_least(values, theta)
        return values[0] ** 2 * chance * (1 - chance)

    def peak_information(self, values: np.ndarray) -> np.ndarray:
        return values[0] ** 2 / 4

    def weights(self, values: np.ndarray) -> np.ndarray:
        return values[:1]

    def scores(self, working: np.ndarray, theta: np.ndarray) -> np.ndarray:
        chance = logistic(working[0] * theta + working[1])
        residuals = np.array([-chance, 1 - chance])
        return np.array([residuals * theta, residuals])


TWO_PL = TwoPL()
