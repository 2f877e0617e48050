"""What every test of differential item functioning gives."""

from dataclasses import dataclass, field

import numpy as np

from irtstudy.estimators.result import Estimate, Fit
from irtstudy.estimators.settings import Dif


@dataclass(frozen=True, kw_only=True)
class DifFit(Fit):
    """Its `tests["dif"]` has the p-values. Numbers are NaN for an item that was not tested."""

    statistic: np.ndarray
    df: np.ndarray
    # Whether the item helped to put the groups on one scale.
    is_anchor: np.ndarray
    # By each group but the reference: how much higher its members score on each item than equally
    # able members of the reference, on average over that group.
    effects: dict[int, Estimate]
    # A model's parameters, shaped (names, groups, items).
    by_group: np.ndarray | None = None
    # Categories x items: what each category of that model is worth, if not its number.
    scores: np.ndarray | None = None
    # What else a method reports for each item.
    columns: dict[str, np.ndarray] = field(default_factory=dict)


def given_anchors(settings: Dif, n_items: int) -> np.ndarray | None:
    """As a mask."""
    return np.isin(np.arange(1, n_items + 1), settings.anchors) if settings.anchors else None
