"""One fit of one data set, with whatever goes wrong turned into a counted failure."""

import errno
import resource
import traceback
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from irtstudy.errors import InputError
from irtstudy.estimators.methods import run_method
from irtstudy.estimators.result import Fit, Status
from irtstudy.models.irt import IrtModel
from irtstudy.study.analysis.columns import RESERVED_COLUMNS
from irtstudy.study.dataset import DataSet
from irtstudy.study.design.built_ins import problem_of
from irtstudy.study.design.groups import with_focal_groups
from irtstudy.study.record import StudyMethod
from irtstudy.study.run.matching import tested_values, true_values
from irtstudy.study.run.thresholds import with_matched_thresholds
from irtstudy.study.store.fit_files import FitRow
from irtstudy.study.user_code.methods import run_function, run_stan


@dataclass(frozen=True)
class Outcome:
    fit: Fit
    seconds: float
    traceback: str = ""
    timed_out: bool = False


def attempt(
    method: StudyMethod, data: DataSet, seed: np.random.SeedSequence, code_folder: Path
) -> Outcome:
    start = _cpu_seconds()
    try:
        fit = _checked(_run(method, data, seed, code_folder), data)
    except (Exception, SystemExit) as error:
        if _is_fault_of_the_machine(error, method):
            raise
        first_line = str(error).strip().partition("\n")[0][:300]
        fit = Fit(Status.FAILED, f"raised {type(error).__name__}: {first_line}")
        return Outcome(fit, _cpu_seconds() - start, traceback.format_exc())
    return Outcome(fit, _cpu_seconds() - start)


def shortened(method: StudyMethod) -> StudyMethod:
    """The method with the least work that still compiles and loads all of its code."""
    if method.kind not in ("bayesian", "stan"):
        return method
    short = {"chains": 2, "warmup": 20, "iterations": 10, "thin": 1}
    return method.model_copy(update={"settings": method.settings | short})


def to_row(outcome: Outcome, data: DataSet, replication: int) -> FitRow:
    fit = outcome.fit
    parameters: dict[str, tuple[np.ndarray, ...]] = {}
    for name, estimate in fit.estimates.items():
        truth = true_values(fit, data, name)
        if truth is None or truth.shape != estimate.value.shape:
            truth = np.full(estimate.value.shape, np.nan)
        parameters[name] = (truth, estimate.value, estimate.sd, estimate.lower, estimate.upper)
    diagnostics = {
        f"own_{name}" if name in RESERVED_COLUMNS else name: value
        for name, value in fit.diagnostics.items()
    }
    tests: dict[str, tuple[np.ndarray, ...]] = {
        name: (tested_values(fit, data, name), p.values) for name, p in fit.tests.items()
    }
    texts = str(fit.status), fit.reason, outcome.traceback
    return FitRow(replication, *texts, outcome.seconds, diagnostics, parameters, tests)


def _run(
    method: StudyMethod, data: DataSet, seed: np.random.SeedSequence, code_folder: Path
) -> Fit:
    if method.kind == "function":
        return run_function(method, data, seed, code_folder)
    if method.kind == "stan":
        return run_stan(method, data, seed, code_folder)
    return with_focal_groups(run_method(method.use, *problem_of(method, data, code_folder), seed))


def _checked(fit: Fit, data: DataSet) -> Fit:
    if flaw := _flaw_of_tests(fit, data):
        fit = Fit(Status.FAILED, flaw) if fit.status == Status.OK else replace(fit, tests={})
    matched = with_matched_thresholds(fit, data)
    if fit.status != Status.OK:
        return matched
    for name, estimate in matched.estimates.items():
        truth, length = true_values(matched, data, name), len(estimate.value)
        if truth is not None and len(truth) != length:
            reason = f"wrong shape: {name} has {length} values, not {len(truth)}"
            return Fit(Status.FAILED, reason)
        # The NaN that matching puts in is no fault of the method.
        if not (np.isfinite(fit.estimates[name].value) | _is_absent(fit, name, truth)).all():
            return replace(matched, status=Status.FAILED, reason=f"estimate is not finite: {name}")
    return matched


def _flaw_of_tests(fit: Fit, data: DataSet) -> str | None:
    for name, test in fit.tests.items():
        if len(test.values) != len(truth := tested_values(fit, data, name)):
            return f"wrong shape: {name} has {len(test.values)} p-values, not {len(truth)}"
        if len(strays := test.values[(test.values < 0) | (test.values > 1)]):
            return f"p-value is not between 0 and 1: {name} has {strays[0]}"
    return None


def _is_absent(fit: Fit, name: str, truth: np.ndarray | None) -> np.ndarray | bool:
    """In a mixed test, some items lack a parameter."""
    if isinstance(model := fit.model, IrtModel) and name in model.reported_names:
        return np.isnan(model.reported(np.ones(model.exists.shape))[name])
    return truth is not None and truth.shape == fit.estimates[name].value.shape and np.isnan(truth)


def _is_fault_of_the_machine(error: BaseException, method: StudyMethod) -> bool:
    """These say nothing about a method, so they stop the job and are never stored."""
    if method.is_built_in:
        return isinstance(error, OSError | MemoryError | ImportError | InputError)
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def _cpu_seconds() -> float:
    """Of this process and its finished children. Unlike elapsed time, it ignores other load."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
