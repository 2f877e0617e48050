"""Whether intervals for a linked cohort cover, and whether drifted anchors are found."""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd

import irtstudy
from benchmarks.pages import markdown_table, publish
from irtstudy.models.catalogue import find_model
from irtstudy.models.irt import draw_answers
from irtstudy.models.population import Move

COVERAGE = 0.92, 0.98
MEAN, N_OWN, N_ANCHORS, DRIFT = 0.8, 15, 15, 0.6


class Design(NamedTuple):
    method: str | None
    n_old: int
    n_new: int
    n_drifted: int
    model: str = "2pl"
    replications: int = 1000


DESIGNS = [
    *(Design("mml", 300, 300, 2, model) for model in ("graded", "rasch")),
    *(Design("mml", *sizes, n) for sizes in ((300, 2000), (300, 300)) for n in (0, 2)),
    *(Design(None, 300, 300, n) for n in (0, 2)),
]


def cohorts(design: Design, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, dict]:
    """Two forms with common items, of which the first few got harder. Also the true items."""
    k, rng = 2 * N_OWN + N_ANCHORS, np.random.default_rng([seed, 1])
    items = irtstudy.simulate(model=design.model, n_persons=2, n_items=k, n_categories=4, seed=seed)
    model = find_model(design.model).build(items.given["n_categories"])
    old = model.stack(items.truth)
    new, drifted = old.copy(), slice(N_OWN, N_OWN + design.n_drifted)
    new[:, drifted] = model.moved(old, Move(np.array(DRIFT), np.array(1)))[:, drifted]
    first, second = (
        pd.DataFrame(draw_answers(model.at_least(values, rng.normal(mean, 1, (n, 1))), rng))
        for values, mean, n in ((old, 0, design.n_old), (new, MEAN, design.n_new))
    )
    forms = first.iloc[:, :-N_OWN].add_prefix("q"), second.iloc[:, N_OWN:].add_prefix("q")
    return *forms, model.reported(new)


def replicate(design: Design, seed: int) -> dict[str, float]:
    first, second, truth = cohorts(design, seed)
    options = {"method": design.method, "seed": seed, "cores": 1}
    try:
        with warnings.catch_warnings(action="ignore"):
            bank = irtstudy.calibrate(first, model=design.model, **options)
            linked = irtstudy.calibrate(second, anchor=bank, **options)
    except irtstudy.InputError:  # as for a bank that is not ok
        return {"ok": False}
    if not linked.ok:
        return {"ok": False}
    group, new = linked.groups.iloc[0], linked.items[-N_OWN:]
    is_freed = (linked.items["link"] == "drifted").to_numpy()[N_OWN:-N_OWN]
    return {
        "ok": True,
        "bias": group["mu"] - MEAN,
        "mean": group["mu_lower"] < MEAN < group["mu_upper"],
        "sd": group["sigma_lower"] < 1 < group["sigma_upper"],
        "items": np.mean(
            pd.Series(truth["beta"])[-N_OWN:].between(new["beta_lower"], new["beta_upper"])
        ),
        "found": is_freed[: design.n_drifted].mean() if design.n_drifted else np.nan,
        "false": is_freed[design.n_drifted :].mean(),
    }


def main() -> None:
    rows, holds = [], True
    with ProcessPoolExecutor() as pool:
        for design in DESIGNS:
            seeds = range(design.replications)
            table = pd.DataFrame(pool.map(replicate, [design] * len(seeds), seeds, chunksize=10))
            found = table.astype(float).mean()
            holds &= COVERAGE[0] <= found["mean"] <= COVERAGE[1]
            rows.append(
                [
                    f"{design.model}, {design.method or 'default'}",
                    f"{design.n_old:,} and {design.n_new:,}",
                    design.n_drifted,
                    f"{table['ok'].sum():,} of {len(table):,}",
                    f"{found['bias']:+.3f}",
                    *(f"{x:.1%}".replace("nan%", "") for x in found["mean":]),
                ]
            )
            print(rows[-1], flush=True)
    header = ["model, method", "persons", "drifted", "ok", "bias of the mean", "its coverage"]
    header += ["of the SD", "of new difficulties", "drifted anchors freed", "sound anchors freed"]
    publish("validation.md", "linking", markdown_table(header, rows))
    sys.exit(not holds)


if __name__ == "__main__":
    main()
