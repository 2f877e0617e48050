"""Data with one answer a row, turned into persons x items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irtstudy.errors import InputError, listed
from irtstudy.reading.columns import ID_NAME
from irtstudy.reading.table import BATCH_CELLS, Batch, Table, find_name, folded, text_column

MAX_LONG_CELLS = 200_000_000
_ITEM_NAMES = ("item", "item_id", "itemid", "item id", "question")
_RESPONSE_NAMES = ("resp", "response", "correct", "score", "answer")


def long_columns(table: Table, named: Sequence[str] | None) -> list[int] | None:
    """The id, item and response columns, as named or by their usual names; None for wide data."""
    if named:
        columns = [find_name(name, table.names, "--long") for name in named]
        if len(columns) != 3 or len(set(columns)) != 3:
            raise InputError("--long takes three different columns: the id, item and response.")
        return columns
    keys = list(map(folded, table.names))
    ids = [key for key in keys if key and ID_NAME.fullmatch(key) and key not in _ITEM_NAMES]
    found = [
        [usual[0]] if usual[0] in keys else [key for key in keys if key in usual]
        for usual in (("id", *ids), _ITEM_NAMES, _RESPONSE_NAMES)
    ]
    return [keys.index(key) for (key,) in found] if all(len(f) == 1 for f in found) else None


@dataclass(kw_only=True)
class Widened(Table):
    """The id column, then the items. Messages speak of the rows of the long original."""

    original: Table
    response_column: int
    # Shaped (items, persons): the original's record for each cell, or -1.
    records: np.ndarray

    def place(self, record: int, column: int) -> str:
        return self.original.place(self.records[column - 1, record], self.response_column)


def widen(table: Table, columns: list[int]) -> Widened:
    """Persons and items keep the order in which they first appear."""
    parts = [[text_column(batch[column]) for column in columns] for batch in table.batches()]
    ids, items, responses = (
        pa.chunked_array([part[i] for part in parts], pa.string()).combine_chunks()
        for i in range(3)
    )
    has_id, has_item, has_response = (
        np.asarray(pc.not_equal(c, "")) for c in (ids, items, responses)
    )
    used = has_id | has_item | has_response
    for column, filled in zip(columns, (has_id, has_item), strict=False):
        if (empty := used & ~filled).any():
            raise InputError(f"{table.place(int(empty.argmax()), column)} is empty. Fill it in.")
    kept = np.flatnonzero(used)
    persons, spellings = (column.take(kept).dictionary_encode() for column in (ids, items))
    names: dict[str, tuple[int, str]] = {}
    places = [
        names.setdefault(folded(name), (len(names), name))[0]
        for name in spellings.dictionary.to_pylist()
    ]
    if len(names) * len(persons.dictionary) > MAX_LONG_CELLS:
        raise InputError(
            f"{table.label} has {len(persons.dictionary):,} persons x {len(names):,} items; the "
            f"limit for long form is {MAX_LONG_CELLS:,} cells. Check the order in --long."
        )
    cell = np.array(places, int)[spellings.indices.to_numpy()], persons.indices.to_numpy()
    records = np.full((len(names), len(persons.dictionary)), -1, np.int32)
    records[cell] = kept
    if (overwritten := records[cell] != kept).any():
        first, second = kept[overwritten][0], records[cell][overwritten][0]
        raise InputError(
            f"{table.place(first, columns[0])}: '{ids[first]}' answers item '{items[first]}' "
            f"again in row {table.row_number(second)}. Keep one answer for each person and item."
        )

    def batches() -> Iterator[Batch]:
        size = BATCH_CELLS // max(1, len(names))
        for start in range(0, records.shape[1], size):
            block = records[:, start : start + size]
            answers = (responses.take(pa.array(row, mask=row < 0)) for row in block)
            yield [persons.dictionary[start : start + size], *answers]

    def row_number(person: int) -> int:
        return table.row_number(int(records[records[:, person] >= 0, person].min()))

    notes = [*table.notes, f"Long form: {', '.join(table.names[column] for column in columns)}."]
    if unused := [name for i, name in enumerate(table.names) if name and i not in columns]:
        notes.append(f"Columns left out: {listed(unused)}.")
    return Widened(
        table.label,
        [table.names[columns[0]], *(name for _, name in names.values())],
        batches,
        row_number,
        notes=notes,
        original=table,
        response_column=columns[2],
        records=records,
    )
