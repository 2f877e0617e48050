"""Stored fits: Parquet, one row a fit.

A diagnostic is a column `fit.divergences`. A parameter is five columns of lists, `alpha.truth`,
`alpha.estimate`, `alpha.sd`, `alpha.lower` and `alpha.upper`. A test is two, `dif.tested` with the
truth and `dif.p_value`.
"""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from irtstudy.atomic import atomic_path
from irtstudy.study.store.layout import Batches, damaged

PARTS = ("truth", "estimate", "sd", "lower", "upper")
TEST_PARTS = ("tested", "p_value")
# Those, as tables name them. In a file, an estimate of the same name has its own `truth`.
TEST_COLUMNS = ("truth", "p_value")
_TEXTS = ("status", "reason", "traceback")


@dataclass(frozen=True)
class FitRow:
    replication: int
    status: str
    reason: str
    traceback: str
    seconds: float
    diagnostics: dict[str, float]
    # By parameter, one array for each of PARTS.
    parameters: dict[str, tuple[np.ndarray, ...]]
    # Likewise for TEST_PARTS.
    tests: dict[str, tuple[np.ndarray, ...]] = field(default_factory=dict)


def to_table(rows: Sequence[FitRow]) -> pa.Table:
    columns = {"replication": _numbers([row.replication for row in rows], np.int32)}
    columns |= _texts(rows)
    columns["seconds"] = _numbers([row.seconds for row in rows])
    for name in sorted({name for row in rows for name in row.diagnostics}):
        columns[f"fit.{name}"] = _numbers([row.diagnostics.get(name, np.nan) for row in rows])
    columns |= _lists([row.parameters for row in rows], PARTS)
    columns |= _lists([row.tests for row in rows], TEST_PARTS)
    return pa.Table.from_arrays(list(columns.values()), names=list(columns))


def _lists(
    rows: list[dict[str, tuple[np.ndarray, ...]]], parts: tuple[str, ...]
) -> dict[str, pa.Array]:
    columns, absent = {}, (np.empty(0),) * len(parts)
    for name in sorted({name for row in rows for name in row}):
        for index, part in enumerate(parts):
            arrays = [row.get(name, absent)[index] for row in rows]
            values = _numbers(np.concatenate(arrays))
            offsets = _numbers(np.cumsum([0, *map(len, arrays)]), np.int32)
            columns[f"{name}.{part}"] = pa.ListArray.from_arrays(offsets, values)
    return columns


def write_fits(rows: Sequence[FitRow], path: Path) -> None:
    with atomic_path(path) as temporary:
        pq.write_table(to_table(rows), temporary, use_dictionary=False, write_page_checksum=True)


def read_fits(files: Batches, wanted: range, columns: list[str] | None = None) -> pa.Table | None:
    """The stored fits among `wanted`, each once and in order, or None if there are none."""
    tables = []
    for batch in files.stored(wanted):
        try:
            with pq.ParquetFile(files.path(batch), page_checksum_verification=True) as file:
                tables.append(file.read(columns, use_threads=False))
        except FileNotFoundError:
            continue  # a running study is redoing it
        except (pa.ArrowException, OSError) as error:
            raise damaged(files.path(batch)) from error
    if not tables:
        return None
    table = pa.concat_tables(tables, promote_options="default")
    replications, rows = np.unique(table["replication"].to_numpy(), return_index=True)
    return table.take(rows[(replications >= wanted.start) & (replications < wanted.stop)])


def diagnostics_in(table: pa.Table) -> dict[str, np.ndarray]:
    names = sorted(name for name in table.column_names if name.startswith("fit."))
    columns = {name.removeprefix("fit."): table[name].to_numpy() for name in names}
    return {name: values for name, values in columns.items() if not np.isnan(values).all()}


def parameters_in(table: pa.Table, having: str = "estimate") -> list[str]:
    pairs = (name.partition(".") for name in table.column_names)
    return sorted(name for name, _, part in pairs if part == having and name != "fit")


def tests_in(table: pa.Table) -> list[str]:
    return parameters_in(table, having="p_value")


def padded(table: pa.Table, parameter: str, part: str) -> tuple[np.ndarray, np.ndarray]:
    """A column of lists as fits x longest, filled up with NaN, and each list's length."""
    column = table[f"{parameter}.{part}"].combine_chunks()
    lengths = column.value_lengths().fill_null(0).to_numpy()
    matrix = np.full((len(lengths), lengths.max()), np.nan)
    matrix[np.arange(lengths.max()) < lengths[:, None]] = column.flatten().to_numpy()
    return matrix, lengths


# pa.array would import pandas, which adds a third to a job's start-up. These two ways do not.
def _numbers(values: Sequence[float] | np.ndarray, dtype: type = np.float64) -> pa.Array:
    # It takes no empty array.
    return pa.Array.from_dlpack(np.append(values, 0).astype(dtype))[:-1]


def _texts(rows: Sequence[FitRow]) -> dict[str, pa.ChunkedArray]:
    text = io.StringIO(newline="")
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(attrgetter(*_TEXTS), rows))
    encoded = text.getvalue().encode(errors="replace")
    table = pyarrow.csv.read_csv(
        pa.BufferReader(encoded),
        pyarrow.csv.ReadOptions(column_names=_TEXTS, block_size=len(encoded), use_threads=False),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(_TEXTS, pa.string())),
    )
    return {name: table[name] for name in _TEXTS}
