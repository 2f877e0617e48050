"""What every format is turned into before its cells are understood."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irtstudy.errors import InputError

BATCH_CELLS, MAX_COLUMNS = 4_000_000, 10_000
UNCALCULATED = "=(never calculated)"
Batch = list[pa.Array]


@dataclass
class Table:
    """Named columns of raw cells. Records are the rows below the header, counted from 0."""

    label: str
    names: list[str]
    batches: Callable[[], Iterator[Batch]]  # each call starts again from the first record
    row_number: Callable[[int], int] = lambda record: record + 1  # for messages; may be slow
    is_sheet: bool = False  # whether a row may be only layout
    notes: list[str] = field(default_factory=list)
    has_only_items: bool = False  # and perhaps an id
    index: pd.Index | None = None  # a DataFrame's own row labels
    labels: dict[str, dict[Any, str]] = field(default_factory=dict)  # by column, of its codes

    def __post_init__(self) -> None:
        if len(self.names) > MAX_COLUMNS:
            fault = f"{self.label} has {len(self.names):,} columns; the limit is {MAX_COLUMNS:,}"
            raise InputError(f"{fault}. Persons belong in rows, and items in columns.")
        self.names = [" ".join(unicodedata.normalize("NFC", name).split()) for name in self.names]
        # A column of points may be headed by its maximum, and named by the answer before it.
        points = [i for i, name in enumerate(self.names) if re.fullmatch(r"\d+([.,]\d+)?", name)]
        if all(np.diff([-1, *points]) > 1) and len({self.names[i] for i in points}) < len(points):
            kept, whole = [i for i in range(len(self.names)) if i + 1 not in points], self.batches
            self.names = [self.names[i - (i in points)] for i in kept]
            self.batches = lambda: ([batch[i] for i in kept] for batch in whole())
            self.notes.append("Read each column of points under the name of the answer before it.")

    def place(self, record: int, column: int) -> str:
        title = f"'{self.names[column]}'" if self.names[column] else f"{column + 1} (no name)"
        return f"{self.label}, row {self.row_number(record)}, column {title}"


def item_names(count: int) -> list[str]:
    return [f"item{number}" for number in range(1, count + 1)]


def as_text(value: Any) -> str:
    """A cell as its user would type it."""
    if value is None or value != value:
        return ""
    value = value.hex() if isinstance(value, bytes) else value
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def text_column(column: pa.Array) -> pa.Array:
    """`as_text` for a column with too many distinct cells to take one by one."""
    if pa.types.is_floating(column.type):
        return pa.array(map(as_text, column.to_pylist()), pa.string())
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")
