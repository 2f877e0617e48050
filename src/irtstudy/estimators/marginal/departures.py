"""Score tests of items that are tied or fixed: what would be gained by letting each depart."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc

from irtstudy.estimators.marginal.expectation import Expectation
from irtstudy.estimators.marginal.surface import Surface


@dataclass(frozen=True)
class Departures:
    """The log likelihood to second order in the departures, maximised over everything else."""

    gradient: np.ndarray
    information: np.ndarray
    # By item, the places of its departures.
    places: dict[int, np.ndarray]

    @classmethod
    def of(
        cls,
        surface: Surface,
        by_row: Expectation,
        rows: dict[int, np.ndarray],
        precision: np.ndarray,
    ) -> Self:
        """At a peak of the surface. `rows` has those that each item would free, and `precision`
        that of the prior which each row would then have.
        """
        table, chosen = surface.table, np.concatenate(list(rows.values()))
        information = np.subtract(*by_row.informations(2))
        own = surface.precision(information)
        shared = (table.places == np.arange(table.n_free)[:, None]) @ information[:, chosen]
        left = information[np.ix_(chosen, chosen)] - shared.T @ np.linalg.solve(own, shared)
        # Where the ties fit badly, the likelihood can curve the wrong way.
        values, vectors = np.linalg.eigh(left)
        left = (vectors * np.abs(values)) @ vectors.T + np.diag(precision[chosen])
        places = np.split(np.arange(len(chosen)), np.cumsum([len(x) for x in rows.values()])[:-1])
        return cls(by_row.gradient[chosen], left, dict(zip(rows, places, strict=True)))

    def of_item(self, item: int) -> tuple[np.ndarray, np.ndarray]:
        own = self.places[item]
        return self.gradient[own], self.information[own[:, None], own]

    def chi_square(self, item: int) -> float:
        gradient, information = self.of_item(item)
        return float(gradient @ np.linalg.solve(information, gradient))

    def size(self, item: int) -> float:
        """Of the largest departure that it would make."""
        gradient, information = self.of_item(item)
        return float(np.abs(np.linalg.solve(information, gradient)).max())

    def log_p(self, item: int) -> float:
        """Where the p-value underflows, this still ranks the items."""
        statistic = self.chi_square(item)
        p = chdtrc(len(self.places[item]), statistic)
        return float(np.log(p)) if p > 1e-300 else -700 - statistic

    def freeing(self, item: int) -> Self:
        gradient, information = self.of_item(item)
        across = self.information[self.places[item]]
        carried = np.linalg.solve(information, across).T
        places = {other: own for other, own in self.places.items() if other != item}
        return type(self)(
            self.gradient - carried @ gradient, self.information - carried @ across, places
        )

    def seen_from(self, step: np.ndarray) -> Self:
        """As they would be from a point this far away."""
        return replace(self, gradient=self.gradient - self.information @ step)

    def with_error(self, covariance: np.ndarray) -> Self:
        """If the values that the items are fixed at have this error themselves."""
        damping = np.eye(len(covariance)) + self.information @ covariance
        both = np.linalg.solve(damping, np.c_[self.gradient, self.information])
        return replace(self, gradient=both[:, 0], information=both[:, 1:])
