"""Timing one of our fits beside the same fit in R, each on one core."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from irtstudy.toolchains import find_rscript


def our_seconds(fit: Callable[[], object], repeats: int) -> float:
    """The fastest of `repeats` calls, after one that loads the compiled code."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats + 1):
            start = time.perf_counter()
            fit()
            times.append(time.perf_counter() - start)
    return min(times[1:])


def r_seconds(package: str, jobs: list[tuple[np.ndarray, str]], repeats: int) -> list[float]:
    """The fastest of `repeats` runs of each R call, whose data are `y`, with columns x0, x1, ..."""
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"suppressMessages(library({package}))"]
        for number, (responses, call) in enumerate(jobs):
            pd.DataFrame(responses).add_prefix("x").to_csv(
                Path(folder, f"{number}.csv"), index=False
            )
            lines.append(f'y <- read.csv("{number}.csv")')
            lines.append(f'cat(min(replicate({repeats}, system.time({call})[["elapsed"]])), "")')
        Path(folder, "peer.R").write_text("\n".join(lines))
        printed = subprocess.run(
            [find_rscript(), "peer.R"],
            cwd=folder,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            capture_output=True,
            check=True,
        )
    return [float(seconds) for seconds in printed.stdout.split()]
