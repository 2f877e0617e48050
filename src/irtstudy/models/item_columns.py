"""Items of any model, from a column of numbers for each parameter."""

from collections.abc import Mapping, Sequence

import numpy as np

from irtstudy.errors import InputError
from irtstudy.models.catalogue import ItemModel
from irtstudy.models.irt import IrtModel


def items_under(
    spec: ItemModel,
    given: Mapping[str, list[float | None]],
    label: str = "items",
    names: Sequence[str] = (),
) -> tuple[IrtModel, np.ndarray]:
    """The model of these items, and their values. A column is empty where an item lacks it."""
    columns = {name: np.array(values, float) for name, values in given.items()}
    if len(set(map(len, columns.values()))) > 1:
        raise InputError(f"The columns of {label} must have the same length.")
    counts = np.full(len(columns["alpha"]), spec.own.n_categories if spec.own else 2)
    if spec.is_ordered and not spec.own:
        while (name := f"beta_{counts.max()}") in columns and np.isfinite(columns[name]).any():
            counts[np.isfinite(columns[name])] = counts.max() + 1
        if "beta_1" in columns:
            beta = columns.get("beta", columns["beta_1"])
            columns["beta"] = np.where(np.isnan(beta), columns["beta_1"], beta)
    model, names = spec.build(counts), names or [str(item + 1) for item in range(len(counts))]
    for name in {"guessing", "beta_2"} & columns.keys() - {*model.names}:
        if np.nan_to_num(columns[name]).any():
            raise InputError(f"{label} has a {name}, and {spec.name} has none. Name their model.")
    values = np.array([columns.get(name, np.nan * counts) for name in model.names])
    for row, item in np.argwhere(np.isnan(values) & model.exists)[:1]:
        raise InputError(
            f"Item {names[item]} of {label} needs a {model.names[row]} under {spec.name}."
        )
    if np.ptp(values[0, model.shares_slope] if model.shares_slope.any() else 0) > 1e-6:
        raise InputError(f"Under {spec.name} the items need one alpha, and theirs differ.")
    falls = np.diff(model.at_least(values, np.zeros(1)), axis=0, prepend=1, append=0)
    for item in np.flatnonzero((falls > 1e-12).any(axis=0))[:1]:
        raise InputError(
            f"Item {names[item]} of {label} has a negative probability. Thresholds must rise, and "
            "guessing must lie between 0 and 1."
        )
    return model, np.where(model.exists, values, np.nan)
