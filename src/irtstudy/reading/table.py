"""What every format is turned into before its cells are understood."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irtstudy.errors import InputError, listed, offer_nearest

BATCH_CELLS = 4_000_000
MAX_COLUMNS = 10_000
Batch = list[pa.Array]


@dataclass
class Table:
    """Named columns of raw cells. Records are the rows below the header, counted from 0."""

    label: str
    names: list[str]
    # Each call starts again from the first record.
    batches: Callable[[], Iterator[Batch]]
    # A record's row as the user sees it. Only messages need it, so it may be slow.
    row_number: Callable[[int], int] = lambda record: record + 1
    # Whether an empty row may be only layout, as in a spreadsheet.
    is_sheet: bool = False
    # A DataFrame's own row labels.
    index: pd.Index | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self.names) > MAX_COLUMNS:
            raise InputError(
                f"{self.label} has {len(self.names):,} columns; the limit is {MAX_COLUMNS:,}. "
                "Persons belong in rows, and items in columns."
            )
        self.names = [" ".join(unicodedata.normalize("NFC", name).split()) for name in self.names]

    def title(self, column: int) -> str:
        return f"'{self.names[column]}'" if self.names[column] else f"{column + 1} (no name)"

    def place(self, record: int, column: int) -> str:
        return f"{self.label}, row {self.row_number(record)}, column {self.title(column)}"


def folded(name: str) -> str:
    """The form in which names and codes are compared: letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_name(name: str, names: Sequence[str], option: str) -> int:
    for index, candidate in enumerate(names):
        if folded(candidate) == folded(name):
            return index
    offer = offer_nearest(name, names)
    raise InputError(f"{option}: there is no '{name}'. {offer} The names are {listed(names)}.")


def words(value: Any) -> list[str]:
    """A list, from a list, one value, or text with commas between the values."""
    if value is None:
        return []
    parts = value.split(",") if isinstance(value, str) else np.atleast_1d(value)
    return [str(part).strip() for part in parts]


def as_text(value: Any) -> str:
    """A cell as its user would type it."""
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def text_column(column: pa.Array) -> pa.Array:
    """`as_text` for a column with too many distinct cells to take one by one."""
    if pa.types.is_floating(column.type):
        return pa.array(map(as_text, column.to_pylist()), pa.string())
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")
