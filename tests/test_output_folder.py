import pytest

from irtstudy import InputError
from irtstudy.output_folder import check_output_folder, output_folder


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
