import numpy as np
import pytest

from irtstudy import load_results, simulate
from irtstudy.study.record import StudyMethod
from irtstudy.study.run.attempt import attempt, to_row
from tests.studies import run_here

DATA = simulate("ordinal_factor", n_persons=3000, n_items=9, n_factors=3, min_loading=0.4, seed=1)
PATTERN = np.array(DATA.given["pattern"])


def stored(pattern, folder):
    method = StudyMethod(key="", kind="frequentist", use="pairwise", settings={"pattern": pattern})
    outcome = attempt(method, DATA, np.random.SeedSequence(0), folder)
    assert outcome.fit.status == "ok"
    return to_row(outcome, DATA, 1).parameters


def test_estimates_meet_their_own_truth_when_the_factors_are_in_another_order(tmp_path):
    found = stored(PATTERN[:, ::-1].tolist(), tmp_path)
    assert found["correlation"][0].tolist() == DATA.truth["correlation"][::-1].tolist()
    truth, estimate, *_ = found["loading"]
    assert truth.tolist() == DATA.truth["loading"].reshape(3, 3)[::-1].ravel().tolist()
    np.testing.assert_allclose(estimate, truth, atol=0.08)


def test_a_loading_that_the_generator_lacks_has_no_truth_and_shifts_no_other(tmp_path):
    crossed = PATTERN.copy()
    crossed[4, 0] = 1
    truth, estimate, *_ = stored(crossed.tolist(), tmp_path)["loading"]
    np.testing.assert_equal(truth, np.insert(DATA.truth["loading"], 3, np.nan))
    assert estimate[3] == pytest.approx(0, abs=0.1)


def test_a_study_may_fit_fewer_factors_than_it_generates(tmp_path):
    merged = np.c_[PATTERN[:, 0], PATTERN[:, 1:].sum(axis=1)].tolist()
    design = {"n_persons": 1000, "n_items": 9, "n_factors": 3, "min_loading": 0.5}
    methods = {"pairwise": {"pattern": merged}}
    folder = run_here(tmp_path, generator="ordinal_factor", design=design, methods=methods)
    rows = load_results(folder.path).parameters.groupby("parameter")
    assert set(rows.get_group("loading")["status"]) == {"ok"}
    assert rows.get_group("loading")["rmse"].notna().all()
    assert rows.get_group("correlation")["rmse"].isna().all()
