import shutil

import numpy as np
import pandas as pd
import pytest

import irtstudy
from irtstudy import InputError, load_results, simulate
from irtstudy.paths import BUNDLE
from irtstudy.study.planning.item_population import population_like
from irtstudy.study.run.replay import Agreement, replay
from tests.studies import planned, run_here


def test_two_pl_is_irt_with_its_model_fixed():
    design = {"n_persons": 30, "n_items": 5, "guessing": 0.2, "missing": 0.1, "seed": 1}
    ours, theirs = simulate("irt", **design), simulate("two_pl", **design)
    np.testing.assert_equal((ours.responses, ours.truth), (theirs.responses, theirs.truth))


def test_graded_answers_have_the_shares_that_their_truth_implies():
    data = simulate(model="graded", n_persons=50_000, n_items=3, n_categories=4, seed=1)
    truth = data.truth
    for code in (1, 2, 3):
        chance = 1 / (
            1 + np.exp(-truth["alpha"] * (truth["theta"][:, None] - truth[f"beta_{code}"]))
        )
        np.testing.assert_allclose((data.responses >= code).mean(0), chance.mean(0), atol=0.008)
    np.testing.assert_allclose(truth["beta"], np.mean([truth[f"beta_{c}"] for c in (1, 2, 3)], 0))


def test_a_study_fits_each_cell_s_own_model_unless_a_method_names_one(tmp_path):
    design = {"model": ["3pl", "3pl,gpcm"], "n_persons": 300, "n_items": 6, "n_categories": 3}
    methods = {"noncentered_cauchy": None, "mml": None, "misfit": {"use": "mml", "model": "pcm"}}
    mcmc = {"chains": 2, "warmup": 300, "iterations": 600, "thin": 1}
    folder = run_here(tmp_path, generator="irt", design=design, methods=methods, mcmc=mcmc)
    results = load_results(folder.path)
    assert "failed" not in set(results.fits["status"])
    rmse = results.performance.query("measure == 'rmse' and n_used > 0")
    measured = rmse.groupby(["model", "method"])["parameter"].agg(set)
    assert measured["3pl,gpcm", "noncentered_cauchy"] >= {
        "guessing",
        "beta_2",
        "tau_spacing",
        "theta",
    }
    assert "guessing" in measured["3pl", "mml"] - measured["3pl", "misfit"]
    for method in ("noncentered_cauchy", "mml"):
        assert replay(folder, folder.study.cells[1], 1, method).agreement == Agreement.IDENTICAL


def test_a_method_that_cannot_take_some_cell_s_answers_stops_the_study_at_once(tmp_path):
    design = {"model": ["2pl", "graded"], "n_persons": 50, "n_items": 5}
    with pytest.raises(InputError, match="fits 3pl to answers of 0, 1 or NaN"):
        planned(tmp_path, generator="irt", design=design, methods={"mml": {"model": "3pl"}})


def test_an_edit_to_one_s_own_model_renews_its_data_and_fits(tmp_path):
    path = shutil.copy(BUNDLE / "config/examples/four_pl.py", tmp_path / "edited_model.py")
    model = {"model": "edited_model:four_pl"}
    config = {"design": model | {"n_persons": 50, "n_items": 5}, "methods": {"mml": model}}
    before = planned(tmp_path, generator="irt", **config).study
    path.write_text(path.read_text().replace("0.93", "0.9"))
    after = planned(tmp_path, generator="irt", **config).study
    assert before.cells[0].key != after.cells[0].key
    assert before.methods["mml"].key != after.methods["mml"].key


def test_items_come_from_a_table_or_a_calibration_and_plan_can_imitate_them(tmp_path):
    design = {"n_items": 12, "n_categories": (2, 4), "spacing": 0.8, "mu_alpha": 0.4, "seed": 1}
    data = simulate(model="3pl,graded", n_persons=3000, **design)
    result = irtstudy.calibrate(data.responses, model="3pl,graded", method="mml")
    result.save(tmp_path / "x")
    for source in (tmp_path / "x", tmp_path / "x" / "items.csv"):
        again = simulate(model="3pl,graded", n_persons=10, items=str(source))
        assert again.given == data.given
        for name in ("alpha", "beta", "guessing", "beta_3"):
            np.testing.assert_allclose(again.truth[name], result.items[name], atol=1e-5)
    like = population_like(tmp_path / "x")
    assert (like["model"], like["n_categories"]) == ("3pl,graded", [[2, 4] * 6])
    assert (like["spacing"], like["guessing"]) == pytest.approx((0.8, 0.2), abs=0.1)
    with pytest.raises(InputError, match="not a 2PL calibration"):
        simulate(n_persons=10, items=str(tmp_path / "x"))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("graded", "Item 2 .* Thresholds must rise"),
        ("pcm", "one alpha"),
        ("3pl,gpcm", "needs a guessing"),
        ("2pl", "has a beta_2"),
    ],
)
def test_items_that_do_not_suit_the_model_are_refused(tmp_path, model, message):
    items = pd.DataFrame(
        {"alpha": [1, 2, 1], "beta": 0, "beta_1": [-1, 1, 0], "beta_2": [0.5, 0, None]}
    )
    items.to_csv(tmp_path / "items.csv", index=False)
    with pytest.raises(InputError, match=message):
        simulate(model=model, n_persons=10, items=str(tmp_path / "items.csv"))
