"""From stored fits to the small per-fit summaries that every table and figure is made from."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from irtstudy.atomic import atomic_path
from irtstudy.errors import InputError
from irtstudy.estimators.result import Status
from irtstudy.study.analysis import statistics
from irtstudy.study.analysis.columns import BIAS_BY_TRUTH, FITS, PARAMETERS, TESTS
from irtstudy.study.analysis.measures import MEASURES, Estimates, per_fit_summaries
from irtstudy.study.record import Study
from irtstudy.study.store.fit_files import (
    PARTS,
    TEST_PARTS,
    diagnostics_in,
    padded,
    parameters_in,
    read_fits,
    tests_in,
)
from irtstudy.study.store.layout import StudyFolder

_TRUTH_BINS = 10


@dataclass(frozen=True)
class Summaries:
    """Each starts with `cell` (its index in the study), the factors and `method`."""

    fits: pd.DataFrame
    parameters: pd.DataFrame
    bias_by_truth: pd.DataFrame
    tests: pd.DataFrame

    @classmethod
    def read(cls, folder: Path) -> "Summaries":
        return cls(*(read_summary(folder, field.name) for field in fields(cls)))

    def write(self, folder: Path) -> None:
        for field in fields(self):
            table = getattr(self, field.name)
            numbers = list(table.select_dtypes("float32"))
            with atomic_path(folder / "summaries" / f"{field.name}.parquet") as temporary:
                table.to_parquet(
                    temporary,
                    index=False,
                    compression="zstd",
                    use_dictionary=[column for column in table if column not in numbers],
                    use_byte_stream_split=numbers,
                )


def read_summary(folder: Path, name: str) -> pd.DataFrame:
    path = folder / "summaries" / f"{name}.parquet"
    if name == "tests" and not path.exists():  # as in the first release's studies
        return pd.DataFrame(
            columns=["cell", *Study.read(folder / "study.json").factors, "method", *TESTS]
        )
    try:
        return pd.read_parquet(path)
    except pa.ArrowException as error:
        raise InputError(f"{path} is damaged. Delete it and run the study again.") from error


def summarise(folder: StudyFolder) -> Summaries:
    study = folder.study
    fits, parameters, biases, tests = [], [], [], []
    for index, cell in enumerate(study.cells):
        for label, method in study.methods.items():
            files = folder.fits(cell, method)
            table = read_fits(files, study.replications)
            if table is None or len(table) < len(study.replications):
                raise InputError(f"{files.folder} lacks fits. Run the study again.")
            key = {"cell": index, **cell.levels, "method": label}
            fits.append(pd.DataFrame(key | summarise_fits(table, study.factors)))
            for name in parameters_in(table):
                parameters.append(pd.DataFrame(key | summarise_parameter(table, name)))
                if bias := _bias_by_truth(table, name):
                    biases.append(pd.DataFrame(key | bias))
            tests += [pd.DataFrame(key | x) for x in summarise_tests(table, study.config["level"])]
    keys = ["cell", *study.factors, "method"]
    return Summaries(
        _stack(fits, keys),
        _stack(parameters, [*keys, *PARAMETERS]),
        _stack(biases, [*keys, *BIAS_BY_TRUTH]),
        _stack(tests, [*keys, *TESTS]),
    )


def summarise_fits(table: pa.Table, factors: list[str]) -> dict[str, Any]:
    columns = {name: table[name].to_numpy() for name in FITS}
    numbers = {"seconds": table["seconds"].to_numpy()} | diagnostics_in(table)
    return columns | {
        f"own_{name}" if name in factors else name: _single(values)
        for name, values in numbers.items()
    }


def summarise_parameter(table: pa.Table, name: str) -> dict[str, Any]:
    """Within each fit that estimated it, over the parameter's items or persons."""
    matrices, (lengths, *_) = zip(*(padded(table, name, part) for part in PARTS), strict=True)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        numbers = {column: compute(Estimates(*matrices)) for column, compute in per_fit_summaries()}
    rows = lengths > 0
    return {
        "replication": table["replication"].to_numpy()[rows],
        "parameter": name,
        "status": table["status"].to_numpy()[rows],
        "length": lengths[rows],
    } | {measure: _single(values[rows]) for measure, values in numbers.items()}


def summarise_tests(table: pa.Table, level: float) -> Iterator[dict[str, Any]]:
    """For each test and measure: within each fit, the tests that it counts and the rejections."""
    for name in tests_in(table):
        (truth, lengths), (p_values, _) = (padded(table, name, part) for part in TEST_PARTS)
        is_given = np.arange(truth.shape[1]) < lengths[:, None]
        for label, measure in MEASURES.items():
            if not (measure.of_tests and (is_chosen := measure.of_tests(truth) & is_given).any()):
                continue
            rows = is_chosen.any(axis=1)
            counted = np.where(is_chosen, p_values, np.nan)[rows]
            with np.errstate(invalid="ignore"):
                mean_p = _single(statistics.mean(counted)[0])
            yield {
                "replication": table["replication"].to_numpy()[rows],
                "parameter": name,
                "status": table["status"].to_numpy()[rows],
                "measure": label,
                "n_tests": statistics.count(counted),
                "n_rejected": (counted < level).sum(axis=1),
                "mean_p": mean_p,
            }


def _single(values: np.ndarray) -> np.ndarray:
    """Seven digits are far past any Monte Carlo error, and halve the published files."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _bias_by_truth(table: pa.Table, name: str) -> dict[str, Any] | None:
    """Mean error in deciles of the true value; a ratio of sums, clustered by replication."""
    truth, estimate = (padded(table, name, part)[0] for part in ("truth", "estimate"))
    is_ok = table["status"].to_numpy() == Status.OK
    is_known = ~np.isnan(truth) & ~np.isnan(estimate) & is_ok[:, None]
    if truth.shape[1] < 2 or not is_known.any():
        return None
    true, error = truth[is_known], (estimate - truth)[is_known]
    edges = np.quantile(true, np.linspace(0, 1, _TRUTH_BINS + 1)[1:-1])
    places = np.nonzero(is_known)[0] * _TRUTH_BINS + np.searchsorted(edges, true)
    counts, errors, trues = (
        np.bincount(places, weights, len(truth) * _TRUTH_BINS).reshape(-1, _TRUTH_BINS)
        for weights in (None, error, true)
    )
    total, n_used = counts.sum(axis=0), (counts > 0).sum(axis=0)
    with np.errstate(all="ignore"):
        bias = errors.sum(axis=0) / total
        squares = ((errors - bias * counts) ** 2).sum(axis=0)
        mcse = np.where(n_used > 1, np.sqrt(squares * n_used / (n_used - 1)) / total, np.nan)
        columns = {"truth": trues.sum(axis=0) / total, "bias": bias, "mcse": mcse}
    return {"parameter": name} | {
        column: values[total > 0] for column, values in (columns | {"n_used": n_used}).items()
    }


def _stack(frames: list[pd.DataFrame], columns_if_empty: list[str]) -> pd.DataFrame:
    frames = [frame for frame in frames if len(frame)]
    return (
        pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=columns_if_empty)
    )
