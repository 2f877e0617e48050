"""Finding a code for no answer that lies next to the scale, as 0 does beside 1 to 5.

Those who chose an item's true lowest category are lower on the related items than those who chose
its other low categories. Those who gave no answer are about average. The same holds at the top.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from irtstudy.errors import InputError, listed
from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.names import joined

# The chance of an alarm, were an end category no more extreme than the categories beside it.
_FALSE_ALARMS = 5e-4
# A code must lie at least this share of the way from those categories to the average.
_LEAST_SHIFT = 0.5
# In real data a few odd persons can disorder a code this rare, so it needs this many errors.
_RARE, _ERRORS_IF_RARE = 0.02, 6.0
# Items are related if their correlation is this many standard errors from 0.
_RELATED = 2.0


class _Finding(NamedTuple):
    z: float
    code: int
    end: str
    items: list[str]


class _Scores(NamedTuple):
    """By slot: 1 for an answer that counts, and its score, standardized within the item."""

    counted: np.ndarray
    values: np.ndarray


def refuse_missing_codes(
    tables: PairTables, names: list[str], pattern: np.ndarray, missing: list[str]
) -> None:
    """`pattern` is items x factors, and `missing` has the codes that the user gave."""
    if "" not in missing and (worst := max(_findings(tables, names, pattern), default=None)):
        is_everywhere = len(worst.items) == sum(worst.code in used for used in tables.categories)
        raise InputError(
            f"The code {worst.code} is out of order in {listed(worst.items)}: those who chose it "
            f"are not the {worst.end} on the other items. If it means no answer, give "
            f"--missing {worst.code}, or empty those cells if other items use it as a category. "
            "If every code belongs to the scale, give --missing ''.",
            {"missing": joined([*missing, str(worst.code)])} if is_everywhere else None,
        )


def _findings(tables: PairTables, names: list[str], pattern: np.ndarray) -> Iterator[_Finding]:
    first, last = tables.starts[:-1], tables.starts[1:] - 2
    for end, slots, opposite, sign in (("lowest", first, last, 1), ("highest", last, first, -1)):
        codes = np.array([sign * min(sign * used) for used in tables.categories])
        for code in np.unique(codes[tables.n_categories > 2]):
            has_code = (codes == code) & (tables.n_categories > 2)
            low, merged = _low_side(tables, slots[has_code], sign)
            # Persons who skip many items look extreme while the code counts on the other items.
            # Without it alone, persons who favour both ends would look opposite, so both ends go.
            ends = np.append(slots[has_code], opposite[has_code & (tables.n_categories > 4)])
            for ignored in (ends[:0], ends):
                others = _scores(tables, sign * tables.normal_scores[0], ignored)
                found, expected = _disorder(tables, slots, low, merged, others)
                # The evidence is pooled over all items with the code, or else over a factor's.
                for sets in (has_code[None], (pattern.T != 0) & has_code):
                    share = _ratio(sets @ tables.margins[slots], sets @ tables.n_answers)
                    if (z := _alarms(sets, share, found, expected)).any():
                        items = np.array(names)[sets[z > 0].any(axis=0)]
                        yield _Finding(z.max(), int(code), end, items.tolist())
                        break


def _alarms(
    sets: np.ndarray, share: np.ndarray, found: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """For each set of items its pooled z if the code is out of order there, and otherwise 0."""
    z_expected = np.sqrt(sets @ expected**2)
    z = _ratio(sets @ (expected * found), z_expected)
    critical = np.where(share < _RARE, _ERRORS_IF_RARE, -ndtri(_FALSE_ALARMS / len(sets)))
    return z * (z > np.maximum(critical, _LEAST_SHIFT * z_expected))


def _scores(tables: PairTables, values: np.ndarray, ignored: np.ndarray) -> _Scores:
    counted = tables.is_answer.astype(float)
    counted[ignored] = 0
    values = values - _item_means(tables, values, counted)
    return _Scores(counted, counted * values / np.sqrt(_item_means(tables, values**2, counted)))


def _low_side(tables: PairTables, code_slots: np.ndarray, sign: int) -> tuple[np.ndarray, _Scores]:
    """Weights for the other low categories, and scores that put the code at their mean.

    A correlation from those scores is independent of the gap between the code and those
    categories, so choosing items by it cannot make a gap appear.
    """
    values = _scores(tables, sign * tables.normal_scores[0], code_slots).values
    low = np.maximum(-values, 0)
    values[code_slots] = _item_means(tables, values, low)[code_slots]
    return low, _scores(tables, values, code_slots[:0])


def _disorder(
    tables: PairTables, slots: np.ndarray, low: np.ndarray, own: _Scores, others: _Scores
) -> tuple[np.ndarray, np.ndarray]:
    """How far each item's slot lies above its `low` categories, and how far the average does.

    Both are in standard errors, on a weighted sum of the related items' scores.
    """

    def by_item(weights: np.ndarray, table: np.ndarray) -> np.ndarray:
        return sparse.csr_array((weights, np.arange(len(weights)), tables.starts)) @ table

    # Slots x other items: how many in the slot gave an answer that counts, and their scores' sums.
    n, totals, squares = (
        by_item(weights, tables.counts).T.copy() for weights in (*others, others.values**2)
    )
    n_both, n_low = by_item(own.counted, n), by_item(low, n)
    on_low = _ratio(by_item(low, totals), n_low)
    gap = _ratio(totals[slots], n[slots]) - on_low
    # Skewed scores vary more among the persons at their long end.
    variance = np.maximum(_ratio(by_item(low, squares), n_low) - on_low**2, 1)
    sd = np.sqrt(variance * (_ratio(1, n[slots]) + _ratio(by_item(low**2, n), n_low**2)))

    average = _ratio(by_item(own.counted, totals), n_both)
    correlation = _ratio(by_item(own.values, totals) - average * by_item(own.values, n), n_both)
    is_related = (np.abs(correlation) * np.sqrt(n_both) > _RELATED) & (n[slots] * n_low > 0)
    np.fill_diagonal(is_related, False)
    weights = _ratio(correlation * is_related, sd)
    among = _ratio(by_item(others.values, totals), by_item(others.counted, n))
    error = np.sqrt(np.abs(np.vecdot(weights @ among, weights)))
    found = _ratio(np.vecdot(weights, _ratio(gap, sd)), error)
    return found, _ratio(-own.values[slots] * np.vecdot(weights, weights), error)


def _item_means(tables: PairTables, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each slot, the weighted mean of the values over the answers to its item."""
    weights = tables.margins * weights
    return (tables.sum_by_item(weights * values) / tables.sum_by_item(weights))[tables.item_of_slot]


def _ratio(above: np.ndarray | float, below: np.ndarray) -> np.ndarray:
    """0 where there is nothing to divide by."""
    return np.divide(above, below, out=np.zeros_like(below), where=below > 0)
