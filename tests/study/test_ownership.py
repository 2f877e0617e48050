import shutil

import pytest
from click.testing import CliRunner

from irtstudy.cli import main
from irtstudy.errors import InputError
from irtstudy.study.ownership import claim_folder
from irtstudy.study.schedule import Schedule
from tests.studies import ROOT, planned, run


def test_a_run_leaves_published_results_alone(tmp_path):
    published = tmp_path / "results/published"
    without_fits = shutil.ignore_patterns("data", "fits")
    shutil.copytree(ROOT / "tests/study/format_1", published, ignore=without_fits)
    before = set(published.rglob("*"))
    output = run(tmp_path, {"name": "published"}, succeeds=False)
    assert "holds results that this run would replace" in output
    assert "Traceback" not in output
    assert set(published.rglob("*")) == before


def test_two_configs_with_one_name(tmp_path):
    first, second = tmp_path / "first.yaml", tmp_path / "second.yaml"
    folder = planned(tmp_path)
    first.write_text("name: tiny\nseed: 1")
    claim_folder(folder, first).study.write(folder.path / "plan.json")
    first.write_text("name: tiny\nseed: 2")
    claim_folder(folder, first)
    shutil.copy(first, second)
    claim_folder(folder, second)

    second.write_text("name: tiny\nseed: 3")
    with pytest.raises(InputError, match=r"holds the study of .*first\.yaml"):
        claim_folder(folder, second)
    first.write_text("name: renamed")
    claim_folder(folder, second)
    first.unlink()
    claim_folder(folder, second)


def test_a_run_that_is_given_up_outdates_the_earlier_tables(tmp_path):
    earlier = planned(tmp_path)
    earlier.stamp.parent.mkdir()
    earlier.stamp.touch()
    Schedule(planned(tmp_path, batch_size=2)).start(1)
    assert earlier.stamp.exists()
    Schedule(planned(tmp_path, seed=4)).start(1)
    assert not earlier.stamp.exists()


def test_plan_leaves_another_config_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CliRunner().invoke(main, ["init", "results/plan"])
    before = (tmp_path / "results/plan/config.yaml").read_text()
    result = CliRunner().invoke(main, ["plan", "--items", "5", "--target", "alpha:rmse=1"])
    assert "holds another study" in result.output
    assert (tmp_path / "results/plan/config.yaml").read_text() == before
