"""A user's own kind of item, from one function that gives log probabilities."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from irtstudy.errors import InputError
from irtstudy.functions import load_function
from irtstudy.models.items.logistic import Logistic, logistic

_LEADING = ("theta", "alpha", "beta")
_RETURNS = "must return the log probability of each category, as in [log(1 - p), log(p)]"
_IMPOSSIBLE = -700
_PROBES = np.array([-2, -0.5, 0.5, 2])[:, None]


@dataclass(frozen=True)
class Parameter:
    """A parameter of your own item model, given as its default value in your function.

    With `between`, it is estimated as a logit within those bounds. With `prior_sd`, it has a normal
    prior around `start`, on the scale on which it is estimated.
    """

    start: float
    between: tuple[float, float] | None = None
    prior_sd: float | None = None

    def to_working(self, value: Any) -> Any:
        if self.between is None:
            return value
        low, high = self.between
        share = np.clip((value - low) / (high - low), 1e-7, 1 - 1e-7)
        return np.log(share / (1 - share))

    def from_working(self, working: np.ndarray) -> np.ndarray:
        if self.between is None:
            return working
        return self.between[0] + (self.between[1] - self.between[0]) * logistic(working)


class OwnFamily(Logistic):
    is_symmetric = False

    def __init__(self, reference: str, function: Callable[..., Any]) -> None:
        self.title, self._function, self.extras = reference, function, _extras(reference, function)
        self.formula = f"P(answer) is as {reference} gives it"
        self.names = (*_LEADING[1:], *self.extras)
        if (probes := self.probes()).shape[1:] != _PROBES.shape or (probes <= _IMPOSSIBLE).all():
            raise InputError(f"{reference} {_RETURNS}.")
        self.n_categories = len(probes)

    def priors(self, guessing: tuple[float, float]) -> list[tuple[str, float, float]]:
        return [
            (name, float(extra.to_working(extra.start)), extra.prior_sd)
            for name, extra in self.extras.items()
            if extra.prior_sd
        ]

    def probes(self) -> np.ndarray:
        """Its log probabilities at some fixed values, by which an edit to it shows."""
        values = np.c_[[1.2, 0.3, *(extra.start for extra in self.extras.values())]]
        return self.log_probabilities(values, _PROBES)

    @np.errstate(all="ignore")
    def log_probabilities(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """The function works in float64, and may give minus infinity far out."""
        try:
            parts = self._function(np.asarray(theta, float), *values.astype(float))
            result = np.array(np.broadcast_arrays(*parts), np.result_type(values, theta))
        except Exception as error:
            raise InputError(f"{self.title} failed: {type(error).__name__}: {error}") from error
        totals = np.exp(result).sum(axis=0)
        if (wrong := totals[np.abs(totals - 1) > 1e-4]).size:
            raise InputError(f"{self.title} {_RETURNS}. Its probabilities sum to {wrong[0]:.4g}.")
        # Values that give no probabilities, such as a negative guessing, allow no answer.
        is_invalid = np.isnan(totals) & np.isfinite(values).all(axis=0)
        return np.where(is_invalid, _IMPOSSIBLE, np.maximum(result, _IMPOSSIBLE)).astype(
            result.dtype
        )

    def start(self, slope: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        others = (np.full(len(slope), x.to_working(x.start)) for x in self.extras.values())
        return np.array([slope, intercepts.mean(axis=0), *others])

    def to_working(self, values: np.ndarray) -> np.ndarray:
        working = super().to_working(values)
        for row, extra in enumerate(self.extras.values(), 2):
            working[row] = extra.to_working(values[row])
        return working

    def from_working(self, working: np.ndarray) -> np.ndarray:
        values = super().from_working(working)
        for row, extra in enumerate(self.extras.values(), 2):
            values[row] = extra.from_working(working[row])
        return values


def own_family(reference: str, folder: Path) -> OwnFamily:
    return _family(reference, load_function(reference, folder))


_family = cache(OwnFamily)


def _extras(reference: str, function: Callable[..., Any]) -> dict[str, Parameter]:
    arguments = inspect.signature(function).parameters
    if tuple(arguments)[:3] != _LEADING:
        raise InputError(f"{reference} must take ({', '.join(_LEADING)}) first.")
    extras = {}
    for name in list(arguments)[3:]:
        default = arguments[name].default
        extra = Parameter(default) if isinstance(default, int | float) else default
        if not isinstance(extra, Parameter):
            raise InputError(f"{reference}: give {name} a starting value, as in {name}=0.5.")
        low, high = extra.between or (-math.inf, math.inf)
        if not low < extra.start < high:
            raise InputError(f"{reference}: {name} must start between {low} and {high}.")
        extras[name] = extra
    return extras
