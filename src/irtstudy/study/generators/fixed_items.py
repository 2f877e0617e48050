"""Item parameters that stay the same in every replication."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from irtstudy.errors import InputError
from irtstudy.models.catalogue import ItemModel
from irtstudy.models.irt import IrtModel

_NO_PARAMETERS = {"item", "id", "name"}


class FixedItems(BaseModel):
    """Given as a file or a calibration's folder; stored as numbers, so replays need neither."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    alpha: list[float] = Field(min_length=2)
    beta: list[float]

    @model_validator(mode="before")
    @classmethod
    def _read_if_path(cls, value: Any) -> Any:
        return _read(Path(value), ("alpha", "beta")) if isinstance(value, str | Path) else value

    @model_validator(mode="after")
    def _same_length(self) -> Self:
        if len(self.alpha) != len(self.beta):
            raise ValueError("alpha and beta must have the same length")
        return self


class ModelItems(BaseModel):
    """The same for any model: a column for each parameter, empty where an item lacks it."""

    model_config = ConfigDict(extra="allow", frozen=True, allow_inf_nan=False)
    __pydantic_extra__: dict[str, list[float | None]]

    alpha: list[float] = Field(min_length=2)

    @model_validator(mode="before")
    @classmethod
    def _read_if_path(cls, value: Any) -> Any:
        return _read(Path(value)) if isinstance(value, str | Path) else value

    def under(self, spec: ItemModel) -> tuple[IrtModel, dict[str, np.ndarray]]:
        """The model of these items, and their true values."""
        columns = {name: np.array(values, float) for name, values in self}
        if len(set(map(len, columns.values()))) > 1:
            raise InputError("The columns of items must have the same length.")
        counts = np.full(len(self.alpha), spec.own.n_categories if spec.own else 2)
        if spec.is_ordered and not spec.own:
            while (name := f"beta_{counts.max()}") in columns and np.isfinite(columns[name]).any():
                counts[np.isfinite(columns[name])] = counts.max() + 1
            if "beta_1" in columns:
                beta = columns.get("beta", columns["beta_1"])
                columns["beta"] = np.where(np.isnan(beta), columns["beta_1"], beta)
        if spec.is_ordered and counts.max() == 2 and "beta_1" not in columns:
            raise InputError(
                f"Under {spec.name}, items needs the columns beta_1, beta_2 and so on."
            )
        model = spec.build(counts)
        for name in {"guessing", "beta_2"} & columns.keys() - {*model.names}:
            if np.nan_to_num(columns[name]).any():
                raise InputError(f"items has a {name}, and {spec.name} has none. Name their model.")
        values = np.array([columns.get(name, np.nan * counts) for name in model.names])
        for row, item in np.argwhere(np.isnan(values) & model.exists)[:1]:
            raise InputError(
                f"Item {item + 1} of items needs a {model.names[row]} under {spec.name}."
            )
        if np.ptp(values[0, model.shares_slope] if model.shares_slope.any() else 0) > 1e-6:
            raise InputError(f"Under {spec.name} the items need one alpha, and theirs differ.")
        chances = model.at_least(values, np.zeros(1))
        for item in np.flatnonzero((np.diff(chances, axis=0, prepend=1, append=0) > 1e-12).any(0))[
            :1
        ]:
            raise InputError(
                f"Item {item + 1} of items has a negative probability. Thresholds must rise, and "
                "guessing must lie between 0 and 1."
            )
        return model, model.reported(values)


def _read(path: Path, needed: tuple[str, ...] = ()) -> dict[str, list[float | None]]:
    """The `needed` columns, which must be full; or else alpha and every column of numbers."""
    from irtstudy.calibration.stored import load_items
    from irtstudy.names import find_name, folded
    from irtstudy.reading.cells import as_number
    from irtstudy.reading.formats import open_table
    from irtstudy.reading.table import text_column

    if path.is_dir():
        items = load_items(path).drop(columns="item")
        if needed and len(items.columns) > len(needed):
            raise InputError(
                f"{path} is not a 2PL calibration. Give its model, under the generator irt"
            )
        return items.astype(object).where(items.notna(), None).to_dict("list")
    table = open_table(path.resolve(), None, None, None, has_key=False)
    places = {name: find_name(name, table.names, table.label) for name in needed or ["alpha"]}
    batches = ([text_column(cells).to_pylist() for cells in batch] for batch in table.batches())
    rows = [row for batch in batches for row in zip(*batch, strict=True)]
    for column, name in enumerate([] if needed else map(folded, table.names)):
        if name.isidentifier() and any(as_number(row[column]) is not None for row in rows):
            places |= {} if name in _NO_PARAMETERS else {name: column}
    columns: dict[str, list[float | None]] = {name: [] for name in places}
    for record, row in enumerate(rows):
        for name, column in places.items() if any(row) else ():
            is_absent = not needed and name != "alpha" and row[column].lower() in ("", "na")
            if (number := as_number(row[column])) is None and not is_absent:
                raise InputError(f"{table.place(record, column)}: '{row[column]}' is not a number")
            columns[name].append(number)
    return columns
