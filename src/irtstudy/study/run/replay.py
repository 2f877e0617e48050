"""Rerunning one fit from a study's record, and comparing it with the stored one."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from irtstudy.errors import InputError, did_you_mean
from irtstudy.estimators.bayes.diagnostics import effective_sample_size, split_rhat
from irtstudy.estimators.bayes.sampling import defined
from irtstudy.estimators.result import Fit, Status
from irtstudy.study.analysis.summaries import read_summary, summarise_parameter, summarise_tests
from irtstudy.study.dataset import DataSet
from irtstudy.study.record import Cell, Study, StudyMethod
from irtstudy.study.run.attempt import Outcome, attempt, shortened, to_row
from irtstudy.study.run.generation import generate_replication
from irtstudy.study.run.isolation import fitter
from irtstudy.study.store.data_files import read_data
from irtstudy.study.store.fit_files import PARTS, TEST_COLUMNS, parameters_in, read_fits, to_table
from irtstudy.study.store.layout import StudyFolder
from irtstudy.validation import spelled

_MONTE_CARLO_ERRORS = 4.5
_ROUNDING = 1e-4
_COMPARED = ["estimate", "rmse", "width"]


class Agreement(StrEnum):
    IDENTICAL = "identical to the stored fit"
    ROUNDING = "equal to the stored fit up to rounding"
    MONTE_CARLO = "within Monte Carlo error of the stored fit"
    DIFFERENT = "different from the stored fit"
    UNDECIDED = "not identical, and unconverged chains give no Monte Carlo error to judge it by"
    NOT_STORED = "not stored yet, so there is nothing to compare with"


@dataclass(frozen=True)
class StoredFit:
    status: str
    # A row for each parameter, and for each test and measure, whose estimate is the mean p-value.
    summary: pd.DataFrame


@dataclass(frozen=True)
class Replay:
    data: DataSet
    outcome: Outcome
    summary: pd.DataFrame
    stored: StoredFit | None

    @property
    def agreement(self) -> Agreement:
        if self.stored is None:
            return Agreement.NOT_STORED
        fit, new, old = self.outcome.fit, self.summary, self.stored.summary
        if fit.status == self.stored.status and old.index.isin(new.index).all():
            now, then = (table.loc[old.index, _COMPARED].to_numpy(float) for table in (new, old))
            if np.array_equal(now, then, equal_nan=True):
                return Agreement.IDENTICAL
            if np.allclose(now, then, rtol=_ROUNDING, atol=_ROUNDING, equal_nan=True):
                return Agreement.ROUNDING
        statuses = {fit.status, self.stored.status}
        if not fit.sampler or Status.FAILED in statuses:
            return Agreement.DIFFERENT
        if Status.NOT_CONVERGED in statuses:
            return Agreement.UNDECIDED
        return Agreement.MONTE_CARLO if _chains_agree(fit, new, old) else Agreement.DIFFERENT

    def estimates(self) -> pd.DataFrame:
        """Every truth and estimate, with R-hat and ESS where it was sampled."""
        fit, frames = self.outcome.fit, []
        for name, parts in to_row(self.outcome, self.data, 0).parameters.items():
            columns = _numbered(name, PARTS, parts)
            if fit.sampler and name in fit.draws:
                columns["rhat"] = split_rhat(fit.draws[name])
                columns["ess"] = effective_sample_size(fit.draws[name])
            frames.append(pd.DataFrame(columns))
        return pd.concat(frames) if frames else pd.DataFrame(columns=["parameter", "index", *PARTS])

    def p_values(self) -> pd.DataFrame:
        """Every p-value with its truth, of a fit that has tests."""
        return pd.concat(
            pd.DataFrame(_numbered(name, TEST_COLUMNS, parts))
            for name, parts in to_row(self.outcome, self.data, 0).tests.items()
        )


def _numbered(name: str, columns: tuple[str, ...], parts: tuple[np.ndarray, ...]) -> dict[str, Any]:
    places = {"parameter": name, "index": np.arange(len(parts[0])) + 1}
    return places | dict(zip(columns, parts, strict=True))


def find_cell(study: Study, text: str) -> Cell:
    """The cell that `n_persons=50,n_items=25` means. Factors that do not vary may be left out."""
    exact = [cell for cell in study.cells if str(cell) == text]
    cells = exact or study.cells
    for pair in filter(str.strip, [] if exact else text.split(",")):
        factor, _, level = (part.strip() for part in pair.partition("="))
        if (factor := spelled(factor, study.factors)) not in study.factors:
            raise InputError(f"--cell: no factor '{factor}'. {did_you_mean(factor, study.factors)}")
        levels = dict.fromkeys(str(cell.levels[factor]) for cell in cells)
        cells = [cell for cell in cells if _is_level(level, cell.levels[factor])]
        if not cells:
            raise InputError(f"--cell: {factor} is one of {', '.join(levels)}, not '{level}'.")
    if len(cells) > 1:
        raise InputError(f"--cell must name one of {len(cells)} cells, as in --cell {cells[0]}")
    return cells[0]


def replay(
    folder: StudyFolder, cell: Cell, replication: int, label: str, engine: str | None = None
) -> Replay:
    study = folder.study
    label = spelled(label, study.methods)
    if label not in study.methods:
        raise InputError(f"The study has no method '{label}'. {did_you_mean(label, study.methods)}")
    if replication not in study.replications:
        raise InputError(f"--replication runs from 1 to {len(study.replications)} in this study.")
    method = study.methods[label]
    if engine:
        if method.kind != "bayesian":
            raise InputError(f"--engine is for the built-in Bayesian methods, and {label} is none.")
        method = method.model_copy(update={"settings": method.settings | {"engine": engine}})

    only = range(replication, replication + 1)
    if folder.data(cell).stored(only):
        [(_, data)] = read_data(folder, cell, only)
    else:
        data = generate_replication(folder, cell, replication)
    if method.is_built_in:
        attempt(shortened(method), data, cell.seed(0), folder.code_folder)  # loads its libraries
    # Jobs have one BLAS thread, and sums round differently with more.
    with threadpool_limits(1), fitter(folder, method) as fit:
        outcome = fit(data, cell.seed(replication, method.use))
    summary = _summary(to_table([to_row(outcome, data, replication)]), study)
    return Replay(data, outcome, summary, _stored(folder, cell, study.methods[label], only))


def _is_level(text: str, level: Any) -> bool:
    try:
        return float(text) == level
    except ValueError:
        return text.lower() == str(level).lower()


def _summary(table: Any, study: Study) -> pd.DataFrame:
    frames = [pd.DataFrame(summarise_parameter(table, name)) for name in parameters_in(table)]
    return _joined(frames, map(pd.DataFrame, summarise_tests(table, study.config["level"])))


def _joined(parameters: list[pd.DataFrame], tests: Iterable[pd.DataFrame]) -> pd.DataFrame:
    frames = [frame for frame in parameters if len(frame)] + [
        pd.DataFrame({"parameter": [f"p-value of {name} ({measure})"], "estimate": mean_p})
        for frame in tests
        for name, measure, mean_p in frame[["parameter", "measure", "mean_p"]].to_numpy()
    ]
    table = pd.concat(frames) if frames else pd.DataFrame()
    return table.reindex(columns=["parameter", *_COMPARED]).set_index("parameter")


def _stored(folder: StudyFolder, cell: Cell, method: StudyMethod, only: range) -> StoredFit | None:
    """From fits/ or, in a published study, from the summaries."""
    if (table := read_fits(folder.fits(cell, method), only)) is not None:
        return StoredFit(table["status"][0].as_py(), _summary(table, folder.study))
    if not (folder.path / "study.json").is_file():
        return None
    finished = Study.read(folder.path / "study.json")
    cells = [index for index, other in enumerate(finished.cells) if other.key == cell.key]
    labels = [label for label, other in finished.methods.items() if other.key == method.key]
    fits, parameters, tests = (
        rows[rows["cell"].isin(cells) & rows["method"].isin(labels[:1])].query(
            f"replication == {only.start}"
        )
        for rows in (read_summary(folder.path, name) for name in ("fits", "parameters", "tests"))
    )
    return StoredFit(fits["status"].iloc[0], _joined([parameters], [tests])) if len(fits) else None


def _chains_agree(fit: Fit, new: pd.DataFrame, old: pd.DataFrame) -> bool:
    """Two runs differ by sqrt(2) Monte Carlo errors. Scores follow from the items, so are left out.

    An RMSE moves by no more than the root mean square of the moves of its estimates.
    """
    sampled = [name for name in old.index if name in fit.draws]
    for name in sampled:
        draws = defined(fit.draws[name])
        errors = {
            "estimate": _mcse(draws.mean(axis=2, keepdims=True))[0],
            "rmse": np.sqrt(np.mean(_mcse(draws) ** 2)),
        }
        for column, error in errors.items():
            gap = abs(new.loc[name, column] - old.loc[name, column])
            if gap > _MONTE_CARLO_ERRORS * np.sqrt(2) * error:
                return False
    return bool(sampled)


def _mcse(draws: np.ndarray) -> np.ndarray:
    return draws.std(axis=(0, 1)) / np.sqrt(effective_sample_size(draws))
