"""The whole `irtstudy calibrate` command against CmdStan, and the two forms of its default."""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd

import irtstudy
from benchmarks.pages import markdown_table
from benchmarks.samplers import time_numba, time_stan
from irtstudy.paths import BUNDLE

# Outside data, used where it is at hand; otherwise a simulated file of its size stands in.
BLOT = BUNDLE.parent / "shared/data/binary/blot.csv"
FORMS = ("noncentered_cauchy", "centered_cauchy")


def time_command(path: Path, out: Path) -> str:
    command = [sys.executable, "-m", "irtstudy", "calibrate", path, "--out", out, "--force"]
    seconds = []
    for _ in range(3):  # the first may compile
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    settings = json.loads((out / "summary.json").read_text())["settings"]
    responses = irtstudy.read_responses(path).to_numpy(float)
    iterations = settings["chains"] * (settings["warmup"] + settings["iterations"])
    stan = iterations * time_stan(responses, time_numba(responses)[1], paper=True)
    return markdown_table(
        ["File", "`irtstudy calibrate`", "CmdStan's sampling, all chains", "Ratio"],
        [[path.name, f"{min(seconds):.1f} s", f"{stan:.0f} s", f"{stan / min(seconds):.0f}x"]],
    )


def compare_forms(n_persons: int) -> list[object]:
    responses = irtstudy.simulate(n_persons=n_persons, n_items=25, seed=n_persons).responses
    row: list[object] = [n_persons]
    for method in FORMS:
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):  # the table shows where a form fails
            found = irtstudy.calibrate(responses, method=method, iterations=1000).diagnostics
        rate = found["min_ess"] / (time.process_time() - start)
        row.append(f"{rate:,.0f} ({found['divergences']})")
    with warnings.catch_warnings(action="ignore"):
        return [*row, irtstudy.calibrate(responses, iterations=1000).method]


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        stand_in = Path(folder) / "simulated-150x35.csv"
        responses = irtstudy.simulate(n_persons=150, n_items=35, seed=0).responses
        pd.DataFrame(responses).add_prefix("q").to_csv(stand_in, index=False)
        command = time_command(BLOT if BLOT.exists() else stand_in, Path(folder) / "out")
    forms = markdown_table(
        ["Persons", "Non-centered", "Centered", "The default takes"],
        map(compare_forms, (50, 200, 500, 2000)),
    )
    return f"{command}\n\nLeast ESS per CPU-second (and divergences), with 25 items:\n\n{forms}"
