"""What --anchor names: a calibration, or a table of item parameters."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from irtstudy.calibration.categories import Scale
from irtstudy.calibration.item_table import TURNED, UNCHOSEN
from irtstudy.calibration.storage.stored import (
    StoredCalibration,
    StoredItem,
    load_calibration,
)
from irtstudy.errors import InputError, listed
from irtstudy.estimators.marginal.scoring import IMPUTATIONS
from irtstudy.models.catalogue import DEFAULT_MODEL, ItemModel, find_model
from irtstudy.models.irt import IrtModel
from irtstudy.models.item_columns import items_under
from irtstudy.names import folded
from irtstudy.reading.item_parameters import ItemTable, read_item_table

_STATISTICS = "n_answered|proportion_right|item_rest_correlation|fit_p|fit_rmsd"
_FAR_BETA, _FLAT_SLOPE, _WILD_LOGIT = 8, 0.15, 45


@dataclass(frozen=True)
class Bank:
    label: str
    # Those with estimates.
    items: list[StoredItem]
    spec: ItemModel
    # The labels of the codes from 1.
    categories: list[str]
    # A table does not say which code stands for an ordered item's lowest category.
    has_codes: bool

    def find(self, names: list[str]) -> list[StoredItem | None]:
        by_name = {folded(item.name): item for item in self.items}
        return [by_name.get(folded(name)) for name in names]

    def check_shares_items(self, names: list[str]) -> None:
        if not any(self.find(names)):
            raise InputError(
                f"--anchor: {self.label} shares no item with the answers, so nothing ties them to "
                f"its scale. It has {listed([item.name for item in self.items], 6)}, and they have "
                f"{listed(names, 6)}. Give the common items the same names."
            )

    def check_categories(self, labels: list[str]) -> None:
        own, given = (list(map(folded, x)) for x in (self.categories, labels))
        if own != given and sorted(own) == sorted(given):
            raise InputError(
                f"--categories has the labels of {self.label} in another order. Leave it out: "
                f"they are {listed(self.categories)}."
            )

    def counting_from(self, lowest: int) -> Self:
        """With this code for the lowest category of an ordered item, unless it has its own."""
        if self.has_codes:
            return self
        items = [
            item.with_scale(Scale.of(range(lowest, lowest + len(item.codes))))
            if len(item.codes) > 2
            else item
            for item in self.items
        ]
        return type(self)(self.label, items, self.spec, self.categories, has_codes=True)


def open_bank(anchor: Any, model: str | None) -> Bank:
    """`model` is the one that the user named, if any."""
    if isinstance(stored := getattr(anchor, "stored", None), StoredCalibration):
        return _of_calibration("the calibration", stored.trusted(), model)
    if not isinstance(anchor, str | os.PathLike | pd.DataFrame):
        raise InputError("anchor is a calibration, its folder, or a table of item parameters.")
    if not isinstance(anchor, pd.DataFrame) and (
        Path(anchor).is_dir() or Path(anchor).suffix == ".json"
    ):
        return _of_calibration(str(anchor), load_calibration(Path(anchor)), model)
    return _of_table(read_item_table(anchor), model)


def _of_calibration(label: str, stored: StoredCalibration, model: str | None) -> Bank:
    spec = stored.spec if model is None else find_model(model)
    own = stored.irt_model([item.name for item in stored.estimated])
    is_covered = spec.is_ordered or own.n_categories.max() == 2
    if not (is_covered and _are_alike(own, spec.build(own.n_categories))):
        raise InputError(
            f"--anchor: {label} has the model {stored.spec.name}, and {spec.name} would read its "
            "items in another way. Leave out --model."
        )
    return Bank(label, stored.estimated, spec, stored.categories, has_codes=True)


def _are_alike(one: IrtModel, other: IrtModel) -> bool:
    return one.families == other.families and (one.shares_slope == other.shares_slope).all()


def _of_table(table: ItemTable, name: str | None) -> Bank:
    label, names, columns, flags = table
    if names is None or not columns.keys() & {"beta", "beta_1"}:
        raise InputError(
            f"--anchor: {label} needs the columns item, alpha and beta, or beta_1, beta_2 and so "
            "on for ordered items. Or give the folder that `irtstudy calibrate --out` made."
        )
    for which, flag in zip(names, flags, strict=False):
        if TURNED in flag or UNCHOSEN in flag:
            raise InputError(
                f"--anchor: {label} says '{flag}' of {which}, but not which code is which of its "
                "categories. Give the calibration's folder instead."
            )
    # An item that was not fitted has a row without numbers.
    betas = [columns[key] for key in ("beta", "beta_1") if key in columns]
    rows = [row for row in range(len(names)) if any(beta[row] is not None for beta in betas)]
    names = [names[row] for row in rows]
    columns = {key: [values[row] for row in rows] for key, values in columns.items()}
    keys = list(map(folded, names))
    for place in (place for place, key in enumerate(keys) if not key or key in keys[:place]):
        fault = f"names '{names[place]}' twice" if keys[place] else "has a row without a name"
        raise InputError(f"--anchor: {label} {fault}. Give each item one row with its name.")
    spec = find_model(name or _model_of(label, columns))
    _refuse_other_columns(label, columns, spec)
    columns.setdefault("alpha", [1.0] * len(names))
    model, values = items_under(spec, columns, label, names)
    _check_scale(label, names, model, values)
    draws = model.reported(_drawn(model, values, columns))
    estimates, items = model.reported(values), []
    for place, count in enumerate(model.n_categories):
        item = StoredItem(name=names[place]).with_scale(Scale.of(range(count)))
        own = (
            {key: x[..., place].tolist() for key, x in part.items()} for part in (estimates, draws)
        )
        items.append(item.with_numbers(*own))
    return Bank(label, items, spec, [], has_codes=False)


def _refuse_other_columns(
    label: str, columns: dict[str, list[float | None]], spec: ItemModel
) -> None:
    """Any other numbers may be a parameter, without which the items would be misread."""
    own = "|".join(
        ["alpha", "guessing", r"(beta|intercept)(_\d+)?", *(spec.own.extras if spec.own else ())]
    )
    known = rf"({own})(_sd|_lower|_upper)?|{_STATISTICS}"
    for name, values in columns.items():
        # mirt lists an upper asymptote of 1 for every item.
        if not (re.fullmatch(known, name) or (name == "u" and set(values) == {1})):
            raise InputError(
                f"--anchor: {label} has a column '{name}', which is no parameter of {spec.name}. "
                "Name it alpha, beta or guessing if it is one of those, or else delete it."
            )


def _check_scale(label: str, names: list[str], model: IrtModel, values: np.ndarray) -> None:
    slopes, places = np.abs(values[0]), np.abs(model.reported(values)[model.location])
    if np.median(places) > _FAR_BETA or np.median(slopes) < _FLAT_SLOPE:
        raise InputError(
            f"--anchor: {label} is not on a scale with a mean near 0 and an SD near 1. If yours "
            "has mean M and SD S, give (beta - M) / S and alpha * S."
        )
    for item in np.flatnonzero(slopes * (1 + places) > _WILD_LOGIT)[:1]:
        raise InputError(f"--anchor: {label} gives {names[item]} a value far too large. Check it.")


def _model_of(label: str, columns: dict[str, list[float | None]]) -> str:
    if "beta_2" in columns:
        raise InputError(
            f"--anchor: {label} has ordered items. Say with --model whether they are graded, gpcm "
            "or pcm."
        )
    if any(columns.get("guessing", ())):
        return "3pl"
    return (
        "rasch"
        if len(set(columns.get("alpha", [1]))) == 1 < len(columns["beta"])
        else DEFAULT_MODEL
    )


def _drawn(
    model: IrtModel, values: np.ndarray, columns: dict[str, list[float | None]]
) -> np.ndarray:
    """Imputations from the columns alpha_sd, beta_sd and so on, taken as independent errors."""
    sds = np.array([columns.get(f"{n}_sd", [0] * model.n_items) for n in model.names], float)
    noise = np.random.default_rng(0).standard_normal((len(values), IMPUTATIONS, model.n_items))
    noise[0][:, model.shares_slope] = noise[0, :, :1]
    noise -= noise.mean(axis=1, keepdims=True)
    noise *= np.nan_to_num(sds)[:, None] / noise.std(axis=1, ddof=1, keepdims=True)
    # Applied to the working values, which keep within their bounds and have the right mean.
    working, step = model.to_working(values[:, None]), 1e-4
    change = (model.to_working(values[:, None] + step * noise) - working) / step
    return np.where(noise.any(axis=(0, 1)), model.from_working(working + change), values[:, None])
