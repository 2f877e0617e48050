"""Data with one answer a row, turned into persons x items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from irtstudy.errors import InputError, listed
from irtstudy.names import find_name, folded
from irtstudy.reading.columns import ID_NAME
from irtstudy.reading.facts import Facts
from irtstudy.reading.table import BATCH_CELLS, Batch, Table, text_column

MAX_LONG_CELLS = 200_000_000
_ITEM_NAMES = ("item", "item_id", "itemid", "item id", "question")
_RESPONSE_NAMES = ("resp", "response", "correct", "score", "answer")


def long_columns(table: Table, named: Sequence[str], facts: Sequence[int]) -> list[int]:
    """The id, item and response columns, as named or by their usual names; none for wide data."""
    if columns := [find_name(name, table.names, "--long") for name in named]:
        if not len(columns) == len(set(columns)) == 3:
            raise InputError("--long takes three different columns: the id, item and response.")
        return columns
    keys = list(map(folded, table.names))
    ids = [key for key in keys if key and ID_NAME.fullmatch(key) and key not in _ITEM_NAMES]
    # A fact may be the id, if no other column can be.
    free = [key for i, key in enumerate(keys) if i not in facts or [key] == ids]
    found = [
        [usual[0]] if usual[0] in free else [key for key in free if key in usual]
        for usual in (("id", *ids), _ITEM_NAMES, _RESPONSE_NAMES)
    ]
    return [keys.index(key) for (key,) in found] if all(len(f) == 1 for f in found) else []


@dataclass(kw_only=True)
class Widened(Table):
    """The id column, then the items. Messages speak of the rows of the long original."""

    source: tuple[Table, int, np.ndarray]  # with its responses' column, and each cell's record
    facts: pd.DataFrame

    def place(self, record: int, column: int) -> str:
        original, responses, records = self.source
        return original.place(records[column - 1, record], responses)


def widen(table: Table, columns: list[int], facts: list[int]) -> Widened:
    """Persons and items keep the order in which they first appear."""
    parts, gathered = [], Facts(table, facts)
    for batch in table.batches():
        parts.append([text_column(batch[column]) for column in columns])
        gathered.add(batch)
    whole = [pa.chunked_array([part[i] for part in parts], pa.string()) for i in range(3)]
    long, answers = pa.table(whole, ["id", "item", "answer"]).to_pandas(), whole[2].combine_chunks()
    long = long[(long != "").any(axis=1)]
    for row, column in np.argwhere(long[["id", "item"]] == "")[:1]:
        raise InputError(f"{table.place(long.index[row], columns[column])} is empty. Fill it in.")
    (person, ids), (spelling, spellings) = pd.factorize(long["id"]), pd.factorize(long["item"])
    item, keys = pd.factorize(spellings.map(folded))
    if len(keys) * len(ids) > MAX_LONG_CELLS:
        size = f"{table.label} has {len(ids):,} persons x {len(keys):,} items"
        raise InputError(f"{size}; the limit is {MAX_LONG_CELLS:,}. Check the order in --long.")
    records, cell = np.full((len(keys), len(ids)), -1, np.int32), (item[spelling], person)
    records[cell] = long.index
    for row in np.flatnonzero(records[cell] != long.index)[:1]:
        raise InputError(
            f"{table.place(long.index[row], columns[0])}: '{ids[person[row]]}' answers item "
            f"'{spellings[spelling[row]]}' again in row {table.row_number(records[cell][row])}. "
            "Keep one answer for each person and item."
        )

    def batches() -> Iterator[Batch]:
        for at in range(0, len(ids), step := BATCH_CELLS // max(1, len(keys))):
            taken = (answers.take(pa.array(x, mask=x < 0)) for x in records[:, at : at + step])
            yield [pa.array(ids[at : at + step].to_numpy(), pa.string()), *taken]

    names = [table.names[columns[0]], *spellings[np.unique(item, return_index=True)[1]]]
    notes = [*table.notes, f"Long form: {', '.join(table.names[column] for column in columns)}."]
    if unused := [name for i, name in enumerate(table.names) if name and i not in columns + facts]:
        notes.append(f"Columns left out: {listed(unused)}.")
    labels = dict.fromkeys(names[1:], table.labels.get(table.names[columns[2]], {}))
    source, own = (
        (table, columns[2], records),
        gathered.of_persons(long.index.to_numpy(), person, ids),
    )
    return Widened(
        table.label, names, batches, notes=notes, labels=labels, source=source, facts=own
    )
