"""performance.csv and contrasts.csv, from the per-fit summaries."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from irtstudy.estimators.result import Status
from irtstudy.output import write_csv
from irtstudy.study.analysis import statistics
from irtstudy.study.analysis.columns import CONTRASTS, PERFORMANCE, SHARES
from irtstudy.study.analysis.measures import MEASURES, Measure
from irtstudy.study.analysis.summaries import Summaries
from irtstudy.study.record import Study


@dataclass(frozen=True)
class _Sample:
    """The per-fit values behind one measure of one parameter in one cell."""

    parameter: str
    name: str
    measure: Measure
    statistic: Callable[..., tuple[np.ndarray, np.ndarray]]
    # Methods x replications, NaN where a fit is not usable.
    values: np.ndarray
    # The methods that have this measure, even if none of their fits is usable.
    has: np.ndarray
    # Shaped like the values, for a statistic that takes weights.
    weights: np.ndarray | None = None

    def summarised(self, values: np.ndarray, methods: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The statistic of these values, which have a row for each of `methods`."""
        if self.weights is None:
            return self.statistic(values)
        return self.statistic(values, self.weights[methods])


def make_tables(study: Study, summaries: Summaries) -> tuple[pd.DataFrame, pd.DataFrame]:
    labels, n_total = list(study.methods), len(study.replications)
    parameter_rows = summaries.parameters.groupby("cell").indices
    test_rows = summaries.tests.groupby("cell").indices
    performance, contrasts = [], []
    for index, fits in summaries.fits.groupby("cell"):
        parameters = summaries.parameters.iloc[parameter_rows.get(index, [])]
        tests = summaries.tests.iloc[test_rows.get(index, [])]
        samples = [*_accuracy(study, parameters), *_rates(study, tests), *_diagnostics(study, fits)]
        by_name = {(sample.parameter, sample.name): sample for sample in samples}
        levels = tuple(study.cells[index].levels.values())
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            own = [row for sample in samples for row in _performance(sample)]
            paired = [row for sample in samples for row in _contrasts(sample, by_name)]
        performance += [
            (*levels, labels[m], *rest, n_total) for m, *rest in sorted(own, key=_first)
        ]
        contrasts += [
            (*levels, labels[a], labels[b], *r) for (a, b), *r in sorted(paired, key=_first)
        ]
    return (
        pd.DataFrame(performance, columns=[*study.factors, *PERFORMANCE]),
        pd.DataFrame(contrasts, columns=[*study.factors, *CONTRASTS]),
    )


def write_table(table: pd.DataFrame, path: Path) -> None:
    write_csv(table, path, dict.fromkeys(("value", "difference", "mcse"), "{:.7g}"))


def _first(row: tuple[Any, ...]) -> Any:
    return row[0]


def _places(study: Study, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    methods = pd.Index(list(study.methods)).get_indexer(rows["method"])
    return methods, rows["replication"].to_numpy() - 1


def _matrix(study: Study, places: tuple[np.ndarray, np.ndarray], values: Any) -> np.ndarray:
    matrix = np.full((len(study.methods), len(study.replications)), np.nan)
    matrix[places] = values
    return matrix


def _accuracy(study: Study, parameters: pd.DataFrame) -> Iterator[_Sample]:
    for parameter, rows in parameters.groupby("parameter"):
        places, is_scalar = _places(study, rows), rows["length"].max() == 1
        is_usable = _matrix(study, places, rows["status"] == Status.OK) == 1
        for name, measure in MEASURES.items():
            # A study that was summarised before a measure existed lacks its column.
            if measure.per_fit is None or measure.per_fit.column not in rows:
                continue
            values = _matrix(study, places, rows[measure.per_fit.column])
            statistic = (is_scalar and measure.scalar_statistic) or measure.statistic
            usable = np.where(is_usable, values, np.nan)
            yield _Sample(parameter, name, measure, statistic, usable, statistics.count(values) > 0)


def _rates(study: Study, tests: pd.DataFrame) -> Iterator[_Sample]:
    """Pooled over the tests, so that a fit counts by how many it made."""
    for (parameter, name), rows in tests.groupby(["parameter", "measure"], sort=False):
        places = _places(study, rows)
        rates = (rows["n_rejected"] / rows["n_tests"]).where(rows["status"] == Status.OK)
        values, weights = (_matrix(study, places, x) for x in (rates, rows["n_tests"]))
        has, statistic = statistics.count(weights) > 0, statistics.weighted_mean
        yield _Sample(parameter, name, MEASURES[name], statistic, values, has, weights)


def _diagnostics(study: Study, fits: pd.DataFrame) -> Iterator[_Sample]:
    """Over all fits that have them: leaving out those that mixed badly would flatter a sampler."""
    places = _places(study, fits)
    columns = {name: fits["status"].isin(statuses) for name, statuses in SHARES.items()}
    for column, per_fit in (columns | dict(fits.loc[:, "seconds":].items())).items():
        values = _matrix(study, places, per_fit)
        is_ess = column.startswith("ess_")
        parameter, name = (column.removeprefix("ess_"), "ess") if is_ess else ("fit", column)
        has = statistics.count(values) > 0
        yield _Sample(parameter, name, Measure(column), statistics.mean, values, has)


def _performance(sample: _Sample) -> Iterator[tuple[Any, ...]]:
    if sample.measure.in_performance and sample.has.any():
        values = sample.values[sample.has]
        value, influence = sample.summarised(values, sample.has)
        numbers = value, statistics.standard_error(influence), statistics.count(values)
        for method, *row in zip(np.flatnonzero(sample.has), *numbers, strict=True):
            yield method, sample.parameter, sample.name, *row


def _contrasts(
    sample: _Sample, samples: dict[tuple[str, str], _Sample]
) -> Iterator[tuple[Any, ...]]:
    """Paired differences, over the replications that are usable under both methods."""
    if not sample.measure.in_contrasts:
        return
    values, can_enter = sample.values, sample.has
    # As in the paper, single-stage scores are compared with the only scores that others have.
    is_single_stage = sample.parameter == "theta_joint" and sample.measure.per_fit
    if is_single_stage and (theta := samples.get(("theta", sample.name))):
        values = np.where(sample.has[:, None], values, theta.values)
        can_enter = sample.has | theta.has
    is_pair = np.outer(can_enter, can_enter) & np.logical_or.outer(sample.has, sample.has)
    first, second = np.nonzero(np.triu(is_pair, 1))
    is_unpaired = np.isnan(values[first]) | np.isnan(values[second])
    (a, influence_a), (b, influence_b) = (
        sample.summarised(np.where(is_unpaired, np.nan, values[side]), side)
        for side in (first, second)
    )
    numbers = (
        a - b,
        statistics.standard_error(influence_a - influence_b),
        (~is_unpaired).sum(axis=1),
    )
    for one, other, *row in zip(first, second, *numbers, strict=True):
        yield (one, other), sample.parameter, sample.name, *row
