"""The whole of `calibrate` by marginal ML, against PyPI's mirt and R's."""

import warnings
from functools import partial

import mirt
import numpy as np

import irtstudy
from benchmarks.pages import markdown_table
from benchmarks.r_peer import our_seconds, r_seconds

CASES = [
    *(("2pl", n, k) for n, k in ((500, 20), (500, 50), (3000, 28), (30_000, 28))),
    *(("graded", n, 20) for n in (500, 5000)),
    *(("gpcm", n, 20) for n in (500, 5000)),
    *(("3pl", n, 30) for n in (2000, 20_000)),
]
PYPI_NAMES = {"2pl": "2PL", "3pl": "3PL", "graded": "GRM", "gpcm": "GPCM"}
R_NAMES = {"2pl": "2PL", "3pl": "3PL", "graded": "graded", "gpcm": "gpcm"}
_MOST_FOR_R = 5000


def by_pypi_mirt(answers: np.ndarray, model: str) -> None:
    """At its defaults, which include standard errors."""
    fit = mirt.fit_mirt(answers, PYPI_NAMES[model])
    mirt.fscores(fit, answers)
    mirt.itemfit(fit, answers)


def time_case(model: str, n_persons: int, n_items: int, with_r: bool = True) -> list[object]:
    answers = irtstudy.simulate(model=model, n_persons=n_persons, n_items=n_items, seed=1).responses
    with warnings.catch_warnings(action="ignore"):
        ours = our_seconds(partial(irtstudy.calibrate, answers, model=model, method="mml"), 7)
        peer = our_seconds(partial(by_pypi_mirt, answers.astype(int), model), 5)
    times = [peer]
    if with_r and n_persons <= _MOST_FOR_R:
        call = f'{{m <- mirt(y, 1, "{R_NAMES[model]}", SE = TRUE, verbose = FALSE); fscores(m)}}'
        times += r_seconds("mirt", [(answers, call)], 1)
    theirs = [f"{1e3 * each:,.0f} ({each / ours:.1f}x)" for each in times]
    return [model, f"{n_persons:,} x {n_items}", f"{1e3 * ours:.0f}", *theirs, ""][:5]


def measure() -> str:
    header = ["model", "persons x items", "irtstudy, ms", "PyPI's mirt, ms", "R's mirt, ms"]
    return markdown_table(header, (time_case(*case) for case in CASES))
