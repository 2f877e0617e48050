"""Item parameters that stay the same in every replication."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from irtstudy.errors import InputError


class FixedItems(BaseModel):
    """Given as a file or a calibration's folder; stored as numbers, so replays need neither."""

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
    from irtstudy.calibration.stored import load_items
    from irtstudy.names import find_name
    from irtstudy.reading.cells import as_number
    from irtstudy.reading.formats import open_table
    from irtstudy.reading.table import text_column

    if path.is_dir():
        return load_items(path)[["alpha", "beta"]].to_dict("list")
    table = open_table(path.resolve(), None, None, None, has_key=False)
    places = {name: find_name(name, table.names, table.label) for name in ("alpha", "beta")}
    batches = ([text_column(cells).to_pylist() for cells in batch] for batch in table.batches())
    rows = (row for batch in batches for row in zip(*batch, strict=True))
    columns: dict[str, list[float]] = {name: [] for name in places}
    for record, row in enumerate(rows):
        for name, column in places.items() if any(row) else ():
            if (number := as_number(row[column])) is None:
                raise InputError(f"{table.place(record, column)}: '{row[column]}' is not a number")
            columns[name].append(number)
    return columns
