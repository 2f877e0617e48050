"""Whether the items measure anything together.

A short test on few persons cannot show that they do. So the verdict is that they do not only where
the data show nothing, and would have shown slopes of 0.5.
"""

from enum import Enum, auto

import numpy as np

from irtstudy.estimators.item_choice import asked_and_deviations

_WEAK_SLOPE = 0.5
_MOST_CELLS = 2_000_000


class Coherence(Enum):
    SHOWN = auto()
    UNSHOWN = auto()
    NONE = auto()


def coherence(responses: np.ndarray) -> Coherence:
    """From the answers alone: items with small slopes a and variances v covary by about a^2 v v."""
    asked, deviations = asked_and_deviations(responses[:: 1 + responses.size // _MOST_CELLS])
    variances = (deviations**2).sum(axis=0) / asked.sum(axis=0).clip(1)
    information = (np.sum((asked @ variances) ** 2) - np.sum(asked @ variances**2)) / 2
    products = (np.sum(deviations.sum(axis=1) ** 2) - np.sum(deviations**2)) / 2
    z = products / np.sqrt(max(information, 1e-12))
    if z > 3 or _has_opposed_items(asked, deviations, variances):
        return Coherence.SHOWN
    expected = 0.9 * _WEAK_SLOPE**2 * np.sqrt(information)  # less a tenth for the curves' bend
    # Under ordered categories the bend can take three quarters.
    expected /= 1 if variances.max() <= 0.25 else 4
    if z < expected - 1.645 * (1 + expected * np.sqrt(2 / len(asked))):
        return Coherence.NONE
    return Coherence.SHOWN if z > 1.645 else Coherence.UNSHOWN


def fitted_coherence(slopes: np.ndarray) -> Coherence:
    """From draws x items slopes, for an adaptive test, whose answers never covary."""
    is_flat = np.quantile(np.median(slopes, axis=1), 0.95) < _WEAK_SLOPE
    return Coherence.NONE if is_flat else Coherence.SHOWN


def _has_opposed_items(asked: np.ndarray, deviations: np.ndarray, variances: np.ndarray) -> bool:
    """Reversed items cancel in the sum, but leave an eigenvalue beyond the reach of noise."""
    spread = asked.T @ asked * np.outer(variances, variances)
    z = deviations.T @ deviations / np.sqrt(np.where(spread > 0, spread, np.inf))
    np.fill_diagonal(z, 0)
    partners = np.count_nonzero(spread, axis=0).max()
    noise = 2 * np.sqrt(partners) + partners / np.sqrt(np.median(asked.sum(axis=0)).clip(1))
    return bool(np.linalg.eigvalsh(z)[-1] > noise + 2)
