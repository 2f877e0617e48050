"""The part that each column of a table plays, from the user's options and the first rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from irtstudy.errors import InputError
from irtstudy.reading import columns as roles
from irtstudy.reading.answer_key import are_in_natural_order, key_by_item
from irtstudy.reading.cells import Coding
from irtstudy.reading.long_form import Widened
from irtstudy.reading.table import Table, find_name, folded, words


@dataclass(frozen=True)
class Selection:
    # Each item's name, and its column.
    items: list[str]
    columns: list[int]
    id: int | None
    key: dict[str, str]
    left_out: list[str]
    # Items of the model that the table lacks, and columns of responses that the model lacks.
    absent: list[str]
    unexpected: list[str]


def select_columns(
    table: Table,
    coding: Coding,
    *,
    id: str | None,
    items: Any,
    key: Any,
    expected: Sequence[str] | None,
    is_fixed_width: bool,
    is_already_read: bool,
) -> Selection:
    names, is_long = table.names, isinstance(table, Widened)
    profiles = _profiles(table, coding)
    id_column = 0 if is_long else None if id is None else find_name(str(id), names, "--id")
    free = [i for i, p in enumerate(profiles) if i != id_column and not p.is_blank]
    if items is not None:
        found = [i for i in roles.select(items, names) if i in free]
    elif is_long or is_fixed_width:
        found = [i for i in free if is_long or names[i] != "id"]
    else:
        found = [
            i
            for i in free
            if profiles[i].is_item or (is_already_read and profiles[i].has_responses)
        ]

    if expected is None:
        columns, absent = sorted(found), []
        chosen = [names[i] for i in columns]
    else:
        places = {folded(names[i]): i for i in (free if items is None else found)}
        chosen = [name for name in expected if folded(name) in places]
        absent = [name for name in expected if folded(name) not in places]
        columns = [places[folded(name)] for name in chosen]
    if id_column is None:
        id_column = roles.find_id(profiles, found if expected is None else columns)
    if items is None and expected is None:
        roles.refuse_others(table, profiles, found, id_column)
    if not columns and expected is None:
        raise InputError(f"{table.label} has no columns of answers.")
    roles.refuse_repeated_names(table, columns)

    key_order, doubt = [names[i] for i in found], ""
    if is_long and len(words(items)) != len(found) and not are_in_natural_order(key_order):
        doubt = "in long form may be chance"
    elif items is None and columns != sorted(columns):
        doubt = "is not that of the calibration or model"
    used = {*columns, id_column}
    return Selection(
        items=chosen,
        columns=columns,
        id=id_column,
        key=key_by_item(key, key_order, doubt, chosen),
        left_out=[names[i] or f"column {i + 1}" for i in free if i not in used],
        absent=absent,
        unexpected=[names[i] for i in sorted(set(found) - set(columns))],
    )


def _profiles(table: Table, coding: Coding) -> list[roles.Profile]:
    first = next((batch for batch in table.batches() if batch and len(batch[0])), None)
    if first is None:
        raise InputError(f"{table.label} has no rows of answers.")
    columns = zip(table.names, first, strict=True)
    return [roles.Profile.of(name, column, coding) for name, column in columns]
