"""Whether `calibrate` recovers generating values, over test length, slopes, sample size and design."""

import os
import sys
import time
import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np

import irtstudy
from benchmarks.pages import markdown_table, publish
from validation.designs import simulate_test

PARAMETERS = ("alpha", "beta", "theta")
LEAST_COVERAGE = 0.9


class Corner(NamedTuple):
    design: str
    n_persons: int
    n_items: int
    slopes: tuple[float, float]


class Outcome(NamedTuple):
    reason: str  # empty if the fit is ok
    coverage: tuple[float, ...] = ()
    has_miskeyed: bool = False


def replicate(corner: Corner, method: str | None, seed: int, cores: int = 1) -> Outcome:
    data = simulate_test(*corner, seed)
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            result = irtstudy.calibrate(data.responses, method=method, seed=seed, cores=cores)
    except irtstudy.InputError as error:
        return Outcome(str(error).removeprefix("mml gives no estimates: ").partition(":")[0])
    has_miskeyed = bool(result.items["flags"].str.contains("miskeyed").any())
    if os.environ.get("V"):
        print([(r["method"],r["settings"].get("iterations"),r["settings"].get("adapt_delta"),*(round(r.get(k,0),3) for k in ("max_rhat","min_ess_bulk","min_ess_tail","divergences","leapfrogs"))) for r in result.runs])
    if not result.ok:
        return Outcome(result.diagnostics["reason"].partition(":")[0], (), has_miskeyed)
    coverage = []
    for name in PARAMETERS:
        table = result.persons if name == "theta" else result.items
        lower, upper, truth = table[f"{name}_lower"], table[f"{name}_upper"], data.truth[name]
        coverage.append(float(((lower < truth) & (truth < upper))[lower.notna()].mean()))
    return Outcome("", tuple(coverage), has_miskeyed)
