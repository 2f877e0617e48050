import sys

import pytest

from irtstudy.errors import InputError
from irtstudy.study.design.resolve import resolve
from irtstudy.study.run.generation import generate_batch
from irtstudy.study.run.jobs import fit_batch
from irtstudy.study.user_code.source import check_unedited, named_files
from tests.studies import TINY, planned

FILES = {
    "edited.py": """
import edited_helper
START = 1
def shift(x): return x + START
def first(responses, rng): return {"alpha": shift(1)}  # a remark
def second(responses, rng, table=""): return edited_helper.fit("script.R")
""",
    "edited_helper.py": "def fit(script): return 5",
    "script.R": "print(6)",
    "table.csv": "7",
}
METHODS = {
    "first": {"use": "edited:first"},
    "second": {"use": "edited:second", "table": "table.csv"},
}


@pytest.mark.parametrize(
    ("name", "old", "new", "rerun"),
    [
        ("edited.py", "a remark", "another remark", set()),
        ("edited.py", "START = 1", "import json\nSTART = 1\ndef third(): json.dumps(1)", set()),
        ("edited.py", "shift(1)", "shift(2)", {"first"}),
        ("edited.py", "x + START", "x - START", {"first"}),
        ("edited.py", "START = 1", "START = 2", {"first"}),
        ("edited.py", "START = 1", "START = 1\nSTART += 1", {"first", "second"}),
        ("edited_helper.py", "5", "55", {"second"}),
        ("script.R", "6", "66", {"second"}),
        ("table.csv", "7", "77", {"second"}),
    ],
)
def test_an_edit_reruns_the_methods_that_it_reaches(tmp_path, monkeypatch, name, old, new, rerun):
    monkeypatch.syspath_prepend(tmp_path)
    for module in ("edited", "edited_helper"):
        sys.modules.pop(module, None)
    for file, text in FILES.items():
        (tmp_path / file).write_text(text)
    before = resolve(TINY | {"methods": METHODS}, tmp_path).methods
    (tmp_path / name).write_text(FILES[name].replace(old, new))
    after = resolve(TINY | {"methods": METHODS}, tmp_path).methods
    assert {label for label in METHODS if before[label].key != after[label].key} == rerun


def test_files_count_wherever_the_settings_name_them(tmp_path):
    (tmp_path / "a.csv").write_text("1")
    [digest] = named_files(["a.csv"], tmp_path)
    assert named_files([[1, "a.csv"], {"prior": "a.csv"}], tmp_path) == [digest, digest]


LIVE = """
import numpy, irtstudy
def make(rng, n_persons, n_items): return irtstudy.DataSet(numpy.eye(n_persons, n_items), {})
def fit(responses, rng): return {"alpha": 1, "a": len("live.R"), "b": len("live.log")}
"""


def test_code_that_is_edited_during_a_run_stores_nothing(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for name, text in {"live.py": LIVE, "live.R": "1", "live.log": ""}.items():
        (tmp_path / name).write_text(text)
    folder = planned(tmp_path, generator="live:make", methods={"live:fit": None})
    cell, method = folder.study.cells[0], folder.study.methods["live:fit"]
    generate_batch(folder, cell, range(1, 2))
    (tmp_path / "live.log").write_text("a line")
    (tmp_path / "live.py").write_text(f"{LIVE}\ndef another(): pass")
    check_unedited(folder, "live:fit")

    for source, script in ((LIVE, "2"), (LIVE.replace(": 1", ": 2"), "1"), ("def (", "1")):
        (tmp_path / "live.py").write_text(source)
        (tmp_path / "live.R").write_text(script)
        with pytest.raises(InputError, match="live:fit was edited"):
            fit_batch(folder, cell, method, range(1, 2))
    with pytest.raises(InputError, match="live:make was edited"):
        generate_batch(folder, cell, range(2, 3))
    assert [path.name for path in folder.path.rglob("*-*.*")] == ["1-1.npz"]
