"""Writing results: CSV that is safe in a spreadsheet, and folders that are all or nothing."""

import codecs
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pydantic_core

from irtstudy.atomic import atomic_path
from irtstudy.errors import InputError

SUMMARY = "summary.json"
_FORMULA = r"(?s)^(\s*[=+\-@].*[\pL\pN(].*)$"  # lavaan's operator =~ alone is harmless


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write numbers to six decimals. Text that a spreadsheet would run gets an apostrophe first."""
    columns, is_ascii = [], True
    for _, values in frame.items():
        if values.dtype.kind in "biuf":
            column = pa.array(values.round(6) if values.dtype.kind == "f" else values)
        else:
            column = _as_text(pa.array(values.astype("str")))
            is_ascii &= pc.all(pc.string_is_ascii(column), min_count=0).as_py()
        columns.append(column)
    names = _as_text(pa.array(map(str, frame.columns))).to_pylist()
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        if not (is_ascii and "".join(names).isascii()):
            file.write(codecs.BOM_UTF8)  # without it, Excel garbles accents
        pyarrow.csv.write_csv(pa.table(columns, names), file)


def _as_text(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, _FORMULA, r"'\1")


def write_json(content: Any, path: Path, indent: int | None = 2) -> None:
    """Write strict JSON: numpy values become plain ones, and NaN becomes null."""
    text = pydantic_core.to_json(
        content, indent=indent, inf_nan_mode="null", fallback=lambda value: value.tolist()
    )
    with atomic_path(path) as temporary:
        temporary.write_bytes(text + b"\n")


def check_output_folder(folder: Path, force: bool, source: Path | None = None) -> None:
    """Refuse, before any work is done, a folder that results may not or cannot go to."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that you can write to. Choose another --out.")
    if not folder.exists():
        return
    if source and source.resolve().parent == folder.resolve():
        raise InputError(f"{folder} holds {source.name} itself. Give --out a folder of its own.")
    if not force and any(folder.iterdir()):
        raise InputError(f"{folder} already exists. Choose another --out, or add --force.")


@contextmanager
def output_folder(folder: Path, stale: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a hidden folder to write in, whose files become `folder`'s if all goes well.

    In an existing folder they replace their namesakes and those in `stale`; other files stay.
    """
    replacing = folder.exists()
    staging = (folder if replacing else folder.parent) / f".{uuid.uuid4().hex}.tmp"
    staging.mkdir(parents=True)
    try:
        yield staging
        if not replacing:
            staging.rename(folder)
            return
        # Results count as whole only with their summary, so it goes first and comes last.
        names = sorted((path.name for path in staging.iterdir()), key=SUMMARY.__eq__)
        for name in (*reversed(names), *stale):
            (folder / name).unlink(missing_ok=True)
        for name in names:
            (staging / name).replace(folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
