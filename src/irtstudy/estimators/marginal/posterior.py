"""What scoring takes from each person's posterior of theta: moments, draws and rest scores.

Item parameters are shaped (names, sets, items), and every person is scored under each set.
"""

from collections.abc import Iterator

import numpy as np

from irtstudy.estimators.marginal.grid import FINEST_STEP, Grid
from irtstudy.estimators.marginal.quadrature import Answers, Quadrature, indicators
from irtstudy.models.irt import IrtModel

_BLOCK_CELLS = 1 << 17  # the working array stays in the processor's cache


def posterior_moments(
    responses: np.ndarray, model: IrtModel, values: np.ndarray
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For each block of persons: its rows, then means and variances shaped (sets, persons)."""
    rule = _rule(model, values)
    powers = np.stack([np.ones_like(rule.nodes), rule.nodes, rule.nodes**2])
    for rows, density in _densities(responses, model, rule):
        mass, first, second = (powers @ density).astype(float).transpose(1, 0, 2)
        mean = first / mass
        yield rows, mean, np.maximum(second / mass - mean**2, FINEST_STEP**2 / 12)


def posterior_draws(
    responses: np.ndarray,
    model: IrtModel,
    values: np.ndarray,
    rng: np.random.Generator,
    refinement: int = 4,
) -> np.ndarray:
    """One draw of theta for each person and set, shaped (persons, sets).

    A draw is spread over its grid cell, which adds at most 13% / refinement^2 to its variance.
    """
    rule = _rule(model, values, refinement)
    nodes, draws = rule.nodes, np.empty((len(responses), values.shape[1]))
    for rows, density in _densities(responses, model, rule):
        cumulative = density.cumsum(axis=1)
        share, offset = rng.random((*draws[rows].shape, 2)).T
        cell = (cumulative < (share * cumulative[:, -1]).astype(np.float32)[:, None]).sum(axis=1)
        draws[rows] = (nodes[cell] + (offset - 0.5) * (nodes[1] - nodes[0])).T
    return draws


def rest_scores(responses: np.ndarray, model: IrtModel, values: np.ndarray) -> np.ndarray:
    """Persons x items: the posterior mean from all answers but that one, under a single set."""
    rule = _rule(model, values)
    # Dividing by an answer's probability takes it out of the posterior.
    lowest, *others = np.exp(np.minimum(-rule.log_probabilities[:, 0], 25))
    scores = np.empty(responses.shape, np.float32)
    for rows, (density,) in _densities(responses, model, rule):
        weights = np.stack([density.T, density.T * rule.nodes])
        sums = weights @ lowest
        for code, inverse in enumerate(others, 1):
            sums = np.where(responses[rows] == code, weights @ inverse, sums)
        scores[rows] = sums[1] / sums[0]
    return scores


def _rule(model: IrtModel, values: np.ndarray, refinement: int = 1) -> Quadrature:
    values = model.tamed(values)
    return Quadrature(model, values, Grid(model, values).nodes(refinement).astype(np.float32))


def _densities(
    responses: np.ndarray, model: IrtModel, rule: Quadrature
) -> Iterator[tuple[slice, np.ndarray]]:
    """For each block of persons, densities shaped (sets, nodes, persons) whose peaks are 1."""
    _, sets, n_nodes, n_items = rule.log_probabilities.shape
    block = max(64, _BLOCK_CELLS // max(sets * n_nodes, n_items))
    for start in range(0, len(responses), block):
        rows = slice(start, start + block)
        answered = responses[rows] >= 0
        booklets = None if answered.all() else answered.astype(np.float32).T
        chosen = indicators(responses[rows], model, np.float32)
        density, _ = rule.log_densities(Answers(chosen, booklets))
        np.maximum(density, -60, out=density)  # denormal numbers are slow
        yield rows, np.exp(density, out=density)
