"""Tables of item parameters that users bring: a row for each item, a column for each parameter."""

import re
from typing import NamedTuple

from irtstudy.errors import InputError
from irtstudy.names import find_name, folded
from irtstudy.reading.cells import as_number
from irtstudy.reading.formats import Source, open_table
from irtstudy.reading.table import text_column

_NAME_COLUMNS = ("item", "name", "id", "")
# As mirt and others head them.
_OTHER_NAMES = {
    "a1?|slope|discrimination": "alpha",
    "b|difficulty": "beta",
    "[cg]|guess": "guessing",
    r"(?:b|beta)(\d+)": r"beta_\1",
}


class ItemTable(NamedTuple):
    label: str
    names: list[str] | None
    columns: dict[str, list[float | None]]
    # In a calibration's own table.
    flags: list[str]


def read_item_table(source: Source, full: tuple[str, ...] = ()) -> ItemTable:
    """The `full` columns, which must be there without a gap, and every other column of numbers."""
    table = open_table(source, None, None, None, has_key=False)
    headings = [_usual(folded(name)) for name in table.names]
    places = {name: find_name(name, headings, table.label) for name in full}
    batches = ([text_column(cells).to_pylist() for cells in batch] for batch in table.batches())
    rows = {
        record: row
        for record, row in enumerate(row for batch in batches for row in zip(*batch, strict=True))
        if any(row)
    }
    for column, name in enumerate(headings):
        has_numbers = any(as_number(row[column]) is not None for row in rows.values())
        if has_numbers and name not in _NAME_COLUMNS:
            places.setdefault(name, column)
    columns: dict[str, list[float | None]] = {name: [] for name in places}
    for record, row in rows.items():
        for name, column in places.items():
            is_parameter = name.partition("_")[0] in ("alpha", "beta", "guessing")
            may_lack = name not in full and (row[column].lower() in ("", "na") or not is_parameter)
            if (number := as_number(row[column])) is None and not may_lack:
                raise InputError(f"{table.place(record, column)}: '{row[column]}' is not a number")
            columns[name].append(number)
    names = None if table.index is None else [str(table.index[record]) for record in rows]
    for column in [headings.index(name) for name in _NAME_COLUMNS if name in headings][:1]:
        names = [row[column] for row in rows.values()]
    flags = [row[headings.index("flags")] for row in rows.values()] if "flags" in headings else []
    return ItemTable(table.label, names, columns, flags)


def _usual(heading: str) -> str:
    if error := re.fullmatch(r"s[de][ _.](.+)|(.+)[ _.]s[de]", heading):
        return f"{_usual(error[1] or error[2])}_sd"
    for pattern, name in _OTHER_NAMES.items():
        if found := re.fullmatch(pattern, heading):
            return found.expand(name)
    return heading
