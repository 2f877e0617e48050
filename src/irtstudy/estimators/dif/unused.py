"""Categories of an ordered item that nobody chose, or that nobody in one group chose."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from irtstudy.models.irt import IrtModel
from irtstudy.models.items.ordered import Graded, Ordered
from irtstudy.models.items.two_pl import TWO_PL


class Used(NamedTuple):
    answers: np.ndarray
    model: IrtModel
    # Categories x items: the answer that each category stands for.
    scores: np.ndarray


def only_used(answers: np.ndarray, model: IrtModel) -> Used:
    """Without the categories that nobody chose, which would count as degrees of freedom."""
    answers, families = answers.copy(), model.families
    scores = np.indices((model.n_categories.max(), model.n_items))[0]
    for item, family in enumerate(model.families):
        has = answers[:, item] >= 0
        if isinstance(family, Ordered):
            used = np.flatnonzero(np.bincount(answers[has, item].astype(int)))
            if len(used) < family.n_categories:
                answers[has, item], scores[: len(used), item] = (
                    used.searchsorted(answers[has, item]),
                    used,
                )
                families[item] = (
                    replace(family, n_categories=len(used)) if len(used) > 2 else TWO_PL
                )
    if families != model.families:
        model = IrtModel.of(families, model.population).sharing_slope(model.shares_slope)
    return Used(answers, model, scores[: model.n_categories.max()])


def closed_gaps(model: IrtModel, item: int, margins: np.ndarray) -> list[np.ndarray]:
    """The model's rows of the thresholds around each inner category that these margins lack.

    A graded item's likelihood peaks where they meet, and would rise on if they could cross.
    """
    if not isinstance(family := model.families[item], Graded):
        return []
    rows = model.table_rows[model.is_intercept[:, item], item]
    return [rows[at : at + 2] for at in np.flatnonzero(margins[1 : family.n_categories - 1] == 0)]
