"""format_1/ was written by the first release. Never rewrite it: every release must open it."""

import shutil
from pathlib import Path

import pandas as pd

from irtstudy import load_results
from irtstudy.study.analysis.finish import finish
from irtstudy.study.run.replay import Agreement, replay
from irtstudy.study.store.layout import StudyFolder

STORED = Path(__file__).with_name("format_1")


def test_it_opens():
    results = load_results(STORED)
    assert results.config["design"]["n_persons"] == [40, 60]
    assert len(results.fits) == 12
    assert set(results.performance["n_total"]) == {3}
    assert set(results.contrasts["versus"]) == {"mml"}
    assert len(results.estimates("centered_invgamma", "alpha", n_persons=60)) == 3 * 4


def test_its_fits_give_its_tables(tmp_path):
    copy = shutil.copytree(STORED, tmp_path / "copy")
    finish(StudyFolder.open(copy, "study.json"))
    old, new = (load_results(folder).performance for folder in (STORED, copy))
    keys = ["n_persons", "n_items", "method", "parameter", "measure"]
    pd.testing.assert_frame_equal(old[keys].merge(new, how="left"), old, rtol=1e-5, atol=1e-7)


def test_a_fit_replays_from_its_summaries(tmp_path):
    copy = shutil.copytree(STORED, tmp_path / "copy", ignore=shutil.ignore_patterns("data", "fits"))
    fit = load_results(copy).fits.query("method == 'mml' and status == 'ok'").iloc[0]
    folder = StudyFolder.open(copy, "study.json")
    result = replay(folder, folder.study.cells[1], int(fit["replication"]), "mml")
    assert result.agreement in (Agreement.IDENTICAL, Agreement.ROUNDING)
