"""Columns of facts about persons, such as their group or age, as text."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from irtstudy.errors import InputError
from irtstudy.names import folded
from irtstudy.reading.cells import NO_ANSWER, canonical
from irtstudy.reading.table import UNCALCULATED, Batch, Table, as_text
from irtstudy.reading.vocabulary import distinct


class Facts:
    """Gathers these columns of every record, from the batches of one pass."""

    def __init__(self, table: Table, columns: Iterable[int]) -> None:
        self._table, self._start = table, 0
        self._parts = {column: [np.empty(0, object)] for column in columns}

    def add(self, batch: Batch) -> None:
        for column, parts in self._parts.items():
            cells, index = distinct(batch[column])
            if UNCALCULATED in cells:
                record = self._start + int((index == cells.index(UNCALCULATED)).argmax())
                fault = f"{self._table.place(record, column)} is a formula never calculated."
                raise InputError(f"{fault} Open the file in a spreadsheet, and save it.")
            if labels := self._table.labels.get(self._table.names[column]):
                by_code = {canonical(as_text(code)): x.strip() for code, x in labels.items()}
                cells = [cell and by_code.get(canonical(cell), cell) for cell in cells]
            texts = ["" if folded(cell) in NO_ANSWER else cell for cell in cells]
            parts.append(np.array(texts, object)[index])
        self._start += len(batch[0])

    def of_records(self, records: np.ndarray) -> pd.DataFrame:
        """Where each person has one record."""
        return self._frame([np.concatenate(p)[records] for p in self._parts.values()], len(records))

    def of_persons(self, records: np.ndarray, person: np.ndarray, ids: pd.Index) -> pd.DataFrame:
        """Where each person has several records, of which any may state a fact."""
        found = []
        for column, parts in self._parts.items():
            texts = np.concatenate(parts)
            is_stated = texts[records] != ""
            stating, whose = records[is_stated], person[is_stated]
            first = np.full(len(ids), len(texts))
            np.minimum.at(first, whose, stating)
            for at in np.flatnonzero(texts[stating] != texts[first[whose]])[:1]:
                record, earlier = stating[at], first[whose[at]]
                raise InputError(
                    f"{self._table.place(record, column)}: '{ids[whose[at]]}' has "
                    f"'{texts[record]}' here, but '{texts[earlier]}' in row "
                    f"{self._table.row_number(earlier)}. Give each person one value."
                )
            found.append(np.append(texts, "")[first])
        return self._frame(found, len(ids))

    def _frame(self, columns: list[np.ndarray], length: int) -> pd.DataFrame:
        names = [self._table.names[column] for column in self._parts]
        return pd.DataFrame(dict(zip(names, columns, strict=True)), range(length), dtype="str")
