"""The sweep of `recovery` for every other item model, and for small samples under all of them."""

import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.pages import publish
from validation.recovery import GENTLE, MIXED, STEEP, USUAL, Corner, corner_table, replicate

LEAST_OK_IF_SMALL = 0.95
_MODELS = ("rasch", "3pl", "graded", "gpcm", "pcm", "3pl,gpcm")
_SMALL = ("complete", 50, 10, USUAL)
# Design, persons, items and slopes, then the replications of the default and of mml.
_SWEEP = [
    (*_SMALL, 100, 0),
    ("complete", 300, 30, GENTLE, 10, 40),
    ("scattered blanks", 300, 15, STEEP, 10, 40),
    ("booklets", 1000, 40, MIXED, 4, 30),
    ("two-stage", 500, 24, USUAL, 6, 30),
    ("complete", 20_000, 40, USUAL, 0, 4),
]


def runs() -> dict[tuple[Corner, str | None], int]:
    return {(Corner(*_SMALL), None): 100} | {
        (Corner(*row[:4], model), method): replications
        for model in _MODELS
        for row in _SWEEP
        for method, replications in zip((None, "mml"), row[4:], strict=True)
        if replications
    }


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        pending = {
            run: [pool.submit(replicate, *run, seed) for seed in range(replications)]
            for run, replications in runs().items()
        }
        results = {run: [future.result() for future in futures] for run, futures in pending.items()}
    text, holds = corner_table(results, by_model=True)
    for (corner, _), outcomes in results.items():
        if corner[:4] == _SMALL:
            holds &= sum(not each.reason for each in outcomes) >= LEAST_OK_IF_SMALL * len(outcomes)
    publish("validation.md", "recovery_models", text)
    sys.exit(not holds)
