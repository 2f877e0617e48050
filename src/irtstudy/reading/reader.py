"""Responses from any table, in chunks or whole, with an account of what was read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irtstudy.errors import InputError, listed
from irtstudy.reading.answer_key import key_answers
from irtstudy.reading.cells import STRAY, Coding, doubtful_code
from irtstudy.reading.formats import Source, open_table
from irtstudy.reading.ids import refuse_repeated_ids, refuse_summary_rows
from irtstudy.reading.long_form import long_columns, widen
from irtstudy.reading.selection import select_columns
from irtstudy.reading.table import Batch, text_column, words
from irtstudy.reading.vocabulary import distinct

MAX_CELLS_IN_MEMORY = 500_000_000
Words = str | Sequence[Any] | None


class Chunk(NamedTuple):
    ids: pd.Index
    values: np.ndarray  # float32 persons x items; NaN is no answer


@dataclass(frozen=True)
class Summary:
    source: str
    persons: int
    items: int
    share_missing: float
    id_column: str | None
    left_out: list[str]
    notes: list[str]

    def __str__(self) -> str:
        lines = [
            f"{self.source}: {self.persons:,} persons, {self.items:,} items, "
            f"{self.share_missing:.1%} missing."
        ]
        if self.id_column is not None:
            lines.append(f"Ids: {self.id_column or 'the column without a name'}.")
        if self.left_out:
            lines.append(f"Columns left out: {listed(self.left_out)}.")
        return "\n".join(lines + self.notes)


def read_responses(source: Source, **options: Any) -> pd.DataFrame:
    """Read a file, or check a table, and return persons x items with NaN for no answer.

    The index holds the ids, and `attrs["summary"]` says what was read. The options:

    id: the column that identifies persons.
    items: names, ranges or patterns, as a list or as "q1,q5:q20,M*".
    missing: codes that mean no answer, besides empty cells, NA and ".".
    key: the right answers where cells hold the options chosen: "ACDB", a list, or a dict by item.
    long: the id, item and response columns of data with one answer a row.
    columns: the layout of a fixed-width file, as "id=1-8,items=10-34".
    sheet, encoding: of an Excel file, and of a text file.
    ordinal: accept whole-number categories instead of only 0 and 1.
    """
    return ResponseReader(source, **options).frame()


class ResponseReader:
    """Takes the options of `read_responses`.

    `expected` names the items of a model. Those that the data has are read in that order and
    spelling, and the rest are listed in `absent`.
    """

    summary: Summary  # set by a whole pass of `chunks`

    def __init__(
        self,
        source: Source,
        *,
        id: str | None = None,
        items: Words = None,
        missing: Words | float = None,
        key: Words | Mapping[str, Any] = None,
        long: Words = None,
        columns: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        ordinal: bool = False,
        expected: Sequence[str] | None = None,
    ) -> None:
        answers = key_answers(key)
        self._coding = Coding(ordinal, words(missing), answers)
        table = open_table(source, columns, sheet, encoding, bool(answers))
        if three := long_columns(table, words(long)):
            table = widen(table, three)
        self._table, self.names = table, table.names
        # pandas keeps `attrs` when a column is added, but that column is seldom float32.
        is_already_read = (
            isinstance(source, pd.DataFrame)
            and "summary" in source.attrs
            and (source.dtypes == np.float32).all()
        )
        chosen = select_columns(
            table,
            self._coding,
            id=id,
            items=items,
            key=key,
            expected=expected,
            is_fixed_width=bool(columns),
            is_already_read=is_already_read,
        )
        self.items, self.key = chosen.items, chosen.key
        self.absent, self.unexpected = chosen.absent, chosen.unexpected
        self._columns, self._id, self._left_out = chosen.columns, chosen.id, chosen.left_out

    def frame(
        self, max_cells: int = MAX_CELLS_IN_MEMORY, advice: str = "", options: bool = False
    ) -> pd.DataFrame:
        chunks, cells = [], 0
        for chunk in self.chunks(options):
            chunks.append(chunk)
            cells += chunk.values.size
            if cells > max_cells:
                raise InputError(
                    f"{self._table.label} has more than {max_cells // len(self.items):,} persons, "
                    f"which is the limit for {len(self.items):,} items. {advice}".strip()
                )
        index = chunks[0].ids.append([chunk.ids for chunk in chunks[1:]])
        values = np.concatenate([chunk.values for chunk in chunks])
        frame = pd.DataFrame(values, index, self.items, copy=False)
        frame.attrs["summary"] = str(self.summary)
        return frame

    def chunks(self, options: bool = False) -> Iterator[Chunk]:
        """One pass over the persons, in order. Some faults show only at its end.

        With `options`, each wrong option under a key is a negative number of its own, and not 0.
        """
        table, persons, answers = self._table, 0, 0
        for chunk in self._persons():
            persons += len(chunk.ids)
            answers += chunk.values.size - int(np.count_nonzero(np.isnan(chunk.values)))
            if self.key and not options:
                np.maximum(chunk.values, 0, out=chunk.values)
            yield chunk
        if not answers:
            raise InputError(f"{table.label} has no answers.")
        self.summary = Summary(
            table.label,
            persons,
            len(self.items),
            float(1 - answers / (persons * len(self.items))),
            None if self._id is None else table.names[self._id],
            self._left_out,
            table.notes + sorted(self._coding.notes),
        )

    def _persons(self) -> Iterator[Chunk]:
        table, start, numbered = self._table, 0, 0
        all_ids: list[pa.Array] = []
        first_seen: dict[int, tuple[int, int]] = {}
        for batch in table.batches():
            stop = start + len(batch[0])
            if self._id is not None:
                all_ids.append(ids := text_column(batch[self._id]))
                has_id = np.asarray(pc.not_equal(ids, ""))
                ids = ids.filter(has_id)
                if table.is_sheet:
                    refuse_summary_rows(table, batch, start, self._id, np.flatnonzero(has_id))
            values = self._decode(batch, start, first_seen)
            if self._id is not None:
                if not has_id.all():
                    if (lost := ~has_id & ~np.isnan(values).all(axis=1)).any():
                        place = table.place(start + int(lost.argmax()), self._id)
                        raise InputError(
                            f"{place}: answers without an id. Add one, or delete the row."
                        )
                    values = values[has_id]
                yield Chunk(pd.Index(pd.array(ids, "str"), name="id"), values)
            elif table.index is not None:
                yield Chunk(table.index[start:stop].rename("id"), values)
            else:
                # Without ids, an empty row is a person, unless only empty rows follow it.
                filled = np.flatnonzero(~np.isnan(values).all(axis=1)) if table.is_sheet else None
                end = stop if filled is None else start + filled[-1] + 1 if len(filled) else None
                if end is not None:
                    values = values[: end - start]
                    if numbered < start:
                        values = np.pad(
                            values, [(start - numbered, 0), (0, 0)], constant_values=np.nan
                        )
                    yield Chunk(pd.RangeIndex(numbered + 1, end + 1, name="id"), values)
                    numbered = end
            start = stop
        if self._id is not None:
            refuse_repeated_ids(table, self._id, all_ids)
        if self._coding.ordinal:
            self._coding.notes.add(f"Categories: {', '.join(map(str, sorted(first_seen)))}.")
        if (
            not (self._coding.trusts_codes or self.key)
            and (code := doubtful_code(first_seen)) is not None
        ):
            raise InputError(
                f"{table.place(*first_seen[code])}: {code} lies apart from the other codes "
                f"({', '.join(str(c) for c in sorted(first_seen) if c != code)}). "
                f"Correct it, or give --missing={code} if it means no answer. "
                "If every code belongs to the scale, give --missing ''."
            )

    def _decode(
        self, batch: Batch, start: int, first_seen: dict[int, tuple[int, int]]
    ) -> np.ndarray:
        """Each column's few distinct cells are understood once, and looked up for every row."""
        values = np.empty((len(self._columns), len(batch[0])), np.float32)
        strays = []
        for row, item, column in zip(values, self.items, self._columns, strict=True):
            cells, index = distinct(batch[column])
            meanings = self._coding.values(cells, self.key.get(item))
            meanings.take(index, out=row, mode="clip")
            for meaning in set(meanings[~np.isnan(meanings)].tolist()) - first_seen.keys():
                record = int((row == meaning).argmax())
                if meaning == STRAY:
                    strays.append((start + record, column, cells[index[record]]))
                else:
                    first_seen[int(meaning)] = start + record, column
        if strays:
            record, column, cell = min(strays)
            raise InputError(f"{self._table.place(record, column)}: {self._coding.complaint(cell)}")
        return values.T
