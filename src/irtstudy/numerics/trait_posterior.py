"""The posterior of theta under the 2PL and N(0, 1), by the trapezoid rule on one shared grid.

    log p(theta | y) = theta sum_i y_i alpha_i - sum_(i answered) softplus(alpha_i (theta - beta_i))
                       - theta^2 / 2 + constant

Both sums are matrix products. `alpha` and `beta` are shaped (sets, items): every person is scored
under each set of item parameters. An item whose parameters are not finite counts as unanswered.
"""

from collections.abc import Iterator

import numpy as np

# A steeper item is a step function to within 0.02 in theta, and would only cost grid points.
_STEEPEST = 50.0
_TRIAL_LIMITS = np.array([0, 2, 3, 4, 5, 6, 7, 8, 10, 13, 17, 22, 30], np.float32)
_FINEST_STEP = 0.01
_BLOCK_CELLS = 1 << 17  # the working array stays in the processor's cache


def posterior_moments(
    responses: np.ndarray, alpha: np.ndarray, beta: np.ndarray
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For each block of persons: its rows, then means and variances shaped (sets, persons)."""
    alpha, beta = _tamed(alpha, beta)
    nodes = _grid(alpha, beta)
    powers = np.stack([np.ones_like(nodes), nodes, nodes**2])
    for rows, density in _densities(responses, alpha, beta, nodes):
        mass, first, second = (powers @ density).astype(float).transpose(1, 0, 2)
        mean = first / mass
        yield rows, mean, np.maximum(second / mass - mean**2, _FINEST_STEP**2 / 12)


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
    alpha, beta = _tamed(alpha, beta)
    nodes = _grid(alpha, beta, refinement)
    draws = np.empty((len(responses), len(alpha)))
    for rows, density in _densities(responses, alpha, beta, nodes):
        cumulative = density.cumsum(axis=1)
        share, offset = rng.random((*draws[rows].shape, 2)).T
        cell = (cumulative < (share * cumulative[:, -1]).astype(np.float32)[:, None]).sum(axis=1)
        draws[rows] = (nodes[cell] + (offset - 0.5) * (nodes[1] - nodes[0])).T
    return draws


def _densities(
    responses: np.ndarray, alpha: np.ndarray, beta: np.ndarray, nodes: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """For each block of persons, densities shaped (sets, nodes, persons) whose peaks are 1."""
    normaliser = _softplus(alpha[:, None] * (nodes[:, None] - beta[:, None]))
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


def _grid(alpha: np.ndarray, beta: np.ndarray, refinement: int = 1) -> np.ndarray:
    """Nodes close enough for the narrowest posterior, and wide enough for the outermost.

    The rule's error is about exp(-2 pi^2 sd^2 / step^2), and 1 / sd^2 <= 1 + sum alpha^2 / 4.
    """
    step = max(1.25 / np.sqrt(1 + (alpha**2).sum(axis=1).max() / 4), _FINEST_STEP) / refinement
    below, above = (np.ceil(_upper_limit(alpha, side * beta) / step) for side in (-1, 1))
    return (step * np.arange(-below, above + 1)).astype(np.float32)


def _upper_limit(alpha: np.ndarray, beta: np.ndarray) -> float:
    """Where the posterior of the highest possible response pattern has fallen to e^-12."""
    theta = _TRIAL_LIMITS[:, None]
    depth = _softplus(np.abs(alpha) * (beta - theta[:, None])).sum(axis=2) + theta**2 / 2
    last_inside = np.flatnonzero((depth < depth.min(axis=0) + 12).any(axis=1))[-1]
    return max(5.0, float(_TRIAL_LIMITS[min(last_inside + 1, len(theta) - 1)]))


def _tamed(alpha: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Parameters that fit float32 and give the same posterior, however wild the estimates."""
    usable = np.isfinite(alpha) & np.isfinite(beta) & (np.abs(alpha) > 1e-12)
    alpha = np.where(usable, alpha, 0).clip(-_STEEPEST, _STEEPEST)
    # Further out, an item's log likelihood is flat or straight over the whole of any grid.
    reach = _TRIAL_LIMITS[-1] + 20 / np.where(usable, np.abs(alpha), 1)
    beta = np.where(usable, beta, 0).clip(-reach, reach)
    return alpha.astype(np.float32), beta.astype(np.float32)


def _softplus(x: np.ndarray) -> np.ndarray:
    """log(1 + e^x), several times faster than numpy's logaddexp."""
    return np.maximum(x, 0) + np.log(1 + np.exp(-np.minimum(np.abs(x), 30)))
