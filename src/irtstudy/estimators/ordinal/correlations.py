"""Sample thresholds and polychoric correlations, and each person's influence on them.

These are the first two stages of Muthen's (1984) estimator, with lavaan's conventions. An estimate
differs from its limit by the sum of the persons' influences, so their cross-products are its
covariance. An influence depends on two answers only, and is kept as a slots x slots table.
"""

import numpy as np

from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.numerics.ordinal.pair_likelihood import pair_likelihood
from irtstudy.numerics.ordinal.polychoric import cell_scores, polychorics

PERFECT = 0.99
# Copies are e^5 times likelier at their own correlation than at one that distinct items can have.
_DISTINCT, _LOG_LIKELIHOOD_RATIO = 0.9, 5


def polychoric_correlations(tables: PairTables) -> tuple[np.ndarray, int]:
    """A correlation for each of `tables.pairs` at the margins' thresholds, and pairs evaluated."""
    guess = tables.at_pairs(tables.rough_correlations)
    cuts = tables.cuts(tables.thresholds)
    return polychorics(_without_empty_cells(tables), tables.starts, cuts, tables.pairs, guess)


def copies(tables: PairTables, rho: np.ndarray) -> np.ndarray:
    """Which pairs correlate perfectly, and not by the chance of a thin table."""
    cuts, found = tables.cuts(tables.thresholds), np.abs(rho) > PERFECT
    for pair in np.flatnonzero(found):
        # The pair as a data set of its own, since the kernel's cost grows with all the slots.
        items = tables.pairs[pair]
        slots = np.flatnonzero(np.isin(tables.item_of_slot, items))
        starts = np.append(0, np.cumsum(tables.n_categories[items] + 1))
        alone = tables.counts[np.ix_(slots, slots)], starts, cuts[slots], np.array([[0, 1]])
        own, distinct = (
            pair_likelihood(*alone, at, True)[0]
            for at in (rho[[pair]], _DISTINCT * np.sign(rho[[pair]]))
        )
        found[pair] = own - distinct > _LOG_LIKELIHOOD_RATIO
    return found


def _without_empty_cells(tables: PairTables) -> np.ndarray:
    """Move half a person into the one empty cell of a 2 x 2 table, keeping its margins."""
    first, second = tables.starts[tables.pairs[(tables.n_categories[tables.pairs] == 2).all(1)]].T
    cells = first[:, None] + [0, 0, 1, 1], second[:, None] + [0, 1, 0, 1]
    diagonal = np.array([1.0, -1, -1, 1])
    empty = tables.counts[cells] == 0
    counts = tables.counts.copy()
    counts[cells] += np.outer((empty.sum(axis=1) == 1) * (empty @ diagonal), diagonal / 2)
    return counts


def threshold_influence(tables: PairTables) -> np.ndarray:
    """Thresholds x slots: (1[y <= category] - Phi(tau)) / (n phi(tau))."""
    cut = np.flatnonzero(tables.is_threshold)[:, None]
    _, below, density = tables.cuts(tables.thresholds).T
    item = tables.item_of_slot[cut]
    own = (item == tables.item_of_slot) & tables.is_answer
    lower = np.arange(len(tables.counts)) < cut
    return own * (lower - below[cut]) / (tables.n_answers[item] * density[cut])


def correlation_influence(tables: PairTables, rho: np.ndarray) -> np.ndarray:
    """Slots x slots: a correlation's score, less what the thresholds explain, over information."""
    cuts = tables.cuts(tables.thresholds)
    by_rho, by_lower, by_upper = cell_scores(tables.starts, cuts, tables.pairs, rho)
    weighted = tables.counts * by_rho
    information = tables.sum_by_pair(weighted * by_rho)
    shared = tables.sum_by_cut(weighted * by_lower, weighted * by_upper)
    item = tables.item_of_slot
    explained = (threshold_influence(tables).T @ shared[tables.is_threshold])[:, item]
    inverse = np.divide(1, information, out=np.zeros_like(information), where=information > 1e-12)
    return (by_rho - explained - explained.T) * inverse[item][:, item]
