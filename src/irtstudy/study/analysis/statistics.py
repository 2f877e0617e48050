"""Statistics across replications, and their Monte Carlo errors.

A statistic takes a matrix with one column a replication (NaN = not usable). For each row it gives
its value, and each replication's influence on it. The error of the value is that of the mean
influence, and the error of a paired difference is that of the mean difference in influence.
"""

from collections.abc import Callable

import numpy as np

Statistic = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def mean(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    value = np.nansum(x, axis=1) / count(x)
    return value, x - value[:, None]


def weighted_mean(x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A ratio of two sums, such as of rejections and of tests."""
    weights = np.where(np.isnan(x), np.nan, weights)
    relative = weights / mean(weights)[0][:, None]
    value = mean(relative * x)[0]
    return value, relative * (x - value[:, None])


def absolute_mean(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    value, influence = mean(x)
    return np.abs(value), np.copysign(1, value)[:, None] * influence


def root_mean_square(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean_square, influence = mean(x**2)
    value = np.sqrt(mean_square)
    return value, influence / np.where(value > 0, 2 * value, 1)[:, None]


def median(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The density at the median comes from the quantiles that bound its 95% interval."""
    reach = np.minimum(0.5, 0.98 / np.sqrt(count(x)))
    low, value, high = np.transpose(
        [np.nanquantile(row, [0.5 - r, 0.5, 0.5 + r]) for row, r in zip(x, reach, strict=True)]
    )
    return value, np.sign(x - value[:, None]) * ((high - low) / (4 * reach))[:, None]


def count(x: np.ndarray) -> np.ndarray:
    return (~np.isnan(x)).sum(axis=1)


def standard_error(influence: np.ndarray) -> np.ndarray:
    n = count(influence)
    return np.where(n > 1, np.sqrt(np.nansum(influence**2, axis=1) / (n * (n - 1))), np.nan)
