"""The compile cache, in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import irtstudy
from irtstudy.numerics import jit

KERNEL = """
from irtstudy.numerics.irt.two_pl.deep.middle import twice
from irtstudy.numerics.jit import kernel_with

_part = None

def _template():
    return _part()

answer = kernel_with(_template, "test", _part=twice)
"""
DEVICE = "from irtstudy.numerics.jit import device\n{}\n@device\ndef {}():\n    return {}\n"
RUN = "from irtstudy.numerics.outer import answer; print(answer(), len(answer.stats.cache_hits))"


@pytest.fixture
def numerics(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(irtstudy.__file__).parent, tmp_path / "irtstudy", ignore=ignore)
    return tmp_path / "irtstudy" / "numerics"


def test_an_edit_two_imports_and_three_folders_away_is_compiled_anew(numerics, tmp_path):
    deep = numerics / "irt" / "two_pl" / "deep"
    deep.mkdir()
    (numerics / "outer.py").write_text(KERNEL)
    (deep / "middle.py").write_text(DEVICE.format("from .inner import base", "twice", "2 * base()"))

    def value_and_cache_hits(base):
        (deep / "inner.py").write_text(DEVICE.format("", "base", base))
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "IRTSTUDY_CACHE": str(tmp_path)}
        command = [sys.executable, "-B", "-c", RUN]
        return subprocess.check_output(command, env=environment, text=True).split()

    assert [value_and_cache_hits(base) for base in (1, 1, 4)] == [
        ["2", "0"],
        ["2", "1"],
        ["8", "0"],
    ]


def test_every_file_of_numerics_counts(numerics, monkeypatch):
    monkeypatch.setattr(jit, "__file__", str(numerics / "jit.py"))
    sources, digests = list(numerics.rglob("*.py")), set()
    for path in sources:
        path.write_bytes(path.read_bytes() + b"\n")
        digests.add(jit._sources_digest.__wrapped__())
    assert len(digests) == len(sources) > 20


def test_no_kernel_lies_outside_numerics():
    package = Path(irtstudy.__file__).parent
    texts = {path.relative_to(package): path.read_text("utf-8") for path in package.rglob("*.py")}
    compiled = [
        p for p, text in texts.items() if "numerics.jit" in text or "import numba\n" in text
    ]
    assert {path.parts[0] for path in compiled} == {"numerics"}
