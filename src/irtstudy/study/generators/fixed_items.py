"""Item parameters that stay the same in every replication."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from irtstudy.errors import InputError
from irtstudy.models.catalogue import ItemModel
from irtstudy.models.irt import IrtModel
from irtstudy.models.item_columns import items_under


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
        model, values = items_under(spec, dict(self))
        if spec.is_ordered and model.n_categories.max() == 2 and "beta_1" not in dict(self):
            raise InputError(
                f"Under {spec.name}, items needs the columns beta_1, beta_2 and so on."
            )
        return model, model.reported(values)


def _read(path: Path, needed: tuple[str, ...] = ()) -> dict[str, list[float | None]]:
    """The `needed` columns, which must be full; or else alpha and every column of numbers."""
    from irtstudy.calibration.storage.stored import load_items
    from irtstudy.reading.item_parameters import read_item_table

    if path.is_dir():
        items = load_items(path).drop(columns="item")
        if needed and len(items.columns) > len(needed):
            raise InputError(
                f"{path} is not a 2PL calibration. Give its model, under the generator irt"
            )
        return items.astype(object).where(items.notna(), None).to_dict("list")
    columns = read_item_table(path.resolve(), needed or ("alpha",)).columns
    return {name: columns[name] for name in needed or filter(str.isidentifier, columns)}
