"""One pass over a table's rows, which yields the persons and gathers all that is wrong."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from irtstudy.errors import InputError, listed
from irtstudy.names import folded
from irtstudy.prefetch import prefetched
from irtstudy.reading.cells import Coding, canonical, codes_apart
from irtstudy.reading.facts import Facts
from irtstudy.reading.long_form import Widened
from irtstudy.reading.rows import MAY_BE_A_NAME, other_rows, repeated_ids
from irtstudy.reading.selection import Selection
from irtstudy.reading.strays import Places, explain
from irtstudy.reading.table import Batch, Table, as_text, text_column
from irtstudy.reading.vocabulary import distinct

_MOST_STRAYS, _CELLS_FOR_A_THREAD = 200, 200_000


def _is_worth_a_thread(batch: Batch) -> bool:
    return sum(map(len, batch)) > _CELLS_FOR_A_THREAD


class Walk:
    def __init__(self, table: Table, coding: Coding, chosen: Selection) -> None:
        self._table, self._coding, self._chosen = table, coding, chosen
        self._faults, self._strays = list(chosen.faults), Places()
        self._codes: dict[int, tuple[int, int]] = {}
        self._skipped: dict[int, str] = {}
        self._facts, self._kept = Facts(table, chosen.facts), list[np.ndarray]()

    def persons(self) -> Iterator[tuple[pd.Index, np.ndarray]]:
        table, id, columns = self._table, self._chosen.id, self._chosen.columns
        start = numbered = waiting = 0
        all_ids, answered, without_id = [], [], []
        for batch in prefetched(table.batches(), _is_worth_a_thread):
            values, is_new = self._decode(batch)
            kept, rows = np.ones(len(values), bool), np.flatnonzero(~np.isnan(values).all(axis=1))
            if table.is_sheet or (id is not None and not isinstance(table, Widened)):
                others = other_rows(batch, values, rows, columns, id, 0 if start else 3)
                kept[list(others)], values[list(others)] = False, np.nan
                self._skipped |= {start + row: text for row, text in others.items()}
                rows = rows[kept[rows]]
            answered += list(start + rows[[0, -1]]) if len(rows) else []
            self._note_cells(batch, values, is_new, start)
            if id is not None:
                all_ids.append(pc.if_else(kept, text_column(batch[id]), ""))
                kept = np.asarray(pc.not_equal(all_ids[-1], ""))
                without_id += list(start + rows[~kept[rows]][:1])
                ids = pd.Index(pd.array(all_ids[-1].filter(kept), "str"))
            elif table.index is not None:
                ids = table.index[start : start + len(values)]
            if self._chosen.facts:
                self._facts.add(batch)
                self._kept.append(start + np.flatnonzero(kept))
            start, values = start + len(values), values if kept.all() else values[kept]
            if id is None and table.index is None:
                # An empty row is then a person, unless only empty rows follow it in a sheet.
                end = kept[: rows.max(initial=-1) + 1].sum() if table.is_sheet else len(values)
                before, waiting = waiting * (end > 0), waiting * (end == 0) + len(values) - end
                empty = np.full((before, values.shape[1]), np.nan, np.float32)
                values = np.concatenate([empty, values[:end]]) if before else values[:end]
                ids = pd.RangeIndex(numbered + 1, (numbered := numbered + len(values)) + 1)
            if len(ids) and not self._strays:
                yield ids.rename("id"), values
        for record, text in self._skipped.items():
            is_among = not answered or answered[0] < record < answered[-1]
            if is_among or folded(text) in MAY_BE_A_NAME:
                fault = f"{table.label}, row {table.row_number(record)}: '{text[:60]}' is not a"
                self._faults.append(f"{fault} person. Delete the row, or change that cell.")
        for record in without_id[:1]:
            self._faults.append(f"{table.place(record, id or 0)}: answers without an id. Add one.")
        self._faults += [] if id is None else repeated_ids(table, id, all_ids)

    def facts(self, persons: int) -> pd.DataFrame:
        if isinstance(self._table, Widened):
            return self._table.facts
        if not self._chosen.facts:
            return pd.DataFrame(index=range(persons))
        # The records past the last person are the empty rows that end a sheet.
        return self._facts.of_records(np.concatenate(self._kept)[:persons])

    def refuse_faults(self) -> None:
        coding, chosen = self._coding, self._chosen
        apart = Places()
        if coding.ordinal and not coding.categories and "" not in coding.missing:
            apart = {str(code): self._codes[code] for code in codes_apart(self._codes)}
        items = {column: chosen.profiles[column] for column in chosen.columns}
        faults, fix = explain(self._table, coding, items, self._strays, apart)
        if faults or self._faults:
            raise InputError("\n".join(faults + self._faults), chosen.fix | fix)

    def notes(self) -> list[str]:
        coding, points = self._coding, self._chosen.points.items()
        found = {
            "Skipped rows that are no persons": [f"'{x[:40]}'" for x in self._skipped.values()],
            "Points for a right answer": [f"{n} in {item[:40]}" for item, n in points],
            "Categories": coding.categories or list(map(str, sorted(self._codes))),
        }
        notes = [f"{what}: {listed(names, 31)}." for what, names in found.items() if names]
        return self._table.notes + notes + sorted(coding.notes)

    def _decode(self, batch: Batch) -> tuple[np.ndarray, list[bool]]:
        """Each column's few distinct cells are understood once, and looked up for every row."""
        coding, chosen = self._coding, self._chosen
        values, is_new = np.empty((len(chosen.items), len(batch[0])), np.float32), []
        for row, item, column in zip(values, chosen.items, chosen.columns, strict=True):
            cells, index = distinct(batch[column])
            # An option may name a code by its value label.
            for code, label in self._table.labels.get(self._table.names[column], {}).items():
                if canonical(label) in (*coding.codes, *coding.no_answer):
                    cells = [label if cell == as_text(code) else cell for cell in cells]
            meanings = coding.values(cells, chosen.key.get(item) or chosen.points.get(item))
            meanings.take(index, out=row, mode="clip")
            seen = set(meanings[~np.isnan(meanings)].tolist())
            is_new.append(np.inf in seen or (coding.ordinal and not seen <= self._codes.keys()))
        return values.T, is_new

    def _note_cells(self, batch: Batch, values: np.ndarray, is_new: list[bool], start: int) -> None:
        """Keep the first place of each category and of each stray."""
        for item in np.flatnonzero(is_new):
            column, own = self._chosen.columns[item], values[:, item]
            for code in np.unique(own[np.isfinite(own)]) if self._coding.ordinal else ():
                self._codes.setdefault(int(code), (start + int((own == code).argmax()), column))
            rows = np.flatnonzero(np.isinf(own))
            firsts = np.unique(distinct(batch[column])[1][rows], return_index=True)[1]
            for row in np.sort(rows[firsts])[: max(0, _MOST_STRAYS - len(self._strays))].tolist():
                cell, place = as_text(batch[column][row].as_py()), (start + row, column)
                self._strays[cell] = min(self._strays.get(cell, place), place)
