"""The smallest sample that reaches a target: which sizes to simulate, and what they imply."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from irtstudy.errors import InputError, did_you_mean
from irtstudy.estimators.bayes.sampling import HYPERPARAMETERS
from irtstudy.models.items.three_pl import THREE_PL
from irtstudy.study.analysis.measures import MEASURES

SMALLEST, LARGEST = 25, 6400
FIRST_SIZES = (50, 100, 200)
# Accuracy is over usable fits, which flatters a method where many are not.
LEAST_USABLE = 0.8

_PARAMETERS = (*THREE_PL.names, "theta", "theta_joint", "theta_imputed", *HYPERPARAMETERS)


@dataclass(frozen=True)
class Target:
    parameter: str
    measure: str
    value: float

    @classmethod
    def parse(cls, text: str) -> "Target":
        number = r"\d*\.?\d+(?:e-?\d+)?"
        match = re.fullmatch(rf"(\w+):(\w+)[<>]?=({number})", text.replace(" ", "").lower())
        if not match:
            raise InputError(f"--target reads like alpha:rmse=0.2, not '{text}'.")
        target = cls(match[1], match[2], float(match[3]))
        measures = [name for name, measure in MEASURES.items() if measure.shortfall]
        for word, valid in ((target.parameter, _PARAMETERS), (target.measure, measures)):
            if word not in valid and not (valid is _PARAMETERS and re.fullmatch(r"beta_\d+", word)):
                raise InputError(f"--target cannot aim at '{word}'. {did_you_mean(word, valid)}")
        if target.error(np.array(target.value)) <= 0:
            raise InputError(f"No sample is large enough for {target}.")
        return target

    def error(self, value: np.ndarray) -> np.ndarray:
        shortfall = MEASURES[self.measure].shortfall
        assert shortfall
        return shortfall(value)

    def __str__(self) -> str:
        low, high = self.error(np.array([0.0, 1.0]))
        sign = "<=" if low < high else ">="
        return f"{self.parameter} {self.measure} {sign} {self.value:g}"


@dataclass(frozen=True)
class SampleSize:
    """An estimate and its 95% interval. 0 is below the sizes simulated, and inf above them."""

    estimate: float
    lower: float
    upper: float


def curve(performance: pd.DataFrame, target: Target) -> pd.DataFrame:
    """The target's measure by sample size."""
    rows = performance[
        (performance["parameter"] == target.parameter) & (performance["measure"] == target.measure)
    ]
    if rows.empty:
        raise InputError(f"This method gives no {target.measure} of {target.parameter}.")
    columns = ["n_persons", "value", "mcse", "n_used", "n_total"]
    return rows.sort_values("n_persons")[columns].reset_index(drop=True)


def sample_size(points: pd.DataFrame, target: Target) -> SampleSize:
    """Where the curve crosses the target. The interval redraws each point within its error."""
    values, errors = points["value"].to_numpy(), points["mcse"].fillna(0).to_numpy()
    curves = np.vstack(
        [values, np.random.default_rng(0).normal(values, errors, (4000, len(values)))]
    )
    crossings = _crossings(points, curves, target)
    sizes, first = points["n_persons"].to_numpy(), crossings[0]
    if 0 < first < math.inf:
        # Neighbouring sizes alone would follow the noise. A line takes its level from the sizes
        # near the crossing, where curvature matters least, and its slope from a wider range.
        distance = np.abs(np.log2(sizes / first))
        near, wide = distance <= 0.55, distance <= 1.05
        if has_enough_fits(points)[wide].all() and wide.sum() > 1:
            x, y = np.log(sizes), _excess(curves, target)
            slope = np.minimum(np.polyfit(x[wide], y[:, wide].T, 1)[0], -1e-3)
            log_size = x[near].mean() - y[:, near].mean(axis=1) / slope
            crossings = np.exp(np.clip(log_size, 0, 20))
            crossings[0] = np.clip(crossings[0], *sizes[wide][[0, -1]])
            crossings[crossings < sizes[0]], crossings[crossings > sizes[-1]] = 0, math.inf
    lower, upper = np.quantile(crossings, [0.025, 0.975], method="nearest")
    return SampleSize(crossings[0], lower, upper)


def is_doubling(size: int) -> bool:
    return math.log2(size / SMALLEST).is_integer()


def next_sizes(points: pd.DataFrame, target: Target) -> list[int]:
    """Halve or double until the target lies between two sizes, then add one on each side of it."""
    sizes = points["n_persons"].tolist()
    crossing = _crossing(points, target)
    if crossing == 0:
        return [sizes[0] // 2] if sizes[0] > SMALLEST else []
    if crossing == math.inf:
        last = points.iloc[-1]
        # Only a settled estimate can show that even the best rate would not get there.
        is_settled = last["n_used"] == last["n_total"] and last["mcse"] < 0.1 * last["value"]
        at_best = target.error(last["value"]) * math.sqrt(sizes[-1] / LARGEST)
        is_hopeless = is_settled and at_best > 1.5 * target.error(np.array(target.value))
        return [] if is_hopeless or sizes[-1] >= LARGEST else [2 * sizes[-1]]
    is_refined = not all(map(is_doubling, sizes))
    near = {5 * round(crossing * factor / 5) for factor in (0.85, 1.15)}
    return [] if is_refined else sorted(n for n in near - set(sizes) if SMALLEST < n < LARGEST)


def _crossing(points: pd.DataFrame, target: Target) -> float:
    return float(_crossings(points, points["value"].to_numpy()[None], target)[0])


def _crossings(points: pd.DataFrame, curves: np.ndarray, target: Target) -> np.ndarray:
    """Where each row of values last crosses the target, interpolated on log scales."""
    sizes = points["n_persons"].to_numpy()
    is_usable, excess = has_enough_fits(points), _excess(curves, target)
    misses = ~(is_usable & (excess <= 0))
    crossings = np.where(misses[:, -1], np.inf, 0)
    for index in range(len(sizes) - 1):
        rows = misses[:, index] & ~misses[:, index + 1 :].any(axis=1)
        above, below = excess[rows, index], excess[rows, index + 1]
        share = above / (above - below) if is_usable[index] else 1
        crossings[rows] = sizes[index] * (sizes[index + 1] / sizes[index]) ** share
    return crossings


def has_enough_fits(points: pd.DataFrame) -> np.ndarray:
    return (points["n_used"] >= LEAST_USABLE * points["n_total"]).to_numpy()


def _excess(values: np.ndarray, target: Target) -> np.ndarray:
    return np.log(np.maximum(target.error(values), 1e-12) / target.error(np.array(target.value)))


def describe(answer: SampleSize, points: pd.DataFrame, target: Target) -> str:
    smallest, largest = points["n_persons"].iloc[[0, -1]]
    if answer.estimate == 0:
        return f"{smallest} examinees, the fewest simulated, already give {target}."
    if answer.estimate == math.inf:
        return f"No sample of up to {LARGEST:,} examinees is expected to give {target}."
    lower = math.floor(answer.lower) if answer.lower else f"under {smallest}"
    upper = math.ceil(answer.upper) if answer.upper < math.inf else f"over {largest}"
    return (
        f"About {math.ceil(answer.estimate)} examinees give {target} "
        f"(95% Monte Carlo interval: {lower} to {upper})."
    )
