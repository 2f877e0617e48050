"""ULSMV and WLSMV against lavaan, both with robust standard errors and the scaled test."""

from functools import partial

import numpy as np

from benchmarks.pages import markdown_table
from benchmarks.r_peer import our_seconds, r_seconds
from irtstudy import simulate
from irtstudy.estimators.ordinal import estimators
from irtstudy.estimators.result import Runtime
from irtstudy.estimators.settings import LeastSquares
from validation.problems import two_pl

SIZES = [(50, 25), (150, 25), (500, 25), (150, 50), (500, 50)]
LAVAAN = """cfa(paste("f =~", paste(names(y), collapse = "+")), y, ordered = TRUE,
    parameterization = "theta", std.lv = TRUE, estimator = "{}")"""


def measure() -> str:
    cases = [
        (simulate(n_persons=n, n_items=k, seed=1).responses, method)
        for n, k in SIZES
        for method in ("ulsmv", "wlsmv")
    ]
    jobs = [(responses, LAVAAN.format(method.upper())) for responses, method in cases]
    rows = []
    for (responses, method), peer in zip(cases, r_seconds("lavaan", jobs, 2), strict=True):
        arguments = *two_pl(responses), LeastSquares(), np.random.SeedSequence(1), Runtime()
        ours = our_seconds(partial(getattr(estimators, method), *arguments), 10)
        times = f"{1e3 * ours:.1f}", f"{1e3 * peer:,.0f}", f"{peer / ours:.0f}x"
        rows.append([*responses.shape, method, *times])
    return markdown_table(["N", "k", "method", "irtstudy, ms", "lavaan, ms", "ratio"], rows)
