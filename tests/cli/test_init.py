import os

import yaml
from click.testing import CliRunner

from irtstudy.cli import main


def test_init_names_the_study_and_overwrites_nothing(tmp_path):
    path = tmp_path / "2025" / "config.yaml"
    assert CliRunner().invoke(main, ["init", os.fspath(path.parent)]).exit_code == 0
    assert yaml.safe_load(path.read_text())["name"] == "2025"
    path.write_text("mine")
    result = CliRunner().invoke(main, ["init", os.fspath(path.parent)])
    assert (result.exit_code, path.read_text()) == (1, "mine")
    assert "already exists" in result.output
