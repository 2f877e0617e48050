"""Small studies for tests: through Snakemake, or with the same jobs run in this process."""

import os
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from irtstudy.study.analysis.finish import finish
from irtstudy.study.design.resolve import resolve
from irtstudy.study.run.generation import generate_batch
from irtstudy.study.run.jobs import fit_batch
from irtstudy.study.store.layout import StudyFolder

ROOT = Path(__file__).parents[1]
IS_LONG = "IRTSTUDY_TEST_LONG" in os.environ  # set by `make test-long`
TINY = {
    "name": "tiny",
    "seed": 3,
    "replications": 4,
    "design": {"n_persons": 60, "n_items": 6},
    "mcmc": {"chains": 2, "warmup": 100, "iterations": 200, "thin": 1},
    "methods": {"noncentered_cauchy": None, "mml": None},
}


def start(folder, changes=None, *options, **popen):
    """Start `irtstudy run` on TINY with these changes. Without a target, it stops at the tables."""
    folder.mkdir(exist_ok=True)
    text = yaml.safe_dump(TINY | (changes or {}), sort_keys=False)
    (folder / "config.yaml").write_text(text, "utf-8")
    options = options or ("--cores", "1", "summarise")
    return subprocess.Popen(
        [sys.executable, "-m", "irtstudy", "run", "config.yaml", *options],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **popen,
    )


def run(folder, changes=None, *options, succeeds=True, **popen):
    process = start(folder, changes, *options, **popen)
    output, _ = process.communicate(timeout=1200)
    assert (process.returncode == 0) == succeeds, output
    return output


def planned(root, **changes):
    with chdir(root):
        study = resolve(TINY | changes, root)
    folder = StudyFolder(root / "results" / study.config["name"], study)
    study.write(folder.path / "plan.json")
    return folder


def run_here(root, **changes):
    folder = planned(root, **changes)
    for cell in folder.study.cells:
        generate_batch(folder, cell, folder.study.replications)
        for method in folder.study.methods.values():
            with threadpool_limits(1):  # as a job has
                fit_batch(folder, cell, method, folder.study.replications)
    finish(folder)
    return folder


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def tables(study_folder):
    """The text of both tables, without the rows on time."""
    frames = (
        pd.read_csv(study_folder / "tables" / f"{name}.csv", dtype=str)
        for name in ("performance", "contrasts")
    )
    return [frame[frame["measure"] != "seconds"].to_csv(index=False) for frame in frames]
