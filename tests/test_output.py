import csv
import json

import numpy as np
import pandas as pd
import pytest

from irtstudy import InputError
from irtstudy.output import write_csv, write_json
from irtstudy.output_folder import check_output_folder, output_folder


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    names = ["=SUM(A1)", " +1+1", "-x", "@a", "=~", "007", "Zoë", "a;=b"]
    write_csv(pd.DataFrame({"=name": names, "x": -1 / 3}), tmp_path / "a.csv")
    header, *rows = csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert header == ["'=name", "x"]
    assert [row[0] for row in rows] == ["'" + name for name in names[:4]] + names[4:]
    assert rows[0][1] == "-0.333333"


def test_ids_of_any_type_are_written_as_text(tmp_path):
    frame = pd.DataFrame({"a": pd.Categorical(["=B1"]), "b": [(1, "x")]})
    write_csv(frame, tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv").iloc[0].tolist() == ["'=B1", "(1, 'x')"]


def test_json_is_strict(tmp_path):
    write_json({"a": np.array([1, np.nan]), "b": np.int64(2), "c": np.inf}, tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text()) == {"a": [1, None], "b": 2, "c": None}


def test_an_interrupted_run_changes_nothing(tmp_path):
    (tmp_path / "summary.json").write_text("old")
    for folder in (tmp_path, tmp_path / "new"):
        with pytest.raises(KeyboardInterrupt), output_folder(folder) as staging:
            (staging / "summary.json").write_text("new")
            raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"summary.json": "old"}


def test_force_replaces_results_and_keeps_the_users_files(tmp_path):
    for name in ("summary.json", "draws.nc", "notes.txt"):
        (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match="--force"):
        check_output_folder(tmp_path, False, tmp_path.parent / "exam.csv")
    with pytest.raises(InputError, match="folder of its own"):
        check_output_folder(tmp_path, True, tmp_path / "items.csv")
    with output_folder(tmp_path, stale=["draws.nc"]) as staging:
        (staging / "summary.json").write_text("new")
    contents = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert contents == {"summary.json": "new", "notes.txt": "old"}
