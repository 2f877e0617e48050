"""Excel, SPSS, Parquet and tables in memory, and the choice among all formats."""

import os
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from irtstudy.errors import InputError, listed
from irtstudy.reading.header import HEAD_ROWS, find_header, skipped_note
from irtstudy.reading.table import BATCH_CELLS, Batch, Table, as_text, find_name
from irtstudy.reading.text_files import delimited, fixed_width, item_names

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
    if columns:
        return fixed_width(path, encoding or "utf-8", columns)
    match path.suffix.lower():
        case ".xlsx" | ".xlsm":
            return _excel(path, sheet, has_key)
        case ".sav" | ".zsav":
            return _spss(path, encoding)
        case ".parquet" | ".pq":
            return _parquet(path)
        case ".xls" | ".ods" | ".numbers" | ".dta" | ".rds" | ".rdata" | ".gz" | ".zip":
            raise InputError(f"{path.suffix} files are not read. Save {path.name} as xlsx or CSV.")
    return delimited(path, encoding or "utf-8", has_key)


def _in_memory(data: Any) -> Table:
    if not isinstance(data, pd.DataFrame):
        if not isinstance(data, np.ndarray):
            data = np.array(data, object)  # rows of unequal length then leave one dimension
        if data.ndim != 2:
            raise InputError("The responses must be a table of persons x items, or a file's path.")
        data = pd.DataFrame(data, columns=item_names(np.shape(data)[1]), copy=False)
    elif data.columns.equals(pd.RangeIndex(data.shape[1])):
        data = data.set_axis(item_names(data.shape[1]), axis=1)
    index = data.index.to_flat_index()
    if not index.is_unique and index.name is not None:
        # As a column, it shows the repeated ids, or a long form.
        return _in_memory(data.reset_index(drop=index.name in data.columns))

    def batches() -> Iterator[Batch]:
        size = max(1, BATCH_CELLS // max(1, data.shape[1]))
        for start in range(0, len(data), size):
            yield _arrow_columns(data.iloc[start : start + size])

    is_labelled = index.is_unique and not index.equals(pd.RangeIndex(len(data)))
    names = [re.sub(r"^Unnamed: \d+$", "", str(name)) for name in data.columns]
    return Table("The table", names, batches, index=index if is_labelled else None)


def _arrow_columns(frame: pd.DataFrame) -> Batch:
    columns = (
        pa.array(values.to_numpy())  # with no copy, and NaN left as it is
        if isinstance(values.dtype, np.dtype | pd.SparseDtype) and values.dtype.kind in "biuf"
        else pa.array(values if values.dtype.kind in "biuf" else values.astype("str"))
        for _, values in frame.items()
    )
    return [c.combine_chunks() if isinstance(c, pa.ChunkedArray) else c for c in columns]


def _excel(path: Path, sheet: str | None, has_key: bool) -> Table:
    import openpyxl

    with _damage_reported(path, "an Excel"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(path) as archive:
            megabytes = sum(part.file_size for part in archive.infolist()) // 10**6
        if megabytes > MAX_EXCEL_MEGABYTES:
            raise InputError(
                f"{path.name} unpacks to {megabytes:,} MB; the limit for Excel files is "
                f"{MAX_EXCEL_MEGABYTES} MB. Save it as CSV."
            )
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            titles = [s.title for s in book.worksheets if sheet or s.sheet_state == "visible"]
            for title in [titles[find_name(sheet, titles, "--sheet")]] if sheet else titles:
                book[title].reset_dimensions()  # some programs write them wrongly
                rows = [list(map(_shown, row)) for row in book[title].rows]
                if any(sum(map(bool, row)) > 1 for row in rows):  # else a cover sheet
                    break
    label = path.name if len(titles) == 1 else f"{path.name}, sheet '{title}'"
    header = find_header(label, rows[:HEAD_ROWS], has_key)
    columns = list(zip_longest(*rows[header:], fillvalue=""))
    notes = skipped_note(rows[:header])
    if len(titles) > 1 and not sheet:
        notes.append(f"Read the sheet '{title}'; --sheet chooses among {listed(titles)}.")
    batch = [pa.array(column[1:], pa.string()) for column in columns]
    names = [column[0] for column in columns]
    return Table(label, names, lambda: iter([batch]), lambda n: n + header + 2, True, notes=notes)


def _shown(cell: Any) -> str:
    """A cell's text, with the leading zeros of a number format such as 00000."""
    text = as_text(cell.value)
    if len(text) and cell.data_type == "n" and not cell.number_format.strip("0"):
        return text.zfill(len(cell.number_format))
    return text


def _spss(path: Path, encoding: str | None) -> Table:
    import pyreadstat

    with _damage_reported(path, "an SPSS"):
        _, about = pyreadstat.read_sav(path, metadataonly=True, encoding=encoding)

    def batches() -> Iterator[Batch]:
        size = max(1, BATCH_CELLS // len(about.column_names))
        with _damage_reported(path, "an SPSS"):  # declared missing values arrive as NaN
            for frame, _ in pyreadstat.read_file_in_chunks(
                pyreadstat.read_sav, path, size, encoding=encoding
            ):
                for name, style in about.original_variable_types.items():
                    if padded := re.fullmatch(
                        r"N(\d+)(\.0)?", style or ""
                    ):  # shown with leading zeros
                        digits = frame[name].dropna().map(as_text).astype("str")
                        frame[name] = digits.str.zfill(int(padded[1]))
                yield _arrow_columns(frame)

    return Table(path.name, about.column_names, batches)


def _parquet(path: Path) -> Table:
    import pyarrow.parquet

    with _damage_reported(path, "a Parquet"):
        names = pyarrow.parquet.read_schema(path).names

    def batches() -> Iterator[Batch]:
        with _damage_reported(path, "a Parquet"), pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(max(1, BATCH_CELLS // max(1, len(names)))):
                yield list(map(_plain, batch.columns))

    return Table(path.name, [name.replace("__index_level_0__", "") for name in names], batches)


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        return pa.array(map(as_text, column.to_pylist()), pa.string())
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


@contextmanager
def _damage_reported(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:  # each library has errors of its own, and lets others through
        raise InputError(
            f"{path.name} cannot be read as {kind} file ({error}). Save it again, unprotected."
        ) from error
