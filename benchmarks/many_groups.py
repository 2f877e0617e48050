"""How the whole of `calibrate` by marginal ML, and of `score`, grow with persons in 30 groups."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import irtstudy
from benchmarks.pages import markdown_table
from benchmarks.r_peer import our_seconds
from irtstudy.models.irt import draw_answers, two_pl_model

N_GROUPS, N_ITEMS = 30, 40


def schools(n: int) -> pd.DataFrame:
    rng, model = np.random.default_rng(0), two_pl_model(N_ITEMS)
    items = model.stack(irtstudy.simulate(n_persons=2, n_items=N_ITEMS, seed=1).truth)
    group, age = rng.integers(N_GROUPS, size=n), rng.normal(size=n)
    theta = rng.normal(rng.normal(0, 0.5, N_GROUPS)[group] + 0.3 * age, 0.8)
    answers = draw_answers(model.at_least(items, theta[:, None]), rng)
    return pd.DataFrame(answers).add_prefix("q").assign(school=group, age=age.round(2))


def measure() -> str:
    rows = []
    for n in (10_000, 30_000, 100_000, 300_000):
        frame = schools(n)
        calibrate = partial(irtstudy.calibrate, frame, method="mml", group="school")
        with warnings.catch_warnings(action="ignore"):
            score = partial(irtstudy.score, bank := calibrate(), frame, group="school")
            calls = (
                calibrate,
                partial(calibrate, covariates="age"),
                partial(score, plausible_values=5),
            )
            times = [our_seconds(call, 2) for call in calls]
        assert bank.ok
        rows.append([f"{n:,}", *(f"{t:.2f} ({1e9 * t / n / N_ITEMS:.0f})" for t in times)])
    header = ["persons", "`calibrate`", "with a covariate too", "`score` with 5 plausible values"]
    return markdown_table(header, rows)
