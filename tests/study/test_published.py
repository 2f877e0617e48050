"""results/published/ is the paper's study, and today's code still gives it."""

import re
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner

from irtstudy import load_results
from irtstudy.cli import main
from irtstudy.study.design.config_file import read_config
from irtstudy.study.design.resolve import resolve
from irtstudy.study.run.replay import Agreement, find_cell, replay
from irtstudy.study.store.layout import StudyFolder
from tests.studies import ROOT

PUBLISHED = ROOT / "results/published"
RESULTS = load_results(PUBLISHED)


def test_it_is_the_whole_study_at_the_paper_s_protocol():
    paper = resolve(read_config(ROOT / "config/config.yaml"), ROOT / "config")
    assert RESULTS.config == paper.config
    protocol = {"chains": 4, "warmup": 5000, "iterations": 5000, "thin": 5}
    sampled = [m.settings for m in RESULTS.study.methods.values() if m.kind == "bayesian"]
    assert len(sampled) == 8
    assert all(protocol.items() <= settings.items() for settings in sampled)
    assert set(RESULTS.performance["n_total"]) == {100}
    assert RESULTS.fits.groupby([*RESULTS.factors, "method"]).size().tolist() == [100] * 12 * 11


@pytest.mark.parametrize("method", RESULTS.study.methods)
def test_a_fit_replays(method):
    folder = StudyFolder(PUBLISHED, RESULTS.study)
    result = replay(folder, find_cell(folder.study, "n_persons=500,n_items=25"), 1, method)
    assert result.agreement in (Agreement.IDENTICAL, Agreement.ROUNDING, Agreement.MONTE_CARLO)


def test_one_command_gives_its_tables_figures_and_report_from_its_summaries(tmp_path):
    shutil.copy(PUBLISHED / "study.json", tmp_path)
    shutil.copytree(PUBLISHED / "summaries", tmp_path / "summaries")
    assert CliRunner().invoke(main, ["redraw", str(tmp_path)]).exit_code == 0
    redrawn = load_results(tmp_path)
    for table in ("performance", "contrasts", "claims"):
        pd.testing.assert_frame_equal(getattr(redrawn, table), getattr(RESULTS, table), atol=1e-6)
    ours, theirs = ({path.name for path in f.glob("figures/*")} for f in (tmp_path, PUBLISHED))
    assert ours == theirs
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize("page", ["README.md", "docs/reproduction.md"])
def test_the_docs_count_its_verdicts(page):
    headline = r"(\d+) are reproduced, (\d+) inconclusive and (\d+) not reproduced"
    stated = re.search(headline, " ".join((ROOT / page).read_text("utf-8").split())).groups()
    counts = RESULTS.claims["verdict"].value_counts()
    assert list(map(int, stated)) == list(counts[["reproduced", "inconclusive", "not reproduced"]])
