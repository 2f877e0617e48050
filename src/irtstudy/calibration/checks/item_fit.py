"""Posterior predictive checks: the fit of each item, and dependence within pairs of items.

Each replication draws item parameters, then every person's theta given them. If the model holds,
the answers are then independent draws with known chances. So the distribution of a chi-square over
groups of persons is known too, and no answers need to be replicated.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy.sparse import csc_array
from scipy.special import gammaincc

from irtstudy.estimators.marginal.posterior import drawn_nodes
from irtstudy.models.irt import IrtModel, score_moments

# Larger data are checked on a random sample of persons.
_MOST_CELLS = 1_000_000
# Added to a group's variance, so that one slip where none is expected does not decide the test.
_LEAST_VARIANCE = 0.5
_NOTABLE_Q3 = 0.2


@dataclass(frozen=True)
class Checks:
    persons: int
    # Persons are put in equal groups by theta. Means over replications, shaped (groups, items):
    group_theta: np.ndarray
    group_answers: np.ndarray
    group_mean: np.ndarray
    # The chance that answers from the model miss the curve by as much.
    fit_p: np.ndarray
    # The root mean square gap between the groups' mean scores and the curve, as a share of
    # the item's range.
    fit_rmsd: np.ndarray
    # Items x items: Yen's correlation of residuals, and its size in standard errors.
    q3: np.ndarray
    q3_z: np.ndarray

    def dependent_pairs(self) -> list[tuple[int, int]]:
        """Pairs whose Q3 is notable and beyond chance (5% for all pairs together), worst first."""
        first, second = np.triu_indices(len(self.q3), 1)
        q3, critical = self.q3[first, second], NormalDist().inv_cdf(1 - 0.05 / len(first))
        found = np.flatnonzero((q3 > _NOTABLE_Q3) & (self.q3_z[first, second] > critical))
        return [(int(first[i]), int(second[i])) for i in found[np.argsort(-q3[found])]]


def check_model(
    responses: np.ndarray,
    model: IrtModel,
    draws: np.ndarray,
    rng: np.random.Generator,
    replications: int = 20,
    population_draws: np.ndarray | None = None,
) -> Checks:
    """`draws` of the item parameters are shaped (names, draws, items)."""
    rows: np.ndarray | slice = slice(None)
    if responses.size > _MOST_CELLS:
        rows = rng.choice(len(responses), _MOST_CELLS // responses.shape[1], replace=False)
    responses = responses[rows]
    n_persons, n_items = responses.shape
    scores = np.ascontiguousarray(np.fmax(responses, 0), np.float32)
    answered = np.ascontiguousarray(~np.isnan(responses), np.float32)
    n_groups, is_complete = int(np.clip(answered.sum() // n_items // 50, 5, 10)), answered.all()
    chosen = np.linspace(0, draws.shape[1] - 1, replications).astype(int)
    sets = model.tamed(draws[:, chosen])
    prior = model.prior(None if population_draws is None else population_draws[chosen], rows)
    nodes, places = drawn_nodes(responses, model, sets, rng, prior)
    means, noises = score_moments(model.at_least(sets[:, :, None], nodes[:, None]))
    # Group after group, the persons at one node share their chances.
    rank = np.empty(places.shape, np.intp)
    np.put_along_axis(rank, places.argsort(kind="stable"), np.arange(n_persons), axis=1)
    cells = rank * n_groups // n_persons * len(nodes) + places
    shape = replications, n_groups, len(nodes), -1
    counts = _sums(np.ones((n_persons, 1), np.float32) if is_complete else answered, cells, shape)
    count, theta_sum = (
        np.einsum("rgti,t->rgi", counts, x) * np.ones(n_items) for x in (nodes**0, nodes)
    )
    expected, variance = (
        np.einsum("rgti,rti->rgi", counts, x, dtype=float) for x in (means, noises)
    )
    observed = _sums(scores, cells // len(nodes), (replications, n_groups, -1))
    by_pair = np.zeros((3, n_items, n_items))
    # Pairs cost items^2, and need only a mean.
    for place, mean, noise in zip(places[::2], means[::2], noises[::2], strict=True):
        residual, modelled = scores - mean.take(place, axis=0), noise.take(place, axis=0)
        if not is_complete:
            residual *= answered
            modelled *= answered
        square = residual**2
        # The larger of the modelled and the observed variance: one person who fails two easy items
        # makes the first too small, and none doing so the second.
        by_pair[0] += residual.T @ residual
        by_pair[1] += square.T @ (answered[:, :1] if is_complete else answered)
        by_pair[2] += np.maximum(modelled.T @ modelled, square.T @ square)
    fit_p = _tail_chances(observed - expected, variance).mean(axis=0)
    count, theta_sum, observed, expected = (
        x.mean(0) for x in (count, theta_sum, observed, expected)
    )
    product, squares, spread = by_pair / -(-replications // 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        rmsd = np.sqrt(np.nansum((observed - expected) ** 2 / count, axis=0) / count.sum(axis=0))
        return Checks(
            n_persons,
            theta_sum / count,
            count,
            observed / count,
            fit_p,
            rmsd / (model.n_categories - 1),
            product / np.sqrt(squares * squares.T),
            product / np.sqrt(spread),
        )


def _sums(table: np.ndarray, cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Of the persons' rows in each cell, where `cells` is replications x persons."""
    size, (replications, n_persons) = math.prod(shape[1:-1]), cells.shape
    rows = (cells + size * np.arange(replications)[:, None]).T.ravel()
    members = np.ones(len(rows), table.dtype), rows, replications * np.arange(n_persons + 1)
    return (csc_array(members, shape=(replications * size, n_persons)) @ table).reshape(shape)


def _tail_chances(gap: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Of each replication's and item's chi-square, by the gamma with its mean and variance.

    A sum of rare events has a fourth cumulant of about its variance, which a normal one lacks.
    """
    scale = variance + _LEAST_VARIANCE
    statistic, mean = (gap**2 / scale).sum(axis=1), (variance / scale).sum(axis=1) + 1e-12
    spread = ((2 * variance**2 + variance / (1 + variance)) / scale**2).sum(axis=1) + 1e-12
    return gammaincc(mean**2 / spread, statistic * mean / spread)
