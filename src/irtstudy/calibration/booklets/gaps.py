"""Whether booklets differ in ability, from the answers to the items that they share."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from irtstudy.estimators.item_choice import asked_and_deviations
from irtstudy.models.population import members

_FALSE_ALARMS = 0.001
_TRIVIAL_GAP = 0.2  # in SDs of theta
# An item that comes late in a booklet is reached by the abler takers. Their mean theta is too high
# by up to this much times the share who left it blank. A gap must hold with and without that.
_SELECTION = 1.5


def differ_in_ability(responses: np.ndarray, booklet: np.ndarray, group: np.ndarray) -> bool:
    """A score test of the booklets' means mu, within groups, and the size of their gaps.

    A standardised answer is its item's mean + loading * mu[booklet] + an error. A person's errors
    may correlate in any way, so the variance is that of each person's part of the score.
    """
    by_group: Sequence[np.ndarray | slice] = members(group) if group.any() else [slice(None)]
    blocks = [asked_and_deviations(responses[rows], np.float32) for rows in by_group]
    loadings, sds = loadings_and_sds(blocks)
    n = booklet.max() + 1
    (score, blanks), (variance, information) = np.zeros((2, n)), np.zeros((2, n, n))
    for rows, (asked, deviations) in zip(by_group, blocks, strict=True):
        is_in = np.eye(n, dtype=np.float32)[booklet[rows]]
        counts = (is_in.T @ asked).astype(float)
        totals = counts.sum(axis=0)
        shares, weights = counts / totals.clip(1), loadings / sds
        score += is_in.T @ (deviations @ weights)
        weights *= np.sqrt(totals / (totals - 1).clip(1))  # as the item's mean is estimated
        expected = deviations @ (shares * weights).T.astype(np.float32)
        parts = (is_in * (deviations @ weights)[:, None] - expected).astype(float)
        variance += parts.T @ parts
        information += np.diag(counts @ loadings**2) - counts * loadings**2 @ shares.T
        rates = counts / is_in.sum(axis=0).clip(1)[:, None]
        blanks += counts * ((shares * rates).sum(axis=0) - rates) @ loadings**2
    return all(_is_clear(x, variance, information) for x in (score, score - _SELECTION * blanks))


def _is_clear(score: np.ndarray, variance: np.ndarray, information: np.ndarray) -> bool:
    values, vectors = np.linalg.eigh(variance)
    varies = values > 1e-8 * max(values[-1], 1)
    statistic = np.sum((score @ vectors[:, varies]) ** 2 / values[varies])
    if not varies.any() or chdtrc(varies.sum(), statistic) > _FALSE_ALARMS:
        return False
    inverse = np.linalg.pinv(information, 1e-8, hermitian=True)
    means, covariance = inverse @ score, inverse @ variance @ inverse
    own = covariance.diagonal()
    errors = np.sqrt((own[:, None] + own - 2 * covariance).clip(0))
    return bool(np.max(means[:, None] - means - errors) > _TRIVIAL_GAP)


def loadings_and_sds(blocks: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """One factor by alternating least squares, from each group's `asked_and_deviations`.

    It never forms the items' correlations, and finds the sign of an item that is worded in reverse.
    """
    counts = np.sum([asked.sum(axis=0) for asked, _ in blocks], axis=0)
    squares = np.sum([np.einsum("pi,pi->i", x, x) for _, x in blocks], axis=0)
    sds = np.sqrt(np.where(squares > 0, squares / counts.clip(1), 1))
    loadings = np.ones_like(sds)
    for _ in range(4):
        earlier = loadings * (squares > 0) / np.sqrt(np.mean(loadings**2) + 1e-12)
        # Over each answer's partners, which are the person's other answers.
        products = sum(x @ (earlier / sds) @ x for _, x in blocks) / sds - counts * earlier
        weights = sum(asked @ earlier**2 @ asked for asked, _ in blocks) - counts * earlier**2
        loadings = products / weights.clip(1)
    # The correlations are now about loadings x earlier, whose two scales must be made alike.
    return loadings / (np.mean(loadings**2) + 1e-12) ** 0.25, sds
