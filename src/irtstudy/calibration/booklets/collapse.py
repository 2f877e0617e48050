"""Whether the shared items covary too little within groups, as they do when they chose the group.

Within a cohort, one ability lies behind all answers. So for shared items i and j and own items k
and l, cov(i, j) cov(k, l) is at least cov(i, k) cov(j, l). Routing lowers cov(i, j) far more than
the others. That shows in large samples even where chance blurs the cut.
"""

import numpy as np

from irtstudy.estimators.item_choice import asked_and_deviations

_MOST_ITEMS, _CRITICAL_Z = 40, 2
_ALLOWED = 1.05  # as real items never quite measure one thing


def has_collapsed(parts: list[tuple[np.ndarray, np.ndarray]]) -> bool:
    """From each group's weighted answers to the shared items and to its own."""
    excess = variance = 0.0
    for shared, own in parts:
        if min(shared.shape[1], own.shape[1]) < 2:
            continue
        x, y = (asked_and_deviations(a[:, :_MOST_ITEMS])[1] for a in (shared, own))
        sum_x, sum_y = x.sum(axis=1), y.sum(axis=1)
        # Each person's products, summed over the pairs of different items.
        xx, yy, xy = sum_x**2 - (x**2).sum(axis=1), sum_y**2 - (y**2).sum(axis=1), sum_x * sum_y
        cross = x.T @ y / len(x)
        across = cross.sum() ** 2 + (cross**2).sum()
        across -= (cross.sum(axis=0) ** 2).sum() + (cross.sum(axis=1) ** 2).sum()
        influence = 2 * xy.mean() * xy - _ALLOWED * (xx.mean() * yy + yy.mean() * xx)
        precision = len(x) / (influence.var() + 1e-12)
        scale = abs(across) * precision  # a group counts by how much could collapse in it
        excess += scale * (across - _ALLOWED * xx.mean() * yy.mean())
        variance += scale**2 / precision
    return bool(excess > _CRITICAL_Z * np.sqrt(variance))
