"""The posterior of theta under the 2PL and N(0, 1), by the trapezoid rule on one shared grid.

    log p(theta | y) = theta sum_i y_i alpha_i - sum_(i answered) softplus(alpha_i (theta - beta_i))
                       - theta^2 / 2 + constant

Both sums are matrix products. `alpha` and `beta` are shaped (sets, items): every person is scored
under each set of item parameters. An item whose parameters are not finite counts as unanswered.
"""

from collections.abc import Iterator

import numpy as np

from irtstudy.numerics.trait_grid import FINEST_STEP, softplus, tamed, trait_grid

_BLOCK_CELLS = 1 << 17  # the working array stays in the processor's cache


def posterior_moments(
    responses: np.ndarray, alpha: np.ndarray, beta: np.ndarray
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For each block of persons: its rows, then means and variances shaped (sets, persons)."""
    alpha, beta = tamed(alpha, beta)
    nodes = trait_grid(alpha, beta).astype(np.float32)
    powers = np.stack([np.ones_like(nodes), nodes, nodes**2])
    for rows, density in _densities(responses, alpha, beta, nodes):
        mass, first, second = (powers @ density).astype(float).transpose(1, 0, 2)
        mean = first / mass
        yield rows, mean, np.maximum(second / mass - mean**2, FINEST_STEP**2 / 12)


def posterior_draws(
    responses: np.ndarray,
    alpha: np.ndarray,
    beta: np.ndarray,
    rng: np.random.Generator,
    refinement: int = 4,
) -> np.ndarray:
    """One draw of theta for each person and set, shaped (persons, sets).

    A draw is spread over its grid cell, which adds at most 13% / refinement^2 to its variance.
    """
    alpha, beta = tamed(alpha, beta)
    nodes = trait_grid(alpha, beta, refinement).astype(np.float32)
    draws = np.empty((len(responses), len(alpha)))
    for rows, density in _densities(responses, alpha, beta, nodes):
        cumulative = density.cumsum(axis=1)
        share, offset = rng.random((*draws[rows].shape, 2)).T
        cell = (cumulative < (share * cumulative[:, -1]).astype(np.float32)[:, None]).sum(axis=1)
        draws[rows] = (nodes[cell] + (offset - 0.5) * (nodes[1] - nodes[0])).T
    return draws


def rest_scores(responses: np.ndarray, alpha: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """Persons x items: the posterior mean from all answers but that one, under a single set."""
    alpha, beta = tamed(alpha[None], beta[None])
    nodes = trait_grid(alpha, beta).astype(np.float32)
    odds = np.exp((alpha * (nodes[:, None] - beta)).clip(-25, 25))
    scores = np.empty(responses.shape, np.float32)
    for rows, (density,) in _densities(responses, alpha, beta, nodes):
        weights = np.stack([density.T, density.T * nodes])
        # Dividing by an answer's probability takes it out of the posterior.
        mass, first = np.where(responses[rows] == 1, weights @ (1 + 1 / odds), weights @ (1 + odds))
        scores[rows] = first / mass
    return scores


def _densities(
    responses: np.ndarray, alpha: np.ndarray, beta: np.ndarray, nodes: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """For each block of persons, densities shaped (sets, nodes, persons) whose peaks are 1."""
    normaliser = softplus(alpha[:, None] * (nodes[:, None] - beta[:, None]))
    normaliser -= normaliser[:, [len(nodes) // 2]]  # constants would only cost float32 digits
    prior = nodes[:, None] ** 2 / 2
    when_complete = normaliser.sum(axis=2, keepdims=True) + prior
    sets, _, n_items = normaliser.shape
    block = max(64, _BLOCK_CELLS // max(sets * len(nodes), n_items))
    for start in range(0, len(responses), block):
        rows = slice(start, start + block)
        right = responses[rows] == 1
        answered = right | (responses[rows] == 0)
        density = (alpha @ right.astype(np.float32).T)[:, None] * nodes[:, None]
        if answered.all():
            density -= when_complete
        else:
            sums = normaliser.reshape(-1, n_items) @ answered.astype(np.float32).T
            density -= sums.reshape(density.shape)
            density -= prior
        density -= density.max(axis=1, keepdims=True)
        np.maximum(density, -60, out=density)  # denormal numbers are slow
        yield rows, np.exp(density, out=density)
