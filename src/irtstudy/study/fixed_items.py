"""Item parameters that stay the same in every replication."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from irtstudy.errors import InputError


class FixedItems(BaseModel):
    """Given as a CSV file or a calibration's folder; stored as numbers, so replays need neither."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    alpha: list[float] = Field(min_length=2)
    beta: list[float]

    @model_validator(mode="before")
    @classmethod
    def _read_if_path(cls, value: Any) -> Any:
        return _read(Path(value)) if isinstance(value, str | Path) else value

    @model_validator(mode="after")
    def _same_length(self) -> Self:
        if len(self.alpha) != len(self.beta):
            raise ValueError("alpha and beta must have the same length")
        return self


def _read(path: Path) -> dict[str, list[float]]:
    import pandas as pd

    if path.is_dir():
        from irtstudy.calibration.stored import load_items

        return load_items(path)[["alpha", "beta"]].to_dict("list")
    if not path.is_file():
        raise InputError(f"There is no file {path.resolve()}")
    table = pd.read_csv(path)
    table = table.rename(columns=lambda name: name.strip().lower()).dropna(how="all")
    columns = {}
    for name in ("alpha", "beta"):
        if name not in table:
            raise InputError(
                f"{path} needs comma-separated columns alpha and beta; it has {list(table)}"
            )
        numbers = pd.to_numeric(table[name], errors="coerce")
        if len(bad := numbers.index[~np.isfinite(numbers)]):
            raise InputError(f"{path}, item {bad[0] + 1}: {name} is not a number")
        columns[name] = numbers.tolist()
    return columns
