import json

import pytest

from irtstudy import InputError
from irtstudy.output_folder import OutputFolder
from irtstudy.own_files import has_columns, has_text

MARKS = {"summary.json": has_text(b"ours"), "a.csv": has_columns("x,y"), "b.csv": has_columns("z")}
SUMMARY = {"ours": 1}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def replace(folder):
    with OutputFolder(folder, MARKS, True, omitted=["b.csv"]).writing(SUMMARY) as staging:
        (staging / "a.csv").write_text("x,y\nnew")


def test_an_interrupted_run_changes_nothing(tmp_path):
    replace(tmp_path)
    before = contents(tmp_path)
    for folder in (tmp_path, tmp_path / "new"):
        output = OutputFolder(folder, MARKS, True)
        with pytest.raises(KeyboardInterrupt), output.writing({}) as staging:
            (staging / "a.csv").write_text("newer")
            raise KeyboardInterrupt
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("listing", "text", "stays"),
    [
        ({"files": ["summary.json", "a.csv", "b.csv"]}, "z\n1", False),
        ({"files": ["summary.json", "a.csv"]}, "z\n1", True),
        ({}, "z\n1", False),
        ({}, "mine", True),
    ],
)
def test_force_removes_only_earlier_results(tmp_path, listing, text, stays):
    (tmp_path / "summary.json").write_text(json.dumps(SUMMARY | listing))
    (tmp_path / "a.csv").write_text('"x"\t"y"\r\nold', "utf-16")
    (tmp_path / "b.csv").write_text(text)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="force"):
        OutputFolder(tmp_path, MARKS, False, ["b.csv"]).check()
    with pytest.raises(InputError, match="folder of its own"):
        OutputFolder(tmp_path, MARKS, True).check(tmp_path / "exam.csv")
    replace(tmp_path)
    after = contents(tmp_path)
    assert (after["a.csv"], after["notes.txt"], "b.csv" in after) == ("x,y\nnew", "mine", stays)


@pytest.mark.parametrize("name", ["summary.json", "a.csv"])
def test_force_replaces_nothing_in_a_folder_of_the_user_s(tmp_path, name):
    (tmp_path / name).write_text("x,y\nmine")
    with pytest.raises(InputError, match=f"{name} would be replaced"):
        replace(tmp_path)
    assert contents(tmp_path) == {name: "x,y\nmine"}
