"""A scoring key as a model: a row for each item of each scale."""

import re
from pathlib import Path

import pandas as pd

from irtstudy.errors import InputError, listed
from irtstudy.factor_analysis.syntax import Indicator
from irtstudy.names import folded
from irtstudy.reading.formats import open_table
from irtstudy.reading.table import text_column

# 1 or -1, a bare sign, or a sign before the scale's code, as IPIP's keys write it: +N1.
_SIGN = re.compile(r"(?P<sign>[+\-\N{MINUS SIGN}]?)(1([.,]0*)?)?|(?P<coded>[+-])[A-Za-z]\w*")
_LIKE_SIGN = re.compile(r"(is[ _])?(rev(ers|$)|keyed|keying|direction|polarity|invert)")


def read_key(source: Path | pd.DataFrame) -> list[Indicator]:
    table = open_table(source, None, None, None, True)
    label = "The key" if isinstance(source, pd.DataFrame) else table.label
    names = list(map(folded, table.names))
    scale = next((name for name in ("scale", "factor", "facet") if name in names), None)
    if scale is None or "item" not in names:
        raise InputError(
            f"{label} needs the columns scale (or factor, or facet) and item, and may have sign. "
            f"Its columns are {listed(table.names)}."
        )
    if "sign" not in names and (other := next(filter(_LIKE_SIGN.match, names), None)):
        raise InputError(
            f"{label}: the column '{other}' is not read. If it gives the items' directions, "
            "name it sign and write -1 for a reversed item and 1 for the rest; if not, delete it."
        )
    columns = [names.index(name) for name in (scale, "item", "sign") if name in names]
    rows = (
        row
        for batch in table.batches()
        for row in zip(*(text_column(batch[column]).to_pylist() for column in columns), strict=True)
    )
    indicators, spellings = [], dict[str, str]()
    for record, (factor, item, *sign) in enumerate(rows):
        if not factor and not item:
            continue
        place = f"{label}, row {table.row_number(record)}"
        if not factor or not item:
            raise InputError(f"{place}: the {'item' if factor else scale} is empty. Fill it in.")
        found = _SIGN.fullmatch("".join(sign))
        if found is None:
            raise InputError(f"{place}: the sign '{sign[0]}' is not 1 or -1.")
        reverse = (found["sign"] or found["coded"] or "+") != "+"
        factor = spellings.setdefault(folded(factor), factor)
        indicators.append(Indicator(factor, item, -1 if reverse else 1, place))
    if not indicators:
        raise InputError(f"{label} has no rows.")
    return indicators
