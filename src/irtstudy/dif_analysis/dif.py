"""From responses and groups to a test of every item."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from irtstudy.calibration.checks.coherence import Coherence, coherence
from irtstudy.calibration.checks.design import ADAPTIVE
from irtstudy.calibration.groups.grouping import Grouping, in_order_of
from irtstudy.calibration.groups.labels import NO_LABEL, levels
from irtstudy.calibration.limits import read_within_limits
from irtstudy.calibration.request import Request
from irtstudy.calibration.sample import Sample, sample_of
from irtstudy.dif_analysis.result import DifResult
from irtstudy.dif_analysis.tables import item_table
from irtstudy.errors import InputError, did_you_mean, listed
from irtstudy.estimators.dif.likelihood_ratio import FEWEST_ANSWERS, MAX_PARAMETERS
from irtstudy.estimators.dif.result import DifFit
from irtstudy.estimators.faults import Cause, Fault
from irtstudy.estimators.methods import METHODS, estimate
from irtstudy.estimators.result import Runtime
from irtstudy.names import folded, select
from irtstudy.progress import progress_bar
from irtstudy.reading.formats import Source
from irtstudy.reading.reader import ResponseReader, Words

DEFAULT_TEST = "likelihood_ratio"
TESTS = {name.removeprefix("dif_"): name for name, method in METHODS.items() if method.tests_dif}
_CHAINS = {"chains": 4, "warmup": 500, "iterations": 1000, "thin": 1}


def dif(
    responses: Source,
    *,
    group: Any,
    reference: Any = None,
    method: str = DEFAULT_TEST,
    model: str | None = None,
    anchors: Words = None,
    seed: int = 0,
    cores: int | None = None,
    progress: bool = False,
    **reading: Any,
) -> DifResult:
    """Test whether equally able members of different groups answer any item differently.

    `group` names a column, and the `reference` is its largest group unless you name one. `method`
    is likelihood_ratio, mantel_haenszel or hierarchical, and `model` is as in `calibrate`.
    `anchors` are items known to be unbiased, as names, ranges or patterns. Without them, they are
    found from the data. Each of the result's `warnings` is raised as a RuntimeWarning.
    Other keywords are those of `read_responses`, except `ordinal`.
    """
    result = tested(
        responses,
        Grouping(in_order_of(responses, group), reference),
        method,
        model,
        anchors,
        seed,
        cores,
        progress,
        reading,
    )
    for warning in result.warnings:
        warnings.warn(warning, RuntimeWarning, stacklevel=2)
    return result


def tested(
    source: Source,
    grouping: Grouping,
    method: str,
    model: str | None,
    anchors: Words,
    seed: int,
    cores: int | None,
    progress: bool,
    reading: dict[str, Any],
) -> DifResult:
    if (test := folded(method).replace("-", "_").removeprefix("dif_")) not in TESTS:
        raise InputError(f"There is no test '{method}'. {did_you_mean(test, TESTS)}")
    if grouping.group is None:
        raise InputError("A test of DIF needs --group, the column that holds each person's group.")
    entry = METHODS[TESTS[test]]
    # The answers are prepared, and limited, as for the method that is most like the test.
    like = "noncentered_cauchy" if entry.is_bayesian else "mml"
    request = Request.of(model, like, {}, grouping, None, seed, cores)
    reader = request.reader(source, reading)
    chosen = None if anchors is None else select(anchors, reader.items, "--anchors")
    frame = read_within_limits(reader, request).clip(lower=0 if reader.key else None)
    rows, grouping, cautions = _compared(frame, reader, grouping)
    sample = sample_of(frame, reader, replace(request, grouping=grouping, method="mml"), rows)
    _check(sample, test)
    settings: dict[str, Any] = _CHAINS if entry.is_bayesian else {}
    if chosen is not None:
        settings = settings | {"anchors": _anchors(sample, [reader.items[at] for at in chosen])}
    with progress_bar(test, progress) as advance:
        options = entry.settings(**settings), np.random.SeedSequence(seed)
        fit = estimate(
            TESTS[test], sample.data, sample.model, *options, Runtime(request.cores, advance)
        )
    if not isinstance(fit, DifFit) or np.isnan(fit.tests["dif"].values).all():
        raise InputError(
            f"No item can be tested ({fit.reason}). Two groups need {FEWEST_ANSWERS} answers each "
            "to the same items, and to one of any --anchors."
        )
    if not sample.is_adaptive and coherence(sample.data.values) == Coherence.NONE:
        fit = fit.with_fault(Fault(Cause.NOTHING_TOGETHER))
    items = item_table(reader.items, sample, fit, is_given=chosen is not None)
    data = replace(reader.summary, notes=[*reader.summary.notes, *sample.notes])
    found = _warnings(fit, items) + cautions + sample.warnings
    return DifResult(items, test, found, seed, data, request.spec, sample, fit)


def _compared(
    frame: pd.DataFrame, reader: ResponseReader, grouping: Grouping
) -> tuple[np.ndarray, Grouping, list[str]]:
    """The persons who have a group that is large enough, its reference, and who is left out."""
    names, group = levels(cells := grouping.cells(reader))
    sizes = np.bincount(group, ~np.isnan(frame.to_numpy()).all(axis=1)).astype(int)
    has_label = np.array(names) != NO_LABEL
    is_kept = has_label & (sizes >= FEWEST_ANSWERS)
    counted = np.array([f"{name} ({size:,})" for name, size in zip(names, sizes, strict=True)])
    if is_kept.sum() < 2:
        raise InputError(
            f"--group: a test of DIF needs two groups of at least {FEWEST_ANSWERS} persons, and "
            f"{cells.name} has {listed(counted.tolist())}."
        )
    found = []
    if small := counted[has_label & ~is_kept].tolist():
        found.append(f"Groups of under {FEWEST_ANSWERS} persons are left out: {listed(small)}.")
    if n_unlabelled := sizes[~has_label].sum():
        found.append(f"Persons without a group label are left out: {n_unlabelled:,}.")
    if grouping.reference is None:
        grouping = replace(grouping, reference=names[(sizes * is_kept).argmax()])
    elif not is_kept[place := grouping.place_of_reference(names)]:
        raise InputError(f"--reference: the group {counted[place]} is too small. Name another.")
    return is_kept[group], grouping, found


def _check(sample: Sample, test: str) -> None:
    if sample.is_adaptive and test != DEFAULT_TEST:
        raise InputError(f"{ADAPTIVE}, and {test} is wrong there. Leave out --method.")
    size = len(sample.groups.names) * int(sample.model.exists.sum())
    if size > MAX_PARAMETERS and test != "mantel_haenszel":
        raise InputError(
            f"The groups' items have {size:,} parameters in all, and the limit is "
            f"{MAX_PARAMETERS:,}. Compare fewer groups, or use the method mantel_haenszel."
        )


def _anchors(sample: Sample, names: list[str]) -> list[int]:
    numbers = [number for number, name in enumerate(sample.names, 1) if name in names]
    if not 0 < len(numbers) < len(sample.names):
        raise InputError("--anchors must name some of the items that have answers, and not all.")
    return numbers


def _warnings(fit: DifFit, items: pd.DataFrame) -> list[str]:
    found = []
    if fit.status != "ok":
        found.append(f"Do not use these results. The fit is {fit.status}: {fit.reason}.")
    if (
        2 * items["flagged"].sum() > items["p_value"].count()
        and not items["anchor"][items["p_value"].isna()].any()
    ):
        found.append(
            "Most items are flagged, so the data cannot show which of them are the unbiased ones. "
            "Judge by the effects, and name items that you trust as anchors."
        )
    return found
