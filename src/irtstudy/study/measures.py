"""Performance measures and their Monte Carlo errors, with the replication as the unit.

A statistic takes a matrix with one column a replication (NaN = not usable). For each row it gives
its value, and each replication's influence on it. The error of the value is that of the mean
influence, and the error of a paired difference is that of the mean difference in influence.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Statistic = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def mean(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    value = np.nansum(x, axis=1) / count(x)
    return value, x - value[:, None]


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


@dataclass(frozen=True)
class Measure:
    # The per-fit summary that it is a statistic of.
    column: str
    statistic: Statistic = mean
    # For a parameter that is one number, such as tau_alpha.
    scalar_statistic: Statistic | None = None
    in_performance: bool = True
    in_contrasts: bool = True


ACCURACY = {
    "bias": Measure("error"),
    "absolute_bias": Measure("error", absolute_mean, in_performance=False),
    "rmse": Measure("rmse", scalar_statistic=root_mean_square),
    "median_absolute_error": Measure(
        "median_absolute_error", scalar_statistic=median, in_contrasts=False
    ),
    "coverage": Measure("coverage"),
    "width": Measure("width", in_contrasts=False),
    "correlation": Measure("correlation", in_contrasts=False),
}
