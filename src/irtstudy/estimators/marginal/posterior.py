"""What scoring takes from each person's posterior of theta: moments, draws and rest scores.

Item parameters are shaped (names, sets, items), and every person is scored under each set. A
`prior` is the standard normal, or each person's own, shaped (persons) or (sets, persons).
"""

from collections.abc import Iterator

import numpy as np

from irtstudy.estimators.marginal.grid import FINEST_STEP, Grid
from irtstudy.estimators.marginal.quadrature import Answers, Quadrature, indicators
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import STANDARD, Normal

_BLOCK_CELLS = 1 << 17  # the working array stays in the processor's cache
_SETS_AT_ONCE, _PERSONS_AT_ONCE = 25, 5000


def posterior_moments(
    responses: np.ndarray, model: IrtModel, values: np.ndarray
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For each block of persons: its rows, then means and variances shaped (sets, persons)."""
    rule = _rule(model, values)
    powers = np.stack([np.ones_like(rule.nodes), rule.nodes, rule.nodes**2])
    for rows, density, _ in _densities(responses, model, rule):
        mass, first, second = (powers @ density).astype(float).transpose(1, 0, 2)
        mean = first / mass
        yield rows, mean, np.maximum(second / mass - mean**2, FINEST_STEP**2 / 12)


def posterior_draws(
    responses: np.ndarray,
    model: IrtModel,
    values: np.ndarray,
    rng: np.random.Generator,
    prior: Normal = STANDARD,
) -> np.ndarray:
    """One draw of theta for each person and set, shaped (persons, sets).

    A draw is spread over its cell of a grid four times as fine, adding under 1% to its variance.
    """
    rule = _rule(model, values, prior, refinement=4)
    nodes, draws = rule.nodes, np.empty((len(responses), values.shape[1]))
    for rows, density, _ in _densities(responses, model, rule, prior):
        share, offset = rng.random((*draws[rows].shape, 2)).T
        draws[rows] = (nodes[_cells(density, share)] + (offset - 0.5) * (nodes[1] - nodes[0])).T
    return draws


def drawn_nodes(
    responses: np.ndarray,
    model: IrtModel,
    values: np.ndarray,
    rng: np.random.Generator,
    prior: Normal = STANDARD,
) -> tuple[np.ndarray, np.ndarray]:
    """The grid, and a draw of each person's place on it under each set, shaped (sets, persons)."""
    rule, places = (
        _rule(model, values, prior),
        np.empty((values.shape[1], len(responses)), np.int16),
    )
    for rows, density, _ in _densities(responses, model, rule, prior):
        places[:, rows] = _cells(density, rng.random(places[:, rows].shape))
    return rule.nodes, places


def _cells(density: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Where each distribution function passes its share. It overwrites the densities."""
    for node in range(1, density.shape[1]):  # several times faster than cumsum along this axis
        density[:, node] += density[:, node - 1]
    is_below = density < (share * density[:, -1]).astype(np.float32)[:, None]
    return is_below.sum(axis=1, dtype=np.int16)


def rest_scores(responses: np.ndarray, model: IrtModel, values: np.ndarray) -> np.ndarray:
    """Persons x items: the posterior mean from all answers but that one, under a single set."""
    rule = _rule(model, values)
    # Dividing by an answer's probability takes it out of the posterior.
    lowest, *others = np.exp(np.minimum(-rule.log_probabilities[:, 0], 25))
    scores = np.empty(responses.shape, np.float32)
    for rows, (density,), _ in _densities(responses, model, rule):
        weights = np.stack([density.T, density.T * rule.nodes])
        sums = weights @ lowest
        for code, inverse in enumerate(others, 1):
            sums = np.where(responses[rows] == code, weights @ inverse, sums)
        scores[rows] = sums[1] / sums[0]
    return scores


def marginal_log_likelihoods(
    responses: np.ndarray, model: IrtModel, values: np.ndarray, drawn: np.ndarray | None = None
) -> Iterator[tuple[slice, np.ndarray]]:
    """For each block of persons: its rows, and the log likelihoods shaped (persons, sets).

    `drawn` has each set's values of the model's population.
    """
    parts = [slice(at, at + _SETS_AT_ONCE) for at in range(0, values.shape[1], _SETS_AT_ONCE)]
    for start in range(0, len(responses), _PERSONS_AT_ONCE):
        own = responses[rows := slice(start, start + _PERSONS_AT_ONCE)]
        yield (
            rows,
            np.vstack(
                [
                    _log_likelihoods(
                        own,
                        model,
                        values[:, sets],
                        model.prior(None if drawn is None else drawn[sets], rows),
                    )
                    for sets in parts
                ]
            ).T,
        )


def _log_likelihoods(
    responses: np.ndarray, model: IrtModel, values: np.ndarray, prior: Normal
) -> np.ndarray:
    rule = _rule(model, values, prior)
    result = rule.left_out(np.vstack([responses.T == 0, indicators(responses, model, float)]), 1)
    for rows, density, peak in _densities(responses, model, rule, prior):
        result[:, rows] += np.log(density.sum(axis=1)) + peak[:, 0]
    return result


def _rule(
    model: IrtModel, values: np.ndarray, prior: Normal = STANDARD, refinement: int = 1
) -> Quadrature:
    values = model.tamed(values)
    return Quadrature(
        model, values, Grid(model, values, None, prior).nodes(refinement).astype(np.float32)
    )


def _densities(
    responses: np.ndarray, model: IrtModel, rule: Quadrature, prior: Normal = STANDARD
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """By block of persons: densities (sets, nodes, persons) over their peaks, and log peaks."""
    _, sets, n_nodes, n_items = rule.log_probabilities.shape
    block = max(64, _BLOCK_CELLS // max(sets * n_nodes, n_items))
    for start in range(0, len(responses), block):
        rows = slice(start, start + block)
        answered = responses[rows] >= 0
        booklets = None if answered.all() else answered.astype(np.float32).T
        chosen = indicators(responses[rows], model, np.float32)
        density, peak = rule.log_densities(Answers(chosen, booklets), prior.part(..., rows))
        np.maximum(density, -60, out=density)  # denormal numbers are slow
        yield rows, np.exp(density, out=density), peak
