"""619,150 simulated persons x 120 five-category items x 30 factors, on two cores.

The items follow the IPIP-NEO-120's key where it is at hand, and otherwise its layout without signs.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from threadpoolctl import threadpool_limits

from benchmarks.pages import markdown_table
from irtstudy import factor
from irtstudy.paths import BUNDLE

IPIP = BUNDLE.parent / "shared/data/ordinal/ipip120_key.csv"
N_PERSONS, CORES = 619_150, 2


def read_key() -> pd.DataFrame:
    key = pd.DataFrame(
        {"scale": np.arange(120) % 30, "item": [f"i{n}" for n in range(120)], "sign": 1}
    )
    if not IPIP.exists():
        return key
    ipip = pd.read_csv(IPIP)
    return key.assign(scale=ipip["Key"], sign=np.where(ipip["Sign"].str[0] == "-", -1, 1))


def write_answers(path: Path, key: pd.DataFrame, n_persons: int) -> pd.Series:
    """Write the CSV file, and return the true loadings."""
    rng = np.random.default_rng(1)
    owner, common = pd.factorize(key["scale"])[0], rng.uniform(0.2, 0.8, 30)
    loading = (rng.uniform(0.4, 0.85, 120) * key["sign"].to_numpy())[:, None].astype(np.float32)
    schema = pa.schema([(item, pa.int8()) for item in key["item"]])
    with pyarrow.csv.CSVWriter(path, schema) as writer:
        for size in np.diff(np.append(np.arange(0, n_persons, 20_000), n_persons)):
            factors = np.outer(common, rng.standard_normal(size))
            factors += np.sqrt(1 - common**2)[:, None] * rng.standard_normal((30, size))
            underlying = np.sqrt(1 - loading**2) * rng.standard_normal((120, size), np.float32)
            underlying += loading * factors.astype(np.float32)[owner]
            answers = 1 + sum((underlying > cut).view(np.int8) for cut in (-1.3, -0.5, 0.2, 1.1))
            writer.write(pa.record_batch(list(answers), schema))
    return pd.Series(loading.ravel(), key["item"])


def timed_fit(path: Path, in_memory: bool, se: bool) -> tuple[float, float, pd.Series]:
    """Seconds, the process's peak megabytes, and the loadings."""
    key = read_key()
    with threadpool_limits(CORES):
        factor(pd.read_csv(path, nrows=5000), key[key["scale"].isin(key["scale"][:3])])
        # The table is read_csv's, 64-bit integers, without the peak of parsing them.
        source = pd.read_parquet(path.with_suffix(".parquet")).astype(int) if in_memory else path
        start = time.perf_counter()
        fit = factor(source, key, se=se, cores=CORES)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3), fit.loadings.sum(axis=1)


def timed_read(path: Path) -> float:
    start = time.perf_counter()
    table = pd.read_csv(path)
    seconds = time.perf_counter() - start
    table.astype(np.int8).to_parquet(path.with_suffix(".parquet"))
    return seconds


def measure() -> str:
    # A process for each job, so that each has its own peak of memory.
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        whole, tenth = Path(folder, "whole.csv"), Path(folder, "tenth.csv")
        truth = write_answers(whole, read_key(), N_PERSONS)
        write_answers(tenth, read_key(), N_PERSONS // 10)
        reading = fresh.submit(timed_read, whole).result()
        rows = [["`pandas.read_csv`", f"{reading:.1f}", "1.0", "", ""]]
        for job, *arguments in [
            ("estimates, from memory", whole, True, False),
            ("with standard errors, from memory", whole, True, True),
            ("estimates, from the file", whole, False, False),
            ("estimates, from a tenth of the file", tenth, False, False),
        ]:
            seconds, peak, loadings = fresh.submit(timed_fit, *arguments).result()
            error = np.sqrt(((loadings - truth) ** 2).mean())
            rows.append(
                [job, f"{seconds:.1f}", f"{seconds / reading:.1f}", f"{peak:,.0f}", f"{error:.4f}"]
            )
    return markdown_table(["job", "s", "x `read_csv`", "peak MB", "RMSE of loadings"], rows)
