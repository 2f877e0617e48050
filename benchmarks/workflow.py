"""What the workflow adds to its fits, what a second core gains, and each command's start-up."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

import irtstudy
from benchmarks.pages import markdown_table
from irtstudy.estimators.bayes import numba_engine
from irtstudy.paths import BUNDLE
from irtstudy.study.run.attempt import attempt
from irtstudy.study.run.generation import generate_replication
from irtstudy.study.store.layout import StudyFolder

# A slice of short-chains.yaml. Its jobs are shorter than the study's average, and its fixed
# costs are shared by far fewer jobs, so the whole study does better than this.
CELL = {"n_persons": 100, "n_items": 25}
METHODS = (
    "noncentered_cauchy",
    "noncentered_invgamma",
    "centered_cauchy",
    "inverse_wishart",
    "mml",
)

_STUDY = "results/cores1"
COMMANDS = (
    "--help",
    "init mine{run}",
    "run paper --dry-run",
    f"status {_STUDY}",
    f"replay {_STUDY} --replication 1 --method noncentered_cauchy",
    "calibrate exam.csv --out exam --force",
    "score exam exam.csv --out scores{run}.csv",
    "factor exam.csv --model model.txt --out factor --force",
)


def timed(folder: Path, command: str, **environment: str) -> tuple[float, float]:
    """The elapsed and the CPU seconds of an irtstudy command, with all that it starts."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "irtstudy", *command.split()],
        cwd=folder,
        env=os.environ | environment,
        check=True,
        capture_output=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - start, cpu


def sampler_share(folder: StudyFolder, label: str) -> float:
    """The share of a fit's CPU time that is sampling, not diagnostics or scoring."""
    sample, spent, whole = numba_engine.sample, [], []

    def timed_sample(*arguments):
        start = time.process_time()
        result = sample(*arguments)
        spent.append(time.process_time() - start)
        return result

    [cell], method = folder.study.cells, folder.study.methods[label]
    with patch.object(numba_engine, "sample", timed_sample), threadpool_limits(1):
        for replication in range(1, 7):
            data = generate_replication(folder, cell, replication)
            whole.append(attempt(method, data, cell.seed(replication), folder.path).seconds)
    return sum(spent[1:]) / sum(whole[1:])


def overhead(folder: Path) -> str:
    config = yaml.safe_load((BUNDLE / "config/short-chains.yaml").read_text("utf-8"))
    config |= {"design": CELL, "methods": dict.fromkeys(METHODS)}
    (folder / "slice.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    timed(folder, "run slice.yaml --until prepare --config name=warm")
    rows, elapsed = [], {}
    for cores in (1, 2):
        command = f"run slice.yaml summarise --cores {cores} --config name=cores{cores}"
        elapsed[cores], cpu = timed(folder, command)
        study = StudyFolder.open(folder / f"results/cores{cores}", "study.json")
        seconds = irtstudy.load_results(study.path).fits.groupby("method")["seconds"].sum()
        sampling = sum(seconds[label] * sampler_share(study, label) for label in METHODS[:-1])
        times = (f"{x:.1f}" for x in (elapsed[cores], cpu, seconds.sum(), sampling))
        gain = elapsed[1] / elapsed[cores]
        rows.append([cores, *times, f"{1 - sampling / cpu:.1%}", f"{gain:.2f}x"])
    header = ["Cores", "Elapsed, s", "CPU, s", "In fits", "In the sampler", "Outside it", "Gain"]
    caption = (
        f"short-chains.yaml as far as its tables, at N = {CELL['n_persons']} and "
        f"k = {CELL['n_items']}, with four Bayesian methods and `mml`:"
    )
    return f"{caption}\n\n{markdown_table(header, rows)}"


def start_up(folder: Path) -> str:
    responses = irtstudy.simulate(n_persons=300, n_items=10, seed=1).responses
    table = pd.DataFrame(responses.astype(int)).add_prefix("q")
    table.to_csv(folder / "exam.csv", index=False)
    (folder / "model.txt").write_text(f"F =~ {' + '.join(table)}")
    rows = []
    for index, command in enumerate(COMMANDS):
        cache = str(folder / f"cache{index}")
        times = (timed(folder, command.format(run=run), IRTSTUDY_CACHE=cache)[0] for run in (1, 2))
        rows.append([f"`irtstudy {command.split()[0]}`", *(f"{x:.2f}" for x in times)])
    caption = (
        "Whole commands on small inputs (300 x 10 responses, one replayed fit, a dry run of the "
        "paper's study), with an empty compile cache and then again:"
    )
    return f"{caption}\n\n{markdown_table(['Command', 'Cold, s', 'Warm, s'], rows)}"


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        return f"{overhead(Path(folder))}\n\n{start_up(Path(folder))}"
