"""Checks on the column that identifies persons."""

import re
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irtstudy.errors import InputError
from irtstudy.reading.columns import ID_NAME, TOTAL_NAME
from irtstudy.reading.table import Batch, Table, folded

_ROW_LABEL = re.compile(
    rf"(class |group |overall |question )?({TOTAL_NAME.pattern}|median|mode|durchschnitt)"
    r"|(answer |scoring |master )?key|(correct |right |model )?answers?|solutions?|correct"
    r"|points( possible)?|weights?|(max\.?|maximum) (points|score|marks?)|maximum|minimum"
    r"|(muster)?lösung|schlüssel|corrigé|clave"
)
_ALSO_FIRST_NAMES = ("max", "min")


def refuse_summary_rows(
    table: Table, batch: Batch, start: int, id_column: int, rows: np.ndarray
) -> None:
    """Totals, means and keys are put at the top or the bottom, with a label for an id or a name."""
    named = [i for i, name in enumerate(table.names) if name and ID_NAME.fullmatch(folded(name))]
    for row, column in product([*rows[:2], *rows[-4:]], [id_column, *named]):
        cell = batch[column][row].as_py()
        label = folded(cell).rstrip(":")
        if _ROW_LABEL.fullmatch(label) or (column == id_column and label in _ALSO_FIRST_NAMES):
            raise InputError(
                f"{table.place(start + row, column)}: '{cell.strip()}' is not a person. "
                "Delete the row, or change this cell if it is one."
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
