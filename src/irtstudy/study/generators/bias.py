"""Differential item functioning: which items are biased against the focal group, and how."""

from typing import Literal

import numpy as np

from irtstudy.errors import InputError
from irtstudy.models.irt import IrtModel

DifKind = Literal["uniform", "nonuniform", "balanced"]


def true_dif(n_items: int, share: float | None, size: float | None, kind: DifKind) -> np.ndarray:
    """Each item's size of bias. The last items have it, so a method can be given true anchors."""
    dif = np.zeros(n_items)
    if share is None and size is None and kind == "uniform":
        return dif
    if share is None or size is None:
        absent = [name for name, x in (("dif_share", share), ("dif_size", size)) if x is None]
        raise InputError(f"No item is biased without {' and '.join(absent)}. Add that.")
    count = int(share * n_items + 0.5)
    if share and not count:
        raise InputError(f"A dif_share of {share:g} is none of {n_items} items. Raise it.")
    dif[n_items - count :] = np.resize([size, -size] if kind == "balanced" else size, count)
    return dif


def focal_values(model: IrtModel, values: np.ndarray, dif: np.ndarray, kind: DifKind) -> np.ndarray:
    """The bias is added to each of an item's betas or, if nonuniform, taken from its log slope."""
    if kind == "nonuniform":
        return np.vstack([values[0] * np.exp(-dif), values[1:]])
    return values + model.is_intercept * dif
