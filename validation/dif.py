"""The size and power of the three tests of DIF, with a fifth of the items biased one way."""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np

import irtstudy
from benchmarks.pages import markdown_table, publish
from irtstudy.dif_analysis.dif import DEFAULT_TEST, TESTS

LEVEL, SIZE = 0.05, (0.03, 0.07)
BIAS = {"n_items": 20, "impact": -0.5, "dif_share": 0.2, "dif_size": 0.6, "n_categories": 4}


class Design(NamedTuple):
    test: str
    n: int
    model: str
    replications: int


DESIGNS = [
    *(Design(test, 100, "2pl", 1000) for test in TESTS),
    *(Design(test, n, "2pl", 1000) for n in (500, 2000) for test in list(TESTS)[:2]),
    *(Design(DEFAULT_TEST, 500, model, 200) for model in ("rasch", "3pl", "graded", "gpcm")),
]


def replicate(design: Design, seed: int) -> np.ndarray | None:
    """Rows of items: whether biased, the p-value, and whether the effect's interval holds 0."""
    sizes = {"n_persons": design.n, "n_focal": design.n}
    bias = {key: x for key, x in BIAS.items() if key != "n_categories" or design.model[0] == "g"}
    data = irtstudy.simulate(model=design.model, seed=seed, **sizes, **bias)
    options = {"method": design.test, "model": design.model, "seed": seed, "cores": 1}
    with warnings.catch_warnings(action="ignore"):
        result = irtstudy.dif(data.responses, group=data.given["group"], **options)
    items = result.items
    holds_zero = items["effect_lower"] * items["effect_upper"] <= 0
    rows = np.c_[data.truth["dif"] > 0, items["p_value"], holds_zero]
    return rows if result.ok else None


def rate(hits: np.ndarray, among: np.ndarray) -> str:
    """With its Monte Carlo error, from data sets x items."""
    share = hits[among].mean()
    error = np.linalg.norm(((hits - share) * among).sum(axis=1)) / among.sum()
    return f"{share:.1%} ± {100 * error:.1f}"


def main() -> None:
    rows, holds = [], True
    with ProcessPoolExecutor() as pool:
        for design in DESIGNS:
            seeds = range(design.replications)
            found = pool.map(replicate, [design] * len(seeds), seeds, chunksize=10)
            biased, p, holds_zero = np.moveaxis([x for x in found if x is not None], 2, 0)
            is_biased, is_sound = ((biased == value) & ~np.isnan(p) for value in (1, 0))
            if design.test == DEFAULT_TEST and design.model == "2pl":
                holds &= SIZE[0] <= np.mean(p[is_sound] < LEVEL) <= SIZE[1]
            rows.append(
                [
                    *(design.test, design.model, f"{design.n:,}", f"{len(p):,} of {len(seeds):,}"),
                    *(rate(p < LEVEL, among) for among in (is_sound, is_biased)),
                    rate(p < np.quantile(p[is_sound], LEVEL), is_biased),
                    f"{holds_zero[is_sound].mean():.1%}",
                ]
            )
            print(rows[-1], flush=True)
    header = ["test", "model", "persons a group", "ok", "type I error", "power"]
    header += ["power at 5% false alarms", "unbiased items' intervals that hold 0"]
    publish("validation.md", "dif", markdown_table(header, rows))
    sys.exit(not holds)


if __name__ == "__main__":
    main()
