import shutil

import pytest
from click.testing import CliRunner

from irtstudy import load_results
from irtstudy.cli import main
from irtstudy.errors import InputError
from irtstudy.study.design.resolve import resolve
from irtstudy.study.run.schedule import Schedule
from irtstudy.study.store.layout import StudyFolder
from irtstudy.study.store.ownership import claim_folder
from tests.studies import ROOT, TINY, planned, run, run_here


def test_a_run_leaves_published_results_alone(tmp_path):
    published = tmp_path / "results/published"
    without_fits = shutil.ignore_patterns("data", "fits")
    shutil.copytree(ROOT / "tests/study/format_1", published, ignore=without_fits)
    before = set(published.rglob("*"))
    output = run(tmp_path, {"name": "published"}, succeeds=False)
    assert "holds results that this run would replace" in output
    assert "Traceback" not in output
    assert set(published.rglob("*")) == before


def test_a_study_follows_its_config_and_no_other(tmp_path):
    first, moved, rival = (tmp_path / f"{name}.yaml" for name in ("first", "moved", "rival"))

    def claim(file, seed, runs=True):
        file.write_text(f"name: tiny\nseed: {seed}")
        folder = StudyFolder(tmp_path / "results/tiny", resolve(TINY | {"seed": seed}, tmp_path))
        claimed = claim_folder(folder, file)
        if runs:
            claimed.study.write(folder.path / "plan.json")

    claim(first, 1)
    claim(first, 2)
    with pytest.raises(InputError, match=r"holds the study of .*first\.yaml"):
        claim(rival, 3)
    first.rename(moved)
    with pytest.raises(InputError, match=r"holds the study of .*first\.yaml"):
        claim(rival, 3)
    claim(moved, 2, runs=False)  # as when there is nothing to do
    claim(moved, 4)
    claim(rival, 4)  # an unchanged copy


def test_users_files_in_a_study_stay(tmp_path):
    small = {"methods": {"mml": None}, "design": {"n_persons": 300, "n_items": 6}}
    study = run_here(tmp_path, **small).path
    assert CliRunner().invoke(main, ["redraw", str(study)]).exit_code == 0
    mine = [study / folder / "mine.png" for folder in ("figures", "summaries", "tables")]
    for path in mine:
        path.write_text("mine")
    run(tmp_path, small, "--cores", "1")
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert (study / "figures/figure4.png").exists()
    run(tmp_path, small, "--report", "snakemake.html")

    for name in ("figures/accuracy.png", "tables/claims.csv", "report.html"):
        (study / name).write_text("mine")
        refusal = CliRunner().invoke(main, ["redraw", str(study)])
        assert refusal.exit_code == 1 and name in refusal.output
        if name == "report.html":
            assert name in run(tmp_path, small | {"seed": 4}, succeeds=False)
        assert (study / name).read_text() == "mine"
        (study / name).unlink()


@pytest.mark.parametrize(
    ("command", "mine"),
    [
        ("plan --items 5 --target alpha:rmse=1", "results/plan/plan.png"),
        (
            "replay study --cell n_persons=40 --replication 1 --method mml",
            "replays/{name}/n_persons-40-n_items-4-1-mml/estimates.csv",
        ),
    ],
)
def test_a_users_file_under_a_result_s_name_stops_the_command(tmp_path, monkeypatch, command, mine):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/study/format_1", "study")
    path = tmp_path / mine.format(name=load_results("study").config["name"])
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    refusal = CliRunner().invoke(main, command.split())
    assert refusal.exit_code == 1 and f"{path.name} would be replaced" in refusal.output
    assert [file.read_text() for file in path.parent.iterdir()] == ["mine"]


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
