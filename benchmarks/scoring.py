"""Scoring a million people who are in memory, against `pandas.read_csv` of their file."""

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import irtstudy
from benchmarks.pages import markdown_table
from irtstudy.output import write_csv

PERSONS, DISTINCT_PERSONS = 1_000_000, 50_000
CASES = [(25, 0.0), (76, 0.69)]  # items, and the share of answers missing


def best(work: Callable[[], object], repeat: int) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeat))


def time_case(n_items: int, missing: float, path: Path) -> list[str]:
    responses = irtstudy.simulate(n_persons=DISTINCT_PERSONS, n_items=n_items, seed=0).responses
    responses[np.random.default_rng(0).random(responses.shape) < missing] = np.nan
    answers = pd.DataFrame(responses).add_prefix("q")
    calibration = irtstudy.calibrate(answers[:2000], method="mml")
    write_csv(answers, path)
    header, rows = path.read_bytes().split(b"\n", 1)
    path.write_bytes(header + b"\n" + rows * (PERSONS // DISTINCT_PERSONS))
    reading = best(partial(pd.read_csv, path), 2)
    score = partial(irtstudy.score, calibration, pd.read_csv(path))
    seconds = best(partial(score, fixed_items=True), 2), best(score, 1)
    ours = (f"{each:.2f} s ({each / reading:.1f}x)" for each in seconds)
    return [f"{n_items}, {missing:.0%}", f"{reading:.2f} s", *ours]


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows = [time_case(*case, Path(folder) / "answers.csv") for case in CASES]
    header = ["Items, missing", "`pandas.read_csv`", "Fixed items", "With calibration error"]
    return markdown_table(header, rows)
