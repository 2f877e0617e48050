"""The distribution of theta among persons."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from irtstudy.numerics.linkage import linked_sets

# What a fit reports of a population: each group's mean and SD, and each covariate's coefficient.
MEANS, SDS, COEFFICIENTS = REPORTED = "mu_theta", "sigma_theta", "gamma_theta"
# The SDs of the normal priors around 0 on a group's mean, on its log SD, and on a coefficient.
_PRIOR_SDS = 2.0, 0.5, 1.0


class Normal(NamedTuple):
    """Each part is one number, or has the persons along its last axis."""

    mean: Any = 0.0
    sd: Any = 1.0

    def log_density(self, theta: np.ndarray) -> np.ndarray:
        """Less that of the standard normal at 0."""
        return -(((theta - self.mean) / self.sd) ** 2) / 2 - np.log(self.sd, dtype=theta.dtype)

    def part(self, *index: Any) -> "Normal":
        return self if self is STANDARD else Normal(self.mean[index], self.sd[index])


STANDARD = Normal()


class Move(NamedTuple):
    """A change of scale, which takes theta to shift + stretch theta. Both have one shape."""

    shift: np.ndarray
    stretch: np.ndarray


@dataclass(frozen=True, eq=False)
class Population:
    """Groups and a regression: theta ~ N(mean[group] + covariates @ coefficients, sd[group]).

    Its values lie along a last axis: the groups' means, their log SDs, and the coefficients.
    """

    # Each person's, from 0. No group is empty.
    group: np.ndarray
    # Persons x terms, centred within each group, and divided by `units` to have an SD of 1.
    covariates: np.ndarray
    units: np.ndarray
    # The group that has mean 0 and SD 1. Without one the whole sample has, unless the scale is
    # that of some fixed items.
    reference: int | None = None
    is_anchored: bool = False

    @classmethod
    def of(
        cls,
        group: np.ndarray,
        covariates: np.ndarray | None = None,
        reference: int | None = None,
        is_anchored: bool = False,
    ) -> Self:
        centred = np.empty((len(group), 0)) if covariates is None else covariates.astype(float)
        for column in centred.T:
            column[:] = centred_within(group, column)
        units = np.sqrt((centred**2).mean(axis=0))
        return cls(group, centred / units, units, reference, is_anchored)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.group)

    @property
    def n_groups(self) -> int:
        return len(self.sizes)

    @cached_property
    def kinds(self) -> np.ndarray:
        """Of each value: 0 for a mean, 1 for a log SD, and 2 for a coefficient."""
        return np.repeat([0, 1, 2], [self.n_groups, self.n_groups, len(self.units)])

    @property
    def prior_sds(self) -> np.ndarray:
        return np.take(_PRIOR_SDS, self.kinds)

    @cached_property
    def is_free(self) -> np.ndarray:
        """Estimators hold the largest group's mean and log SD at 0, unless items fix the scale."""
        is_free = np.ones(len(self.kinds), bool)
        is_free[self.places(int(self.sizes.argmax()))[:2]] = self.is_anchored
        return is_free

    def n_answered(self, responses: np.ndarray) -> np.ndarray:
        """Groups x items."""
        return np.array([np.bincount(self.group, item == item) for item in responses.T], int).T

    def unlinked(self, responses: np.ndarray, is_fixed: np.ndarray | None = None) -> np.ndarray:
        """For each group, whether no chain of common items ties it to the scale."""
        seen = self.n_answered(responses) > 0
        origin = seen[self.sizes.argmax()] if is_fixed is None else is_fixed
        seen = np.vstack([origin, seen]).astype(np.float32)
        sets = linked_sets(seen @ seen.T)
        return sets[1:] != sets[0]

    def places(self, group: int) -> np.ndarray:
        """Of the values that bear on this group."""
        n = self.n_groups
        return np.array([group, n + group, *range(2 * n, len(self.kinds))])

    def parts(self, values: np.ndarray) -> list[np.ndarray]:
        n = self.n_groups
        return [values[..., :n], values[..., n : 2 * n], values[..., 2 * n :]]

    def expand(self, free: np.ndarray) -> np.ndarray:
        values = np.zeros((*free.shape[:-1], len(self.kinds)), free.dtype)
        values[..., self.is_free] = free
        return values

    def normal(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> Normal:
        """Of each person, or of those in `rows`."""
        means, log_sds, coefficients = self.parts(values)
        expected = means[..., self.group[rows]] + coefficients @ self.covariates[rows].T
        return Normal(expected, np.exp(log_sds)[..., self.group[rows]])

    def reported(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """A group's SD includes what the covariates explain. Coefficients are in their units."""
        means, log_sds, coefficients = self.parts(values)
        explained = self._explained(coefficients)
        found = {MEANS: means, SDS: np.sqrt(np.exp(2 * log_sds) + explained)}
        return found | ({COEFFICIENTS: coefficients / self.units} if len(self.units) else {})

    def standardising(self, values: np.ndarray) -> Move:
        """The move from the estimators' scale to the one that is reported."""
        if self.is_anchored:
            return Move(np.zeros(values.shape[:-1]), np.ones(values.shape[:-1]))
        found, shares = self.reported(values), self.sizes / self.sizes.sum()
        if self.reference is not None:
            shares = np.eye(1, self.n_groups, self.reference)[0]
        mean = found[MEANS] @ shares
        sd = np.sqrt((found[SDS] ** 2 + (found[MEANS] - mean[..., None]) ** 2) @ shares)
        return Move(-mean / sd, 1 / sd)

    def moved(self, values: np.ndarray, move: Move) -> np.ndarray:
        means, log_sds, coefficients = self.parts(values)
        shift, stretch = (np.asarray(part)[..., None] for part in move)
        parts = shift + stretch * means, log_sds + np.log(stretch), stretch * coefficients
        return np.concatenate(parts, axis=-1)

    def standardised(self, free: np.ndarray) -> np.ndarray:
        """The values on the reported scale, from the free ones. It takes complex numbers."""
        values = self.expand(free)
        return self.moved(values, self.standardising(values))

    def values_of(self, reported: dict[str, np.ndarray]) -> np.ndarray:
        """The reverse of `reported`."""
        means = reported[MEANS]
        coefficients = reported.get(COEFFICIENTS, means[..., :0]) * self.units
        explained = self._explained(coefficients)
        log_sds = np.log(np.maximum(reported[SDS] ** 2 - explained, 1e-4)) / 2
        return np.concatenate([means, log_sds, coefficients], axis=-1)

    def _explained(self, coefficients: np.ndarray) -> np.ndarray:
        """The variance of theta that the covariates account for in each group."""
        return np.einsum("...a,gab,...b->...g", coefficients, self._covariances, coefficients)

    @cached_property
    def _covariances(self) -> np.ndarray:
        """Of the covariates, within each group."""
        parts = (self.covariates[rows] for rows in members(self.group))
        return np.array([part.T @ part / len(part) for part in parts])


def members(group: np.ndarray) -> list[np.ndarray]:
    """The rows of each group that has any."""
    order = group.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1)


def centred_within(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - (np.bincount(group, values) / np.bincount(group))[group]
