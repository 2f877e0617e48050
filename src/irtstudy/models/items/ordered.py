"""Items of more than two ordered categories, each with a beta between every two of them."""

from dataclasses import dataclass

import numpy as np

from irtstudy.models.items.logistic import Logistic, aligned, log_logistics, logistic


@dataclass(frozen=True)
class Ordered(Logistic):
    n_categories: int

    def __post_init__(self) -> None:
        numbers = range(1, self.n_categories)
        object.__setattr__(self, "names", ("alpha", *(f"beta_{n}" for n in numbers)))
        object.__setattr__(self, "intercepts", tuple(f"intercept_{n}" for n in numbers))

    def reported(self, values: np.ndarray) -> dict[str, np.ndarray]:
        return {"alpha": values[0], "beta": values[1:].mean(axis=0)} | super().reported(values)

    def _logits(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        values = aligned(values, theta)
        return values[0] * (theta - values[1:])


def spread_out(beta: np.ndarray, spacings: np.ndarray) -> np.ndarray:
    """The betas with this mean, and these distances between neighbours along the first axis."""
    offsets = np.concatenate([np.zeros_like(spacings[:1]), spacings.cumsum(axis=0)])
    return beta + offsets - offsets.mean(axis=0)


class Graded(Ordered):
    """Samejima's item: P(answer >= c) = logistic(alpha (theta - beta_c))."""

    formula = "logit P(category c or higher) = alpha * (theta - beta_c); beta is their mean"

    def log_probabilities(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """logistic(x) - logistic(y) = logistic(x) logistic(-y) (1 - e^(y - x)) keeps its digits."""
        below, above = log_logistics(self._logits(values, theta))
        values = aligned(values, theta)
        gaps = np.maximum(values[0] * np.diff(values[1:], axis=0), 1e-30)
        inner = above[:-1] + below[1:] + np.log(-np.expm1(-gaps))
        return np.concatenate([below[:1], inner, above[-1:]])

    def start(self, slope: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        return np.array([slope, *intercepts])

    def allows(self, working: np.ndarray) -> bool:
        return bool((working[2:] <= working[1:-1]).all())

    def at_least(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        return logistic(self._logits(values, theta))

    def peak_information(self, values: np.ndarray) -> np.ndarray:
        """A narrow category bounds theta from both sides."""
        return values[0] ** 2 / 2

    def tamed(self, values: np.ndarray) -> np.ndarray:
        """A draw from a normal approximation can have thresholds out of order."""
        values = super().tamed(values)
        sign = np.sign(values[0])
        values[1:] = sign * np.sort(sign * values[1:], axis=0)
        return values

    def scores(self, working: np.ndarray, theta: np.ndarray) -> np.ndarray:
        working, steps = aligned(working, theta), np.arange(self.n_categories - 1)
        reached = logistic(working[0] * theta + working[1:])
        by_gap = 1 / np.expm1(-np.diff(working[1:], axis=0).clip(-500, -1e-30))
        result = np.zeros((self.n_categories, self.n_categories, *reached.shape[1:]))
        result[steps + 1, steps + 1], result[steps + 1, steps] = 1 - reached, -reached
        result[0] = theta * result.sum(axis=0)
        result[steps[1:], steps[1:]] += by_gap
        result[steps[1:] + 1, steps[1:]] -= by_gap
        return result


class PartialCredit(Ordered):
    """Muraki's item: log P(c) - log P(c - 1) = alpha (theta - beta_c)."""

    formula = "log(P(c) / P(c - 1)) = alpha * (theta - beta_c); beta is their mean"

    def log_probabilities(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        return _log_shares(self._logits(values, theta))

    def start(self, slope: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        """The steps that give the same shares at theta = 0, and about the same information."""
        shares = -np.diff(logistic(intercepts), axis=0, prepend=1, append=0).clip(max=-1e-4)
        codes = np.arange(self.n_categories)
        variance = codes**2 @ shares - (codes @ shares) ** 2
        rise = (logistic(intercepts) * logistic(-intercepts)).sum(axis=0)
        return np.array([slope * rise / variance, *np.diff(np.log(shares), axis=0)])

    def peak_information(self, values: np.ndarray) -> np.ndarray:
        """Alpha squared times the score's variance, which is greatest at or between the steps."""
        places = np.concatenate([values[1:], values[1:].mean(axis=0, keepdims=True)])
        shares = np.exp(self.log_probabilities(values, places))
        mean, square = np.tensordot(np.arange(self.n_categories) ** np.array([[1], [2]]), shares, 1)
        return values[0] ** 2 * (square - mean**2).max(axis=0)

    def weights(self, values: np.ndarray) -> np.ndarray:
        return np.multiply.outer(np.arange(1, self.n_categories, dtype=values.dtype), values[0])

    def scores(self, working: np.ndarray, theta: np.ndarray) -> np.ndarray:
        working = aligned(working, theta)
        shares = np.exp(_log_shares(working[0] * theta + working[1:]))
        reached = shares[:0:-1].cumsum(axis=0)[::-1, None]
        has_reached = np.triu(np.ones((self.n_categories - 1, self.n_categories)), 1)
        by_step = has_reached.reshape(*has_reached.shape, *[1] * (shares.ndim - 1)) - reached
        return np.concatenate([theta * by_step.sum(axis=0, keepdims=True), by_step])


def _log_shares(step_logits: np.ndarray) -> np.ndarray:
    result = np.zeros((len(step_logits) + 1, *step_logits.shape[1:]), step_logits.dtype)
    for code, logit in enumerate(step_logits):
        result[code + 1] = result[code] + logit
    result -= result.max(axis=0)
    result -= np.log(np.exp(np.maximum(result, -70)).sum(axis=0))
    return result
