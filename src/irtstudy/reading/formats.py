"""Excel, SPSS, Parquet and tables in memory, and the choice among all formats."""

import os
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from irtstudy.errors import InputError, listed
from irtstudy.names import find_name
from irtstudy.reading.header import HEAD_ROWS, find_header
from irtstudy.reading.table import BATCH_CELLS, UNCALCULATED, Batch, Table, as_text, item_names
from irtstudy.reading.text_files import delimited, fixed_width
from irtstudy.text_file import encoding_of

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | np.ndarray
MAX_EXCEL_MEGABYTES = 300


def open_table(
    source: Source, columns: str | None, sheet: str | None, encoding: str | None, has_key: bool
) -> Table:
    if not isinstance(source, str | os.PathLike):
        return _in_memory(source)
    path = Path(source)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    match "" if columns else path.suffix.lower():
        case ".xlsx" | ".xlsm":
            return _excel(path, sheet, has_key)
        case ".sav" | ".zsav":
            return _spss(path, encoding)
        case ".parquet" | ".pq":
            return _parquet(path)
        case ".xls" | ".ods" | ".numbers" | ".dta" | ".rds" | ".rdata" | ".gz" | ".zip":
            raise InputError(f"{path.suffix} files are not read. Save {path.name} as xlsx or CSV.")
    found = encoding or encoding_of(path)
    table = fixed_width(path, found, columns) if columns else delimited(path, found, has_key)
    if not (encoding or found.startswith("utf")):
        table.notes.append(f"Read the text as {found}. If names look wrong, give --encoding.")
    return table


def _in_memory(data: Any) -> Table:
    if not isinstance(data, pd.DataFrame):
        data = data if isinstance(data, np.ndarray) else np.array(data, object)
        if data.ndim != 2:  # rows of unequal length leave one dimension
            raise InputError("The responses must be a table of persons x items, or a file's path.")
        data = pd.DataFrame(data, copy=False)
    if data.columns.equals(pd.RangeIndex(data.shape[1])):
        data = data.set_axis(item_names(data.shape[1]), axis=1)
    index = data.index.to_flat_index()
    if not index.is_unique and index.name is not None:
        # As a column, it shows the repeated ids, or a long form.
        return _in_memory(data.reset_index(drop=index.name in data.columns))

    size = max(1, BATCH_CELLS // max(1, data.shape[1]))
    first = cache(lambda: _arrow_columns(data.iloc[:size]))  # every pass starts with it

    def batches() -> Iterator[Batch]:
        for start in range(0, len(data), size):
            yield _arrow_columns(data.iloc[start : start + size]) if start else list(first())

    index = index if index.is_unique and not index.equals(pd.RangeIndex(len(data))) else None
    names = [re.sub(r"^Unnamed: \d+$", "", str(name)) for name in data.columns]
    # pandas keeps `attrs` when a column is added, but that column is seldom float32.
    is_read = "summary" in data.attrs and (data.dtypes == np.float32).all()
    return Table("The table", names, batches, has_only_items=is_read, index=index)


def _arrow_columns(frame: pd.DataFrame) -> Batch:
    columns = (
        pa.array(values.to_numpy())  # with no copy, and NaN left as it is
        if isinstance(values.dtype, np.dtype | pd.SparseDtype) and values.dtype.kind in "biuf"
        else pa.array(values if values.dtype.kind in "biuf" else values.astype("str"))
        for values in (_numbers_for_categories(values) for _, values in frame.items())
    )
    return [c.combine_chunks() if isinstance(c, pa.ChunkedArray) else c for c in columns]


def _numbers_for_categories(values: pd.Series) -> pd.Series:
    """As text, the category 2025 would be '2025.0' in a column with an empty cell."""
    dtype = values.dtype
    is_numeric = isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "iuf"
    return pd.Series(values.to_numpy()) if is_numeric else values


def _excel(path: Path, sheet: str | None, has_key: bool) -> Table:
    with _damage_reported(path, "an Excel"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(path) as archive:
            megabytes = sum(part.file_size for part in archive.infolist()) // 10**6
        if megabytes > MAX_EXCEL_MEGABYTES:
            limit = f"the limit for Excel files is {MAX_EXCEL_MEGABYTES} MB"
            raise InputError(f"{path.name} unpacks to {megabytes:,} MB; {limit}. Save it as CSV.")
        titles, title, rows = _sheet(path, sheet, is_saved=False)
        formulas = [(r, c) for r, row in enumerate(rows) for c, x in enumerate(row) if x is None]
        saved = _sheet(path, title, is_saved=True)[2] if formulas else []
    # A program that cannot calculate leaves a formula's value out, or writes 0 for all.
    is_stale = len(formulas) > 1 and all(saved[r][c] == "0" for r, c in formulas)
    for r, c in formulas:
        rows[r][c] = UNCALCULATED if is_stale or saved[r][c] is None else saved[r][c]
    label = path.name if len(titles) == 1 else f"{path.name}, sheet '{title}'"
    header, notes = find_header(label, rows[:HEAD_ROWS], has_key)
    columns = list(zip_longest(*rows[header:], fillvalue=""))
    if len(titles) > 1 and not sheet:
        notes.append(f"Read the sheet '{title}'; --sheet chooses among {listed(titles)}.")
    batch = [pa.array(column[1:], pa.string()) for column in columns]
    names = [column[0] for column in columns]
    return Table(label, names, lambda: iter([batch]), lambda n: n + header + 2, True, notes)


def _sheet(path: Path, name: str | None, is_saved: bool) -> tuple[list[str], str, list[Any]]:
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True, data_only=is_saved)) as book:
        titles = [s.title for s in book.worksheets if name or s.sheet_state == "visible"]
        for title in [titles[find_name(name, titles, "--sheet")]] if name else titles:
            book[title].reset_dimensions()  # some programs write them wrongly
            rows = [[_shown(cell, is_saved) for cell in row] for row in book[title].rows]
            if any(len(row) - row.count("") > 1 for row in rows):  # else a cover sheet
                break
    return titles, title, rows


def _shown(cell: Any, is_saved: bool) -> str | None:
    """A cell's text, with the leading zeros of a format such as 00000, or None if it has none."""
    if cell.data_type == "f" or (is_saved and cell.value is None and cell.data_type == "n"):
        return None
    text = as_text(cell.value)
    if len(text) and cell.data_type == "n" and not cell.number_format.strip("0"):
        return text.zfill(len(cell.number_format))
    return text


def _spss(path: Path, encoding: str | None) -> Table:
    from pyreadstat import read_file_in_chunks, read_sav

    with _damage_reported(path, "an SPSS"):
        _, about = read_sav(path, metadataonly=True, encoding=encoding)

    def batches() -> Iterator[Batch]:
        size = max(1, BATCH_CELLS // len(about.column_names))
        with _damage_reported(path, "an SPSS"):  # declared missing values arrive as NaN
            for frame, _ in read_file_in_chunks(read_sav, path, size, encoding=encoding):
                for name, style in about.original_variable_types.items():
                    if padded := re.fullmatch(r"N(\d+)(\.0)?", style or ""):  # leading zeros
                        digits = frame[name].dropna().map(as_text).astype("str")
                        frame[name] = digits.str.zfill(int(padded[1]))
                yield _arrow_columns(frame)

    return Table(path.name, about.column_names, batches, labels=about.variable_value_labels)


def _parquet(path: Path) -> Table:
    import pyarrow.parquet

    with _damage_reported(path, "a Parquet"):
        schema = pyarrow.parquet.read_schema(path)
    names, index = [name.replace("__index_level_0__", "") for name in schema.names], None
    # pandas keeps an index that counts evenly in the metadata alone.
    for kept in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(kept, dict) and (kept["start"], kept["step"], kept["name"]) != (0, 1, None):
            index = pd.RangeIndex(kept["start"], kept["stop"], kept["step"]).astype("str")

    def batches() -> Iterator[Batch]:
        with _damage_reported(path, "a Parquet"), pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(max(1, BATCH_CELLS // max(1, len(names)))):
                yield list(map(_plain, batch.columns))

    return Table(path.name, names, batches, index=index)


def _plain(column: pa.Array) -> pa.Array:
    column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    if pa.types.is_primitive(column.type) or "string" in str(column.type).partition("<")[0]:
        return column
    return pa.array(map(as_text, column.to_pylist()), pa.string())


@contextmanager
def _damage_reported(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:  # each library has errors of its own, and lets others through
        fix = "Save it again, unprotected."
        raise InputError(f"{path.name} cannot be read as {kind} file ({error}). {fix}") from error
