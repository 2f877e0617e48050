import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from irtstudy import load_results
from irtstudy.cli import main
from irtstudy.study.record import Cell
from irtstudy.study.run.replay import Agreement, replay
from irtstudy.study.store.data_files import read_data
from irtstudy.study.store.layout import StudyFolder
from tests.studies import planned, run_here, tables


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    design = {"n_persons": 80, "n_items": 8, "missing": [0, 0.1]}
    mcmc = {"chains": 4, "warmup": 300, "iterations": 1000, "thin": 1}
    methods = {"centered_invgamma": None, "mml": None}
    root = tmp_path_factory.mktemp("replay")
    return run_here(root, design=design, mcmc=mcmc, methods=methods, replications=2)


@pytest.fixture
def published(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    left_out = shutil.ignore_patterns("data", "fits", "plan.json")
    return shutil.copytree(study.path, tmp_path / "results" / "published", ignore=left_out)


def command(*words):
    return CliRunner().invoke(main, [str(word) for word in words])


@pytest.mark.parametrize("method", ["centered_invgamma", "mml"])
def test_a_published_fit_replays_from_the_line_in_the_report(study, published, tmp_path, method):
    results = load_results(published)
    row = results.fits[results.fits["method"] == method].iloc[-1]
    result = command(*shlex.split(results.replay_command(row))[1:])
    assert result.exit_code == 0, result.output
    assert "identical to the stored fit" in result.output
    [out] = (tmp_path / "replays" / "tiny").iterdir()
    [(_, data)] = read_data(study, study.study.cells[1], range(2, 3))
    np.testing.assert_array_equal(pd.read_csv(out / "responses.csv"), data.responses)
    plots = {path.stem for path in out.glob("*.png")}
    assert plots == (set() if method == "mml" else {"traces", "divergences"})


def test_other_chains_agree_within_monte_carlo_error(study, monkeypatch):
    monkeypatch.setattr(Cell, "seed", lambda *_: np.random.SeedSequence(1))
    result = replay(study, study.study.cells[0], 1, "centered_invgamma")
    assert result.agreement == Agreement.MONTE_CARLO


def test_stan_agrees_within_monte_carlo_error(study, cmdstan):
    result = replay(study, study.study.cells[0], 1, "centered_invgamma", "stan")
    assert result.agreement == Agreement.MONTE_CARLO


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [({"scale": 4}, Agreement.DIFFERENT), ({"warmup": 20, "iterations": 4}, Agreement.UNDECIDED)],
)
def test_a_changed_method_never_passes(study, settings, verdict):
    changed = StudyFolder(study.path, study.study.model_copy(deep=True))
    changed.study.methods["centered_invgamma"].settings.update(settings)
    assert replay(changed, study.study.cells[0], 1, "centered_invgamma").agreement == verdict


def test_a_fit_that_has_not_run_can_be_replayed(tmp_path):
    folder = planned(tmp_path)
    assert replay(folder, folder.study.cells[0], 1, "mml").agreement == Agreement.NOT_STORED


@pytest.mark.parametrize(
    ("cell", "replication", "method", "message"),
    [
        ("", 1, "mml", "as in --cell n_persons=80,n_items=8,missing=0.0"),
        ("mising=0", 1, "mml", "Did you mean 'missing'"),
        ("missing=0.5", 1, "mml", "one of 0.0, 0.1"),
        ("missing=0", 3, "mml", "from 1 to 2"),
        ("missing=.10", 1, "mlm", "Did you mean 'mml'"),
    ],
)
def test_a_wrong_choice_is_named(published, cell, replication, method, message):
    options = "--cell", cell, "--replication", replication, "--method", method
    result = command("replay", published, *options)
    assert result.exit_code == 1
    assert message in result.output


def test_redraw_and_status_need_only_the_summaries(study, published):
    shutil.rmtree(published / "tables")
    assert command("redraw", published).exit_code == 0
    assert tables(published) == tables(study.path)
    assert list(published.glob("figures/*.png"))
    assert "Finished" in command("status", published).output
