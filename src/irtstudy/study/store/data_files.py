"""Stored data sets: NumPy archives with the keys `17/responses`, `17/given`, `17/truth/alpha`."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from irtstudy.atomic import atomic_path
from irtstudy.errors import InputError
from irtstudy.study.dataset import DataSet
from irtstudy.study.record import Cell
from irtstudy.study.store.layout import StudyFolder, damaged


def write_data(folder: StudyFolder, cell: Cell, batch: range, data_sets: Iterable[DataSet]) -> None:
    arrays: dict[str, Any] = {}
    for replication, data in zip(batch, data_sets, strict=True):
        with np.errstate(over="ignore"):
            compact = data.responses.astype(np.float16)
        is_exact = np.array_equal(compact, data.responses, equal_nan=True)
        arrays[f"{replication}/responses"] = compact if is_exact else data.responses
        arrays[f"{replication}/given"] = json.dumps(data.given)
        arrays |= {f"{replication}/truth/{name}": value for name, value in data.truth.items()}
    with atomic_path(folder.data(cell).path(batch)) as temporary:
        np.savez_compressed(temporary, **arrays)


def read_data(folder: StudyFolder, cell: Cell, wanted: range) -> Iterator[tuple[int, DataSet]]:
    files, replication = folder.data(cell), wanted.start
    for batch in files.stored(wanted):
        try:
            with np.load(files.path(batch)) as archive:
                while replication in batch and replication in wanted:
                    yield replication, _data_set(archive, replication)
                    replication += 1
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
            raise damaged(files.path(batch)) from error
    if replication in wanted:
        raise InputError(f"{files.folder} lacks replication {replication}. Run the study again.")


def _data_set(archive: Any, replication: int) -> DataSet:
    prefix = f"{replication}/truth/"
    return DataSet(
        archive[f"{replication}/responses"].astype(float),
        {key.removeprefix(prefix): archive[key] for key in archive if key.startswith(prefix)},
        json.loads(str(archive[f"{replication}/given"])),
    )
