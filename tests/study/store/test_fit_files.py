import subprocess
import sys

import numpy as np

from irtstudy.study.store.fit_files import FitRow, to_table


def test_any_text_is_stored_as_it_is():
    texts = ["", "2020-01-01", 'a "b"\n\r\n,\rc\\', "null", "\0 größe 😀", "x" * 3_000_000]
    rows = [FitRow(1, "failed", text, text, np.nan, {}, {}) for text in [*texts, "\udc80"]]
    assert to_table(rows)["reason"].to_pylist() == [*texts, "?"]


def test_a_parameter_may_be_empty_in_every_fit():
    rows = [FitRow(1, "ok", "", "", 0.1, {}, {"dropped": (np.empty(0),) * 5})]
    assert to_table(rows)["dropped.estimate"].to_pylist() == [[]]


def test_storing_fits_loads_no_pandas(tmp_path):
    code = """
import pathlib, sys, numpy, irtstudy.study.run.jobs
from irtstudy.study.store.fit_files import FitRow, write_fits
row = FitRow(1, "ok", "", "", 0.1, {"cycles": 3}, {"alpha": (numpy.ones(2),) * 5})
write_fits([row], pathlib.Path("1-1.parquet"))
sys.exit("pandas" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
