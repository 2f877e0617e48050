"""Writing results: CSV that is safe in a spreadsheet, and strict JSON."""

import codecs
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pydantic_core

from irtstudy.atomic import atomic_path

_FORMULA = r"(?s)^(\s*[=+\-@].*[\pL\pN(].*)$"  # lavaan's operator =~ alone is harmless


def write_csv(
    frame: pd.DataFrame,
    path: Path,
    formats: Mapping[str, str] | None = None,
    unrounded: Collection[str] = (),
) -> None:
    """Text that a spreadsheet would run gets an apostrophe first.

    Numbers have six decimals, except in the columns `unrounded`. `formats` is for tables that
    programs read: numbers are printed in their column's format or else in full, with no byte-order
    mark and no needless quotes.
    """
    names = spreadsheet_text(pa.array(map(str, frame.columns)))
    columns, texts = [], [names]
    for name, values in frame.items():
        if values.dtype.kind not in "biuf":
            texts.append(column := spreadsheet_text(pa.array(values.astype("str"))))
        elif formats is None:
            is_rounded = values.dtype.kind == "f" and name not in unrounded
            column = pa.array(values.round(6) if is_rounded else values)
        else:
            printed = values.astype(object).map(formats.get(name, "{}").format, na_action="ignore")
            column = pa.array(printed.astype("str"))
        columns.append(column)
    is_plain = formats is not None and all(_none_match(text, '[",\r\n]') for text in texts)
    quoting = "none" if is_plain else "needed"
    options = pyarrow.csv.WriteOptions(quoting_style=quoting, quoting_header=quoting)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        if formats is None and not all(map(_is_ascii, texts)):
            file.write(codecs.BOM_UTF8)  # without it, Excel garbles accents
        pyarrow.csv.write_csv(pa.table(columns, names.to_pylist()), file, options)


def _is_ascii(cells: pa.Array) -> bool:
    return pc.all(pc.string_is_ascii(cells), min_count=0).as_py()


def _none_match(cells: pa.Array, pattern: str) -> bool:
    return not pc.any(pc.match_substring_regex(cells, pattern)).as_py()


def spreadsheet_text(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, _FORMULA, r"'\1")


def write_json(content: Any, path: Path, indent: int | None = 2) -> None:
    """Write strict JSON: numpy values become plain ones, and NaN becomes null."""
    text = pydantic_core.to_json(
        content, indent=indent, inf_nan_mode="null", fallback=lambda value: value.tolist()
    )
    with atomic_path(path) as temporary:
        temporary.write_bytes(text + b"\n")
