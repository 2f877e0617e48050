"""Sampling pairs against using them all: the time from pair tables to estimates, on one core."""

import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.pages import markdown_table
from irtstudy import simulate
from irtstudy.estimators.ordinal.pairwise import fit_pairwise
from irtstudy.estimators.ordinal.stochastic import fit_stochastic
from irtstudy.estimators.ordinal.tables import PairTables, as_bytes
from irtstudy.models.factor import FactorModel

# Items, factors in the data, factors in the model. Fewer in the model make it wrong.
SIZES = [(40, 8, 8), (40, 8, 4), (120, 30, 30), (240, 30, 30), (480, 60, 60)]
N_PERSONS, GAMMA = 5000, 0.2


def measure() -> str:
    rows = []
    for n_items, n_factors, n_fitted in SIZES:
        design = {"n_items": n_items, "n_factors": n_factors, "min_loading": 0.4}
        data = simulate("ordinal_factor", n_persons=N_PERSONS, seed=1, **design)
        tables = PairTables([as_bytes(data.responses)])
        model = FactorModel(np.eye(n_fitted).repeat(n_items // n_fitted, axis=0))
        row = [n_items, n_fitted, "right" if n_fitted == n_factors else "wrong"]
        seed = np.random.SeedSequence(1)
        for fit in (
            partial(fit_pairwise, tables, model, se=False),
            partial(fit_stochastic, tables, model, GAMMA, seed, se=False),
        ):
            if not rows:
                fit()  # loads the compiled code
            with threadpool_limits(1):
                start = time.perf_counter()
                solution = fit()
                seconds = time.perf_counter() - start
            passes = solution.diagnostics["pairs_evaluated"] / len(tables.pairs)
            row += [solution.fault.reason if solution.fault else f"{seconds:.2f}", f"{passes:.0f}"]
        rows.append(row)
    header = ["items", "factors", "model", "all pairs, s", "passes", f"gamma {GAMMA}, s", "passes"]
    return markdown_table(header, rows)
