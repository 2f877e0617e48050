"""Writing results: CSV that is safe in a spreadsheet, and strict JSON."""

import codecs
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pydantic_core

from irtstudy.atomic import atomic_path

_FORMULA = r"(?s)^(\s*[=+\-@].*[\pL\pN(].*)$"  # lavaan's operator =~ alone is harmless


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write numbers to six decimals. Text that a spreadsheet would run gets an apostrophe first."""
    columns, is_ascii = [], True
    for _, values in frame.items():
        if values.dtype.kind in "biuf":
            column = pa.array(values.round(6) if values.dtype.kind == "f" else values)
        else:
            column = spreadsheet_text(pa.array(values.astype("str")))
            is_ascii &= pc.all(pc.string_is_ascii(column), min_count=0).as_py()
        columns.append(column)
    names = spreadsheet_text(pa.array(map(str, frame.columns))).to_pylist()
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        if not (is_ascii and "".join(names).isascii()):
            file.write(codecs.BOM_UTF8)  # without it, Excel garbles accents
        pyarrow.csv.write_csv(pa.table(columns, names), file)


def spreadsheet_text(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, _FORMULA, r"'\1")


def write_json(content: Any, path: Path, indent: int | None = 2) -> None:
    """Write strict JSON: numpy values become plain ones, and NaN becomes null."""
    text = pydantic_core.to_json(
        content, indent=indent, inf_nan_mode="null", fallback=lambda value: value.tolist()
    )
    with atomic_path(path) as temporary:
        temporary.write_bytes(text + b"\n")
