"""The measures of estimates and of tests. A new one is an entry in MEASURES, and nothing else.

A measure reduces each fit to one number, over the items or persons of a parameter. The summaries
store that number, and the tables give a statistic of it across replications. A measure of tests is
the share that reject, among those whose truth it chooses.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from irtstudy.study.analysis.statistics import (
    Statistic,
    absolute_mean,
    mean,
    median,
    root_mean_square,
)


class Estimates(NamedTuple):
    """One parameter under one method in one cell: fits x values, padded with NaN."""

    truth: np.ndarray
    estimate: np.ndarray
    sd: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @property
    def error(self) -> np.ndarray:
        return self.estimate - self.truth


class PerFit(NamedTuple):
    # Its name in `Results.parameters`.
    column: str
    compute: Callable[[Estimates], np.ndarray]


@dataclass(frozen=True)
class Measure:
    # As in running text.
    words: str
    # None for a measure of tests, and for a diagnostic, which the method itself reports.
    per_fit: PerFit | None = None
    statistic: Statistic = mean
    # For a parameter that is one number, such as tau_alpha.
    scalar_statistic: Statistic | None = None
    in_performance: bool = True
    in_contrasts: bool = True
    # Figures draw a line at the ideal, and keep error bars among the possible values.
    ideal: float | None = None
    possible: tuple[float, float] = (0, inf)
    # For `plan`: the measure as something that falls towards 0, at best like 1 / sqrt(n).
    shortfall: Callable[[np.ndarray], np.ndarray] | None = None
    # From the true values, which are NaN where there are none, to the tests that it counts.
    of_tests: Callable[[np.ndarray], np.ndarray] | None = None


def _coverage(x: Estimates) -> np.ndarray:
    is_unknown = np.isnan(x.truth) | np.isnan(x.lower) | np.isnan(x.upper)
    is_covered = (x.lower <= x.truth) & (x.truth <= x.upper)
    return np.nanmean(np.where(is_unknown, np.nan, is_covered), axis=1)


def _row_medians(matrix: np.ndarray) -> np.ndarray:
    """np.nanmedian, at the speed of one sort."""
    if not matrix.size:
        return np.full(len(matrix), np.nan)
    ordered, counts = np.sort(matrix, axis=1), (~np.isnan(matrix)).sum(axis=1)
    rows = np.arange(len(matrix))
    return (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2


def _row_correlations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    unknown = np.isnan(x) | np.isnan(y)
    x, y = (np.where(unknown, np.nan, matrix) for matrix in (x, y))
    # Subtracting a value first makes a constant row exactly 0, and so its correlation NaN.
    x, y = (m - np.nanmax(m, axis=1, keepdims=True, initial=-np.inf) for m in (x, y))
    x, y = (m - np.nanmean(m, axis=1, keepdims=True) for m in (x, y))
    return np.nansum(x * y, axis=1) / np.sqrt(np.nansum(x**2, axis=1) * np.nansum(y**2, axis=1))


_MEAN_ERROR = PerFit("error", lambda x: np.nanmean(x.error, axis=1))
MEASURES = {
    "bias": Measure("bias", _MEAN_ERROR, ideal=0, possible=(-inf, inf)),
    "absolute_bias": Measure("absolute bias", _MEAN_ERROR, absolute_mean, in_performance=False),
    "rmse": Measure(
        "RMSE",
        PerFit("rmse", lambda x: np.sqrt(np.nanmean(x.error**2, axis=1))),
        scalar_statistic=root_mean_square,
        shortfall=np.asarray,
    ),
    "median_absolute_error": Measure(
        "median absolute error",
        PerFit("median_absolute_error", lambda x: _row_medians(np.abs(x.error))),
        scalar_statistic=median,
        in_contrasts=False,
        shortfall=np.asarray,
    ),
    "coverage": Measure("coverage", PerFit("coverage", _coverage), ideal=0.95, possible=(0, 1)),
    "width": Measure(
        "width",
        PerFit("width", lambda x: np.nanmean(x.upper - x.lower, axis=1)),
        in_contrasts=False,
        shortfall=np.asarray,
    ),
    "correlation": Measure(
        "correlation",
        PerFit("correlation", lambda x: _row_correlations(x.estimate, x.truth)),
        in_contrasts=False,
        possible=(-1, 1),
        shortfall=lambda value: np.sqrt(1 - np.clip(value, 0, 1) ** 2),
    ),
    "type_1_error": Measure("type I error", possible=(0, 1), of_tests=lambda truth: truth == 0),
    "power": Measure("power", possible=(0, 1), of_tests=lambda truth: np.abs(truth) > 0),
    "rejection_rate": Measure("rejection rate", possible=(0, 1), of_tests=np.isnan),
}


def find_measure(name: str) -> Measure:
    """Any other name in the tables is a diagnostic."""
    return MEASURES.get(name) or Measure("ESS" if name == "ess" else name)


def per_fit_summaries() -> list[PerFit]:
    """The mean estimate, then all that the measures need."""
    mean_estimate = PerFit("estimate", lambda x: np.nanmean(x.estimate, axis=1))
    return [mean_estimate, *dict.fromkeys(m.per_fit for m in MEASURES.values() if m.per_fit)]
