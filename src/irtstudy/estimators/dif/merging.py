"""Joining an ordered item's categories, until every group that is compared chose each of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from irtstudy.models.irt import IrtModel
from irtstudy.models.items.ordered import Ordered
from irtstudy.models.items.two_pl import TWO_PL


class Merged(NamedTuple):
    answers: np.ndarray
    model: IrtModel
    # Categories x items: the mean of the answers that each category now stands for.
    scores: np.ndarray


def merged(answers: np.ndarray, model: IrtModel, is_compared: np.ndarray) -> Merged:
    """`is_compared` is groups x items."""
    assert model.population
    group, families = model.population.group, model.families
    answers, scores = answers.copy(), np.indices((model.n_categories.max(), model.n_items))[0] * 1.0
    for item, family in enumerate(model.families):
        if not isinstance(family, Ordered):
            continue
        has, size = answers[:, item] >= 0, family.n_categories
        codes = answers[has, item].astype(int)
        counts = np.bincount(group[has] * size + codes, minlength=len(is_compared) * size)
        counts = counts.reshape(-1, size)
        new = _joined(np.vstack([counts.sum(axis=0), counts[is_compared[:, item]]]))
        if new[-1] < size - 1:
            weights = counts.sum(axis=0) + 1e-9
            means = np.bincount(new, weights * np.arange(size)) / np.bincount(new, weights)
            answers[has, item], scores[: len(means), item] = new[codes], means
            families[item] = replace(family, n_categories=len(means)) if new[-1] > 1 else TWO_PL
    if families != model.families:
        plain, tied = IrtModel.of(families, model.population), np.flatnonzero(model.shares_slope)
        model = replace(plain, table=plain.table.tying(tied)) if len(tied) else plain
    return Merged(answers, model, scores[: model.n_categories.max()])


def _joined(counts: np.ndarray) -> np.ndarray:
    """Each category's new number. An empty one joins its smaller neighbour, until two are left."""
    new = np.arange(counts.shape[1])
    while new[-1] > 1:
        sums = counts @ (new[:, None] == np.arange(new[-1] + 1))
        if sums.all():
            break
        empty = sums.min(axis=0).argmin()
        below, above = np.r_[np.inf, sums[0], np.inf][[empty, empty + 2]]
        new -= new >= empty + (above < below)
    return new
