"""Checks on the column that identifies persons."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irtstudy.errors import InputError
from irtstudy.reading.columns import TOTAL_NAME
from irtstudy.reading.table import Table, folded

_KEY_LABELS = {"key", "answer key", "answers", "solution", "correct", "max", "maximum"}


def refuse_summary_rows(table: Table, column: int, ids: pa.Array, records: np.ndarray) -> None:
    """Totals, means and keys are put at the top or the bottom of a sheet."""
    for place in sorted({*range(len(ids))[:2], *range(len(ids))[-4:]}):
        label = folded(ids[place].as_py())
        if TOTAL_NAME.fullmatch(label) or label in _KEY_LABELS:
            raise InputError(
                f"{table.place(records[place], column)}: '{ids[place]}' is not a person. "
                "Delete the row, or change the id if it is one."
            )


def refuse_repeated_ids(table: Table, column: int, ids: list[pa.Array]) -> None:
    """`ids` has one cell for every record, and is empty where a row was skipped."""
    everyone = pa.chunked_array(ids, pa.string()).combine_chunks()
    order = pc.sort_indices(everyone)  # needs a fraction of the memory of a hash table
    ordered = everyone.take(order)
    repeats = pc.and_(pc.equal(ordered[1:], ordered[:-1]), pc.not_equal(ordered[1:], ""))
    if (place := pc.index(repeats, True).as_py()) >= 0:
        first, second = order[place].as_py(), order[place + 1].as_py()
        raise InputError(
            f"{table.place(second, column)}: the id '{ordered[place]}' is also in row "
            f"{table.row_number(first)}. Give each person one row, or choose another --id."
        )
