"""A model's parameters as a table: each row has a label, and is free, fixed or tied to others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

# All but the name count from 0, and are -1 where they do not apply.
_PLACES = ("item", "category", "group", "factor", "other_factor")
_LABEL = np.dtype([("name", object), *((column, np.intp) for column in _PLACES)])
_FIXED = -1


def labels(name: str, **places: np.ndarray) -> np.ndarray:
    """Rows of one name, as in `labels("loading", item=items, factor=factors)`."""
    rows = np.empty(len(next(iter(places.values()))), _LABEL)
    rows["name"] = name
    for column in _PLACES:
        rows[column] = places.get(column, -1)
    return rows


@dataclass(frozen=True, eq=False)
class ParameterTable:
    """Estimators move a vector of free parameters, which `expand` turns into a value a row."""

    labels: np.ndarray
    # Each row's place in the free vector. Tied rows share one.
    places: np.ndarray
    # Of the fixed rows, on the scale that the estimator works on.
    values: np.ndarray

    @classmethod
    def all_free(cls, *parts: np.ndarray) -> Self:
        rows = np.concatenate(parts, dtype=_LABEL)
        return cls(rows, np.arange(len(rows)), np.zeros(len(rows)))

    def adding(self, rows: np.ndarray) -> Self:
        """With these free rows last."""
        return type(self)(
            np.concatenate([self.labels, rows], dtype=_LABEL),
            np.concatenate([self.places, self.n_free + np.arange(len(rows))]),
            np.concatenate([self.values, np.zeros(len(rows))]),
        )

    def for_groups(self, n_groups: int) -> Self:
        """These rows for each group in turn, tied across the groups."""
        rows = np.tile(self.labels, n_groups)
        rows["group"] = np.arange(n_groups).repeat(len(self.labels))
        return type(self)(rows, np.tile(self.places, n_groups), np.tile(self.values, n_groups))

    def freeing(self, rows: np.ndarray) -> Self:
        """Each of these rows becomes a parameter of its own."""
        places = self.places.copy()
        places[rows] = self.n_free + np.arange(len(places[rows]))
        return replace(self, places=_renumbered(places))

    def fixing(self, rows: np.ndarray, values: ArrayLike) -> Self:
        places, fixed = self.places.copy(), self.values.copy()
        places[rows], fixed[rows] = _FIXED, values
        return replace(self, places=_renumbered(places), values=fixed)

    def tying(self, rows: np.ndarray) -> Self:
        """These free rows, and any that are tied to them already, become one parameter."""
        tied = self.places[rows]
        places = np.where(np.isin(self.places, tied), tied.min(), self.places)
        return replace(self, places=_renumbered(places))

    def named(self, name: str) -> np.ndarray:
        return self.labels["name"] == name

    @cached_property
    def n_free(self) -> int:
        return int(self.places.max(initial=_FIXED)) + 1

    @cached_property
    def has_fixed(self) -> bool:
        return bool((self.places == _FIXED).any())

    @cached_property
    def first_rows(self) -> np.ndarray:
        """Of each free parameter."""
        places, first = np.unique(self.places, return_index=True)
        return first[places != _FIXED]

    @cached_property
    def free_labels(self) -> np.ndarray:
        return self.labels if self._is_plain else self.labels[self.first_rows]

    def expand(self, free: np.ndarray) -> np.ndarray:
        """From free parameters to rows, along the last axis."""
        if self._is_plain:
            return free
        if not self.n_free:
            return np.tile(self.values, (*free.shape[:-1], 1))
        return np.where(self.places == _FIXED, self.values, free[..., self.places])

    def pull_back(self, gradient: np.ndarray) -> np.ndarray:
        """From derivatives by the rows to those by the free parameters, along every axis."""
        if self._is_plain:
            return gradient
        for _ in range(gradient.ndim):
            sums = gradient[self.first_rows]
            for places, rows in self._later_rows:
                sums[places] += gradient[rows]
            gradient = sums.T
        return gradient

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """The free parameters that come nearest to a value for each row."""
        return self.pull_back(values) / self.pull_back(np.ones(len(values)))

    def expand_covariance(self, covariance: np.ndarray) -> np.ndarray:
        if self._is_plain:
            return covariance
        return np.pad(covariance, (0, 1))[np.ix_(self.places, self.places)]

    def by_name(self, free: np.ndarray) -> dict[str, np.ndarray]:
        names = self.free_labels["name"]
        return {name: free[names == name] for name in dict.fromkeys(names)}

    def gather(self, by_name: Mapping[str, np.ndarray]) -> np.ndarray:
        """The reverse of `by_name`."""
        names, free = self.free_labels["name"], np.empty(self.n_free)
        for name in set(names):
            free[names == name] = by_name[name]
        return free

    @cached_property
    def _is_plain(self) -> bool:
        return np.array_equal(self.places, np.arange(len(self.places)))

    @cached_property
    def _later_rows(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The places and rows of all second rows of a tie, of all third ones, and so on."""
        order = self.places.argsort(kind="stable")
        places = self.places[order]
        ranks = (np.arange(len(order)) - places.searchsorted(places)) * (places != _FIXED)
        return [(places[ranks == n], order[ranks == n]) for n in range(1, ranks.max() + 1)]


def _renumbered(places: np.ndarray) -> np.ndarray:
    used = np.unique(places[places != _FIXED])
    return np.where(places == _FIXED, _FIXED, np.searchsorted(used, places))
