"""Rows that are not persons, above or below those that are, and ids that occur twice."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irtstudy.names import folded
from irtstudy.reading.cells import as_number
from irtstudy.reading.columns import SUMMARY_NAME
from irtstudy.reading.table import Batch, Table, as_text

MAY_BE_A_NAME = ("key", "max", "min", "mode")
_LABEL = re.compile(
    rf"{SUMMARY_NAME.pattern}|(answer|scoring|master) key|(correct |right |model )?answers?"
    r"|solutions?|correct|points( possible)?|weights?|max(\.|imum)? (points|score|marks?)|maximum"
    r"|minimum|(muster)?lösung|schlüssel|corrigé|clave"
)
_FOOTNOTE = re.compile(r"[*#].*|.*:.*|(?=.*\d)(\S+ ){3}.*|(\S+ ){6}.*")


def other_rows(
    batch: Batch, values: np.ndarray, rows: np.ndarray, items: list[int], id: int | None, top: int
) -> dict[int, str]:
    """Descriptions, keys, sums and notes by their text, at the ends of the `rows` with answers."""
    found, below = {}, range(rows.max(initial=-1) + 1, len(values))[:20]
    for row in sorted({*rows[:top], *rows[-6:], *below}):
        given = values[row][~np.isnan(values[row])]
        strays = [as_text(batch[i][row].as_py()) for i in np.compress(np.isinf(values[row]), items)]
        cells = {i: as_text(batch[i][row].as_py()) for i in (id or 0, 0, 1) if i not in items}
        # A row with an id goes by that alone. Elsewhere a word that recurs is a fact, not a label.
        texts = [cells[i] for i in cells if pc.equal(batch[i], batch[i][row]).true_count == 1]
        texts = [cells[id]] if id is not None and cells[id] else texts
        # Descriptions come first. Elsewhere, words and whole numbers may be a person's slips.
        is_wording = row in rows[:top] and len(strays) == len(given)
        numbers = [as_number(cell.rstrip("% ")) for cell in strays]
        unlike = sum(n % 1 > 0 if n is not None else is_wording for n in numbers)
        unlike = len(strays) if id is not None and not any(cells.values()) else unlike
        labels = [text for text in texts if _LABEL.fullmatch(folded(text).rstrip(":"))]
        labels += [text for text in texts[:1] if row in below and _FOOTNOTE.fullmatch(text)]
        names = texts + [cell for cell in cells.values() if cell == "KEY"]
        labels += [x for x in names if folded(x) in MAY_BE_A_NAME and len(set(given)) == 1]
        if labels or (unlike > 0.7 * len(given) and len(set(strays)) > 1):
            found[row] = next(filter(None, labels + texts + strays))
    return found


def repeated_ids(table: Table, column: int, ids: list[pa.Array]) -> list[str]:
    """`ids` has one cell for every record, and is empty where a row was skipped."""
    everyone = pa.chunked_array(ids, pa.string()).combine_chunks()
    order = pc.sort_indices(everyone)  # needs a fraction of the memory of a hash table
    ordered = everyone.take(order)
    repeats = pc.and_(pc.equal(ordered[1:], ordered[:-1]), pc.not_equal(ordered[1:], ""))
    return [
        f"{table.place(order[at + 1].as_py(), column)}: the id '{ordered[at]}' is also in row "
        f"{table.row_number(order[at].as_py())}. Give each person one row, or choose another --id."
        for at in pc.indices_nonzero(repeats)[:3].to_pylist()
    ]
