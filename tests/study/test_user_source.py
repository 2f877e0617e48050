import sys

import pytest

from irtstudy.study.resolve import resolve
from tests.studies import TINY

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
