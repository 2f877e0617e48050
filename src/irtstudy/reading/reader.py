"""Responses from any table, in chunks or whole, with an account of what was read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from irtstudy.errors import InputError, listed
from irtstudy.names import find_name, words
from irtstudy.reading.answer_key import key_answers
from irtstudy.reading.cells import Coding
from irtstudy.reading.formats import Source, open_table
from irtstudy.reading.long_form import long_columns, widen
from irtstudy.reading.selection import Selection
from irtstudy.reading.walk import Walk

MAX_CELLS_IN_MEMORY = 500_000_000
Words = str | Sequence[Any] | None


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
        size = f"{self.persons:,} persons, {self.items:,} items, {self.share_missing:.1%} missing"
        lines = [f"{self.source}: {size}."]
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
    missing: codes that mean no answer, besides empty cells, NA, "." and "-".
    key: the right answers where cells hold the options chosen: "ACDB", a list, or a dict by item.
    categories: text labels in their order, lowest first.
    long: the id, item and response columns of data with one answer a row.
    columns: the layout of a fixed-width file, as "id=1-8,items=10-34".
    sheet, encoding: of an Excel file, and of a text file.
    ordinal: accept whole-number categories instead of only 0 and 1.
    """
    return ResponseReader(source, **options).frame()


class ResponseReader:
    """Takes the options of `read_responses`.

    `expected` names the items of a model. Those that the data has are read in that order and
    spelling, and the rest are listed in `absent`. As a dict, it also gives their points.
    `facts` names columns about the persons, under the option that asked for them. They are no
    items, and `fact_names` has them in the data's spelling.
    """

    # A whole pass of `chunks` sets these.
    summary: Summary
    facts: pd.DataFrame  # text, with a row for each person and "" where a fact is not given

    def __init__(
        self,
        source: Source,
        *,
        id: str | None = None,
        items: Words = None,
        missing: Words | float = None,
        key: Words | Mapping[str, Any] = None,
        categories: Words = None,
        long: Words = None,
        columns: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        ordinal: bool = False,
        expected: Collection[str] | None = None,
        facts: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._coding = Coding(ordinal, words(missing), key_answers(key), words(categories))
        table = open_table(source, columns, sheet, encoding, bool(self._coding.options))
        self.fact_names = {
            option: [table.names[find_name(name, table.names, option)] for name in names]
            for option, names in (facts or {}).items()
        }
        about = [table.names.index(name) for names in self.fact_names.values() for name in names]
        if three := long_columns(table, words(long), about):
            table, about = widen(table, three, about), []
        chosen = Selection(table, self._coding, id, items, key, expected, about)
        self._table, self._chosen, self.names = table, chosen, table.names
        self.items, self.key, self.points = chosen.items, chosen.key, chosen.points
        self.categories, self.missing = words(categories), words(missing)
        self.absent, self.unexpected = chosen.absent, chosen.unexpected

    def label(self, item: int, code: int) -> str:
        """A category's name: from --categories, or the file's value labels, or else its code."""
        if 0 < code <= len(self._coding.categories):
            return self._coding.categories[code - 1]
        labels = self._table.labels.get(self.names[self._chosen.columns[item]], {})
        return labels.get(code, str(code))

    def frame(
        self, max_cells: int = MAX_CELLS_IN_MEMORY, advice: str = "", options: bool = False
    ) -> pd.DataFrame:
        chunks, cells, k = [], 0, len(self.items)
        for chunk in self.chunks(options):
            chunks.append(chunk)
            if (cells := cells + chunk[1].size) > max_cells:
                most = f"{max_cells // k:,} persons, which is the limit for {k:,} items"
                raise InputError(f"{self._table.label} has more than {most}. {advice}".strip())
        (ids, *more), values = zip(*chunks, strict=True)
        frame = pd.DataFrame(np.concatenate(values), ids.append(more), self.items, copy=False)
        frame.attrs["summary"] = str(self.summary)
        return frame

    def chunks(self, options: bool = False) -> Iterator[tuple[pd.Index, np.ndarray]]:
        """Ids and float32 persons x items, in order. All faults are told at the pass's end.

        With `options`, each wrong option under a key is a negative number of its own, and not 0.
        """
        table, chosen = self._table, self._chosen
        walk, persons, answers = Walk(table, self._coding, chosen), 0, 0
        for ids, values in walk.persons():
            persons += len(ids)
            answers += values.size - int(np.count_nonzero(np.isnan(values)))
            yield ids, np.maximum(values, 0) if self.key and not options else values
        walk.refuse_faults()
        if not answers:
            raise InputError(f"{table.label} has no answers.")
        size = persons, len(self.items), 1 - answers / (persons * len(self.items))
        id_column = None if chosen.id is None else table.names[chosen.id]
        self.summary = Summary(table.label, *size, id_column, chosen.left_out, walk.notes())
        self.facts = walk.facts(persons)
