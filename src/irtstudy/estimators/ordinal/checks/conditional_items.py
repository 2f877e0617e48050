"""Items whose being answered depends on the answer to another. Pair tables cannot allow for it."""

import numpy as np
from scipy.special import ndtri

from irtstudy.estimators.faults import Cause, Fault, fault_at
from irtstudy.estimators.item_choice import NOTABLE_CORRELATION
from irtstudy.estimators.ordinal.tables import PairTables

_FALSE_ALARMS = 0.001


def conditional_items(tables: PairTables) -> Fault | None:
    """Correlate each item's answers with whether each other item is missing."""
    if (tables.n_answers == tables.n_persons).all() or not tables.n_answers.all():
        return None
    scores, variance = tables.normal_scores
    n = tables.n_answers[:, None]
    skipped = n - tables.n_together
    products = tables.sum_by_item(tables.counts[~tables.is_answer] * scores).T
    # A rare answer and a rare gap meet more often than the normal curve says.
    testable = np.minimum(skipped, tables.n_together) * variance[:, None] >= 5
    spread = np.where(testable, variance[:, None] * skipped * tables.n_together, np.inf)
    critical = -ndtri(_FALSE_ALARMS / 2 / max(testable.sum(), 1))
    found = np.abs(products) / np.sqrt(spread) > np.maximum(NOTABLE_CORRELATION, critical / n**0.5)
    return fault_at(Cause.CONDITIONAL_ITEMS, found.any(axis=0))
