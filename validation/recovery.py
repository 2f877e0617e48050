"""Whether `calibrate` recovers generating values, over length, slopes, sample size and design."""

import sys
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import irtstudy
from benchmarks.pages import markdown_table, publish
from validation.designs import DESIGNS, simulate_test

LEAST_COVERAGE, LEAST_OK, MOST_MISKEYED = 0.9, 0.9, 0.05
GENTLE, USUAL, STEEP, MIXED = (0.5, 0.7), (0.8, 2.4), (3, 4), (0.5, 4)
# By design: persons, items and slopes, then the replications of the default and of mml.
SWEEP = {
    "complete": [
        (50, 5, GENTLE, 20, 0),
        (50, 5, STEEP, 20, 0),
        (50, 1000, MIXED, 4, 0),
        (200, 5, GENTLE, 12, 200),
        (200, 5, STEEP, 12, 200),
        (200, 40, GENTLE, 30, 100),
        (200, 40, STEEP, 30, 100),
        (200, 1000, GENTLE, 0, 6),
        (500, 200, STEEP, 6, 20),
        (2000, 5, MIXED, 4, 100),
        (2000, 1000, USUAL, 0, 6),
        (5000, 1000, USUAL, 3, 0),
        (10_000, 1000, STEEP, 0, 3),
        (50_000, 100, USUAL, 3, 10),
        (50_000, 1000, USUAL, 0, 2),
        (1_000_000, 50, MIXED, 0, 2),
    ],
    "scattered blanks": [
        (50, 10, MIXED, 20, 0),
        (200, 20, GENTLE, 30, 100),
        (200, 300, MIXED, 8, 10),
        (500, 20, STEEP, 20, 100),
        (2000, 1000, USUAL, 0, 3),
        (5000, 50, GENTLE, 4, 20),
    ],
    "booklets": [
        (50, 15, MIXED, 12, 0),
        (200, 30, GENTLE, 30, 200),
        (200, 30, MIXED, 30, 200),
        (200, 1000, USUAL, 3, 0),
        (1000, 100, STEEP, 8, 40),
        (20_000, 50, USUAL, 3, 20),
    ],
    "two-stage": [
        (50, 15, MIXED, 30, 0),
        (200, 30, GENTLE, 30, 100),
        (200, 30, STEEP, 20, 100),
        (1000, 90, MIXED, 6, 40),
    ],
    "adaptive": [
        (50, 20, STEEP, 30, 0),
        (50, 40, GENTLE, 30, 0),
        (200, 5, MIXED, 12, 100),
        (300, 60, GENTLE, 20, 0),
        (300, 60, USUAL, 30, 20),
        (300, 60, STEEP, 12, 0),
        (400, 400, MIXED, 4, 0),
        (1000, 100, MIXED, 8, 30),
        (2000, 40, USUAL, 6, 40),
        (5000, 200, USUAL, 2, 10),
        (50_000, 100, GENTLE, 0, 4),
    ],
    "adaptive, by information": [
        (50, 60, MIXED, 30, 0),
        (300, 60, MIXED, 30, 0),
        (1000, 200, USUAL, 6, 0),
        (5000, 20, USUAL, 3, 30),
    ],
}


class Corner(NamedTuple):
    design: str
    n_persons: int
    n_items: int
    slopes: tuple[float, float]
    model: str = "2pl"


class Outcome(NamedTuple):
    reason: str  # empty if the fit is ok
    coverage: tuple[float, ...] = ()
    has_miskeyed: bool = False


def replicate(corner: Corner, method: str | None, seed: int) -> Outcome:
    data = simulate_test(*corner[:4], seed, corner.model)
    try:
        with (
            warnings.catch_warnings(action="ignore", category=RuntimeWarning),
            threadpool_limits(1),
        ):
            result = irtstudy.calibrate(
                data.responses, model=corner.model, method=method, seed=seed, cores=1
            )
    except irtstudy.InputError as error:
        return Outcome(str(error).removeprefix("mml gives no estimates: ").partition(":")[0])
    has_miskeyed = bool(result.items["flags"].str.contains("miskeyed|reversed|turned").any())
    if not result.ok:
        return Outcome(result.diagnostics["reason"].partition(":")[0], (), has_miskeyed)

    def coverage(table: pd.DataFrame, *names: str) -> float:
        lower, upper = (
            table[[f"{n}_{end}" for n in names]].to_numpy().T for end in ("lower", "upper")
        )
        truth = np.array([data.truth[name] for name in names])
        return float(((lower < truth) & (truth < upper))[~np.isnan(lower + truth)].mean())

    others = [name for name in result.fit.irt_model.reported_names if name != "alpha"]
    found = (
        coverage(result.items, "alpha"),
        coverage(result.items, *others),
        coverage(result.persons, "theta"),
    )
    return Outcome("", found, has_miskeyed)


def coverages(outcomes: list[Outcome]) -> tuple[np.ndarray, np.ndarray]:
    """Of each parameter among the ok fits, with Monte Carlo errors; NaN without two of them."""
    found = np.array([outcome.coverage for outcome in outcomes if not outcome.reason])
    if len(found) < 2:
        return np.full(3, np.nan), np.full(3, np.nan)
    return found.mean(axis=0), found.std(axis=0, ddof=1) / np.sqrt(len(found))


def runs() -> dict[tuple[Corner, str | None], int]:
    return {
        (Corner(design, *row[:3]), method): replications
        for design, rows in SWEEP.items()
        for row in rows
        for method, replications in zip((None, "mml"), row[3:], strict=True)
        if replications
    }


def corner_table(
    results: dict[tuple[Corner, str | None], list[Outcome]], by_model: bool = False
) -> tuple[str, bool]:
    """A row for each corner and method, and whether every coverage holds."""
    rows, holds = [], True
    for (corner, method), outcomes in results.items():
        means, errors = coverages(outcomes)
        is_short = means + 2 * errors < LEAST_COVERAGE
        cells = [
            f"{mean:.0%} ± {100 * error:.1f}{' **short**' * bool(short)}" if mean == mean else ""
            for mean, error, short in zip(means, errors, is_short, strict=True)
        ]
        reasons = Counter(outcome.reason for outcome in outcomes)
        ok = f"{reasons.pop('', 0)} of {len(outcomes)}"
        why = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common())
        size = f"{corner.n_persons:,} x {corner.n_items:,}"
        slopes = "{:g} to {:g}".format(*corner.slopes)
        rows.append(
            [
                *[corner.model] * by_model,
                corner.design,
                size,
                slopes,
                method or "default",
                ok,
                *cells,
                why,
            ]
        )
        holds &= not is_short.any()
    header = ["design", "persons x items", "slopes", "method", "ok", "α", "β", "θ", "the others"]
    return markdown_table(["model"] * by_model + header, rows), bool(holds)


def report(results: dict[tuple[Corner, str | None], list[Outcome]]) -> tuple[str, bool]:
    """The tables, and whether every check holds."""
    (corners, holds), totals = corner_table(results), []
    for design in DESIGNS:
        for method in (None, "mml"):
            keys = [key for key in results if (key[0].design, key[1]) == (design, method)]
            outcomes = [outcome for key in keys for outcome in results[key]]
            ok = np.mean([not outcome.reason for outcome in outcomes])
            miskeyed = np.mean([outcome.has_miskeyed for outcome in outcomes])
            holds &= miskeyed <= MOST_MISKEYED and (bool(method) or ok >= LEAST_OK)
            totals.append(
                [design, method or "default", len(outcomes), f"{ok:.1%}", f"{miskeyed:.1%}"]
            )
    names = ["design", "method", "calibrations", "ok", 'with a false "miskeyed"']
    return f"{markdown_table(names, totals)}\n\n{corners}", bool(holds)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        pending = {
            run: [pool.submit(replicate, *run, seed) for seed in range(replications)]
            for run, replications in runs().items()
        }
        text, holds = report({run: [f.result() for f in fs] for run, fs in pending.items()})
    publish("validation.md", "recovery", text)
    sys.exit(not holds)
