"""The nodes on which theta is integrated out, in scoring and in marginal maximum likelihood.

`alpha` and `beta` are shaped (sets, items), and one grid serves every set.
"""

import numpy as np

FINEST_STEP = 0.01
# A steeper item is a step function to within 0.02 in theta, and would only cost grid points.
_STEEPEST = 50.0
_TRIAL_LIMITS = np.array([0, 2, 3, 4, 5, 6, 7, 8, 10, 13, 17, 22, 30], np.float32)


def trait_grid(
    alpha: np.ndarray, beta: np.ndarray, refinement: float = 1, booklets: np.ndarray | None = None
) -> np.ndarray:
    """Nodes close enough for the narrowest posterior, and wide enough for the outermost.

    The rule's error is about exp(-2 pi^2 sd^2 / step^2), and 1 / sd^2 <= 1 + sum alpha^2 / 4.
    The sum is over all items, or over each column of the items x booklets mask `booklets`.
    """
    squares = (alpha**2).sum(axis=1) if booklets is None else alpha**2 @ booklets
    step = max(1.25 / np.sqrt(1 + squares.max() / 4), FINEST_STEP) / refinement
    below, above = (np.ceil(_upper_limit(alpha, side * beta) / step) for side in (-1, 1))
    return step * np.arange(-below, above + 1)


def _upper_limit(alpha: np.ndarray, beta: np.ndarray) -> float:
    """Where the posterior of the highest possible response pattern has fallen to e^-12."""
    theta = _TRIAL_LIMITS[:, None]
    depth = softplus(np.abs(alpha) * (beta - theta[:, None])).sum(axis=2) + theta**2 / 2
    last_inside = np.flatnonzero((depth < depth.min(axis=0) + 12).any(axis=1))[-1]
    return max(5.0, float(_TRIAL_LIMITS[min(last_inside + 1, len(theta) - 1)]))


def tamed(alpha: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Parameters that fit float32 and give the same posterior, however wild the estimates."""
    usable = np.isfinite(alpha) & np.isfinite(beta) & (np.abs(alpha) > 1e-12)
    alpha = np.where(usable, alpha, 0).clip(-_STEEPEST, _STEEPEST)
    # Further out, an item's log likelihood is flat or straight over the whole of any grid.
    reach = _TRIAL_LIMITS[-1] + 20 / np.where(usable, np.abs(alpha), 1)
    beta = np.where(usable, beta, 0).clip(-reach, reach)
    return alpha.astype(np.float32), beta.astype(np.float32)


def softplus(x: np.ndarray) -> np.ndarray:
    """log(1 + e^x), several times faster than numpy's logaddexp."""
    return np.maximum(x, 0) + np.log(1 + np.exp(-np.minimum(np.abs(x), 30)))
