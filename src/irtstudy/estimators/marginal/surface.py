"""A marginal likelihood with its prior, as a function of the free parameters."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np

from irtstudy.estimators.marginal.expectation import Expectation, ItemScores, expectation
from irtstudy.estimators.marginal.grid import Grid
from irtstudy.estimators.marginal.patterns import Patterns, Posterior
from irtstudy.estimators.marginal.population_expectation import with_population
from irtstudy.estimators.marginal.quadrature import Quadrature
from irtstudy.estimators.marginal.two_pl_expectation import two_pl_expectation
from irtstudy.models.derivatives import jacobian
from irtstudy.models.irt import IrtModel
from irtstudy.models.parameters import ParameterTable, labels

# An item this steep is all but a step function, and its slope has no estimate.
LARGEST_SLOPE = 10.0
# Likewise for a group's mean, its log SD, and a coefficient.
_POPULATION_BOUNDS = np.array([10, 2.3, 10])
# A grid is made finer than it must be, so that it still serves when the slopes have grown.
_GRID_NEEDED, _GRID_MADE = 1.2, 1.6
POPULATION = "population"


class Prior(NamedTuple):
    """Normal, on each free parameter. A precision of 0 leaves it to the data."""

    mean: np.ndarray
    precision: np.ndarray

    def log_density(self, free: np.ndarray) -> float:
        return -0.5 * float(self.precision @ (free - self.mean) ** 2)


@dataclass(frozen=True)
class Surface:
    model: IrtModel
    # One for everybody, or one for each group if the groups' items may differ.
    patterns: list[Patterns]
    # The model's rows for each of those, and then the population's free values. It has no rows for
    # items if all are fixed, which saves their derivatives.
    table: ParameterTable
    # By row. Of rows that are tied, the first counts.
    priors: Prior

    @classmethod
    def of(
        cls,
        model: IrtModel,
        patterns: list[Patterns],
        items: Prior,
        population: Prior,
    ) -> Self:
        """With the groups' items tied. The priors are by the model's rows, and by the values."""
        copies, is_free = len(patterns) * bool(model.table.n_free), np.zeros(0, bool)
        table = model.table if copies == 1 else model.table.for_groups(copies)
        if model.population:
            is_free = model.population.is_free
            table = table.adding(labels(POPULATION, category=model.population.kinds[is_free]))
        both = zip(items, population, strict=True)
        priors = Prior(*(np.concatenate([*[a] * copies, b[is_free]]) for a, b in both))
        return cls(model, patterns, table, priors)

    def under(self, table: ParameterTable) -> Self:
        """With other ties among the same rows."""
        return replace(self, table=table)

    @cached_property
    def prior(self) -> Prior:
        return Prior(*(part[self.table.first_rows] for part in self.priors))

    @cached_property
    def bounds(self) -> np.ndarray:
        """On the size of each free parameter."""
        own = self.table.free_labels
        bounds = np.where(own["name"] == self.model.slope, LARGEST_SLOPE, np.inf)
        if self.model.population:
            is_population = own["name"] == POPULATION
            bounds[is_population] = _POPULATION_BOUNDS[own["category"][is_population]]
        return bounds

    @cached_property
    def n_item_rows(self) -> int:
        population = self.model.population
        return len(self.table.places) - (int(population.is_free.sum()) if population else 0)

    def working(self, rows: np.ndarray) -> np.ndarray:
        """The items' working values, shaped (names, sets of patterns, items)."""
        own = rows[: self.n_item_rows] if self.n_item_rows else self.model.table.values
        return self.model.from_rows(own.reshape(len(self.patterns), -1))

    def population_values(self, rows: np.ndarray) -> np.ndarray:
        population, own = self.model.population, rows[self.n_item_rows :]
        return population.standardised(own) if population else own

    def allows(self, free: np.ndarray) -> bool:
        """Thresholds that cross would give more than all of the probability, and a false peak."""
        return self.model.allows(self.working(self.table.expand(free)))

    def grids(self, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes to climb on from here, and those that are needed here."""
        model, rows = self.model, self.table.expand(free)
        prior = model.prior(self.population_values(rows))
        values = model.tamed(model.from_working(self.working(rows)))
        grid = Grid(model, values, np.hstack([part.booklets for part in self.patterns]), prior)
        # One item far steeper than the rest puts an edge in the posterior, narrower than its SD.
        return grid.nodes(_GRID_MADE * (1 + grid.edge)), grid.nodes(_GRID_NEEDED * (1 + grid.edge))

    def precision(self, information: np.ndarray) -> np.ndarray:
        """Of the free parameters, with the prior's, from an information by the rows."""
        return self.table.pull_back(information) + np.diag(self.prior.precision)

    def evaluate(self, nodes: np.ndarray, free: np.ndarray) -> Expectation:
        """By the free parameters, and with the prior."""
        # A slope of exactly 0 has no difficulty, and would lose its intercept on the way there.
        rows = self.table.expand(np.where(free == 0, 1e-15, free))
        by_row, table, prior = self.by_row(nodes, rows), self.table, self.prior

        def informations(most_terms: int) -> tuple[np.ndarray, np.ndarray]:
            complete, missing = by_row.informations(most_terms)
            return self.precision(complete), table.pull_back(missing)

        gradient = table.pull_back(by_row.gradient) - prior.precision * (free - prior.mean)
        return Expectation(by_row.log_likelihood + prior.log_density(free), gradient, informations)

    def by_row(self, nodes: np.ndarray, rows: np.ndarray) -> Expectation:
        model, values = self.model, self.population_values(rows)
        parts = []
        for patterns, working in zip(self.patterns, self.working(rows).swapaxes(0, 1), strict=True):
            rule = Quadrature(model, model.from_working(working)[:, None], nodes)
            scores, posteriors = ItemScores(model, working, rule), patterns.posteriors(rule, values)
            if model.population is None:
                return (two_pl_expectation if model.is_two_pl else expectation)(scores, posteriors)
            kept = list(posteriors)
            items = _lazy(scores, kept) if self.n_item_rows else None
            parts.append(with_population(items, scores, model.population, kept))
        return self._joined(parts, rows[self.n_item_rows :])

    def _joined(self, parts: list[Expectation], free: np.ndarray) -> Expectation:
        """Each part has its own items and all the population's values, of which `free` are free."""
        assert self.model.population
        size, end = self.n_item_rows // len(parts), self.n_item_rows
        carry = jacobian(self.model.population.standardised, free)
        places = [slice(at * size, (at + 1) * size) for at in range(len(parts))]

        def joined(matrices: tuple[np.ndarray, ...]) -> np.ndarray:
            result = np.zeros((end + len(free),) * 2)
            for own, matrix in zip(places, matrices, strict=True):
                result[own, own], result[end:, own] = (
                    matrix[:size, :size],
                    carry @ matrix[size:, :size],
                )
            result[:end, end:] = result[end:, :end].T
            result[end:, end:] = carry @ sum(matrix[size:, size:] for matrix in matrices) @ carry.T
            return result

        @cache
        def informations(most_terms: int) -> tuple[np.ndarray, np.ndarray]:
            complete, missing = zip(*(part.informations(most_terms) for part in parts), strict=True)
            return joined(complete), joined(missing)

        gradients = np.array([part.gradient for part in parts])
        gradient = np.append(gradients[:, :size], carry @ gradients[:, size:].sum(axis=0))
        return Expectation(sum(part.log_likelihood for part in parts), gradient, informations)


def _lazy(scores: ItemScores, posteriors: list[Posterior]) -> Expectation:
    """The 2PL's closed form is the faster way to the informations, and the slower to a gradient."""
    found = expectation(scores, posteriors)
    if not scores.model.is_two_pl:
        return found
    return found._replace(
        informations=lambda n: two_pl_expectation(scores, posteriors).informations(n)
    )
