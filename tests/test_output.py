import csv
import json

import numpy as np
import pandas as pd

from irtstudy.output import write_csv, write_json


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
