"""Calibrating and scoring under the models beyond the 2PL."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from scipy.special import expit, logsumexp

import irtstudy
from irtstudy import InputError
from irtstudy.calibration.categories import find_scales
from irtstudy.cli import main
from irtstudy.paths import BUNDLE
from tests.models.test_any_family import NODES, slow_log_posteriors

MODELS = ["rasch", "3pl", "graded", "gpcm", "pcm", "3pl,gpcm"]


def table(data, lowest=0):
    return pd.DataFrame(data.responses + lowest).add_prefix("q")


def ratings(n_persons=400, n_items=8, seed=1):
    data = irtstudy.simulate(
        model="graded", n_persons=n_persons, n_items=n_items, tau_beta=0.4, seed=seed
    )
    return table(data, lowest=1)


@pytest.mark.parametrize("method", [None, "mml"])
@pytest.mark.parametrize("model", MODELS)
def test_a_calibration_recovers_its_items_is_stored_and_scores_alike(model, method, tmp_path):
    design = {"n_items": 12, "n_categories": 4, "mu_alpha": 0.3, "tau_beta": 0.6, "missing": 0.05}
    data = irtstudy.simulate(model=model, n_persons=600, seed=2, **design)
    result = irtstudy.calibrate(table(data), model=model, method=method)
    items = result.items
    assert (result.ok, result.model) == (True, model)
    for name in data.truth.keys() & set(items):
        assert_allclose(items[name].isna(), np.isnan(data.truth[name]))
        assert np.nanmax(abs(items[name] - data.truth[name]) / items[f"{name}_sd"]) < 4, name
    inside = result.persons["theta_lower"].lt(data.truth["theta"])
    assert 0.91 < (inside & result.persons["theta_upper"].gt(data.truth["theta"])).mean() < 0.98
    assert result.to_arviz()["posterior"]["beta"].shape[-1] == 12

    result.save(tmp_path / "exam")
    scores = irtstudy.score(tmp_path / "exam", table(data).iloc[:, ::-1], plausible_values=1)
    assert_allclose(scores[["theta", "theta_sd"]], result.persons[["theta", "theta_sd"]], atol=1e-4)
    assert_allclose(scores["n_right"], np.nansum(data.responses, axis=1))


def test_two_category_items_under_graded_are_2pl_items():
    answers = irtstudy.simulate(n_persons=300, n_items=6, seed=1).responses
    plain, graded = (irtstudy.calibrate(answers, method="mml", model=m) for m in ("2pl", "graded"))
    pd.testing.assert_frame_equal(plain.items, graded.items)
    assert (plain.stored.format_version, graded.stored.format_version) == (1, 2)


def test_a_reverse_worded_item_is_turned_under_graded_and_flagged_elsewhere():
    answers = ratings()
    mirrored = answers.assign(q0=6 - answers["q0"], q5=6 - answers["q5"])
    plain, turned = (
        irtstudy.calibrate(x, model="graded", method="mml") for x in (answers, mirrored)
    )
    assert_allclose(turned.items[["alpha", "beta_1"]], plain.items[["alpha", "beta_1"]])
    assert list(turned.items["item"][turned.items["flags"] == "turned round"]) == ["q0", "q5"]
    assert "q0, q5" in str(turned.data)
    assert_allclose(irtstudy.score(turned, mirrored)["theta"], plain.persons["theta"], atol=1e-5)
    with pytest.warns(RuntimeWarning, match="Probably reversed: q0, q5"):
        irtstudy.calibrate(mirrored, model="gpcm", method="mml")


def test_items_that_measure_nothing_are_seldom_turned():
    answers, turned = ratings(100), 0
    for seed in range(40):
        noise = np.random.default_rng(seed).permuted(answers[["q0"]], axis=0)
        found = irtstudy.calibrate(answers.assign(q0=noise), model="graded", method="mml")
        turned += "turned" in found.items["flags"][0]
    assert turned <= 1


@pytest.mark.parametrize("method", [None, "mml"])
def test_a_category_that_nobody_chose_is_named_and_new_people_may_choose_it(method):
    answers = ratings(80)
    fewer = answers.assign(q1=answers["q1"].clip(2), q2=answers["q2"].replace(3, 2))
    result = irtstudy.calibrate(fewer, model="graded", method=method)
    assert ["nobody chose 1" in x for x in result.items["flags"][1:3]] == [True, False]
    assert "nobody chose 3" in result.items["flags"][2]
    assert result.items["beta_4"].notna().all() == (method is None)
    assert irtstudy.score(result, answers)["theta"].corr(result.persons["theta"]) > 0.97
    with pytest.raises(InputError, match=r"Person 1, item 'q3': 9 is not among .* 1 to 5"):
        irtstudy.score(result, answers.assign(q3=9))


@pytest.mark.parametrize(
    ("columns", "ends"),
    [
        ([[1, 2, 3, 4], [2, 3, 4], [1, 2, 3]], [(1, 4)] * 3),
        ([[0, 1], [0, 1, 2], [0, 1, 2, 3]], [(0, 1), (0, 2), (0, 3)]),
        ([[0, 1], [1, 2, 3], [1, 2, 3]], [(0, 1), (1, 3), (1, 3)]),
        ([[0, 1, 2, 3], [0, 1, 2, 3], [0, 1, 2, 2, 2]], [(0, 3), (0, 3), (0, 2)]),
        ([[-2, 0, 2], [-2, -1, 2], [0, 0, 1]], [(-2, 2)] * 3),
    ],
)
def test_an_item_s_codes_follow_from_the_answers(columns, ends):
    answers = np.transpose([np.resize(column, 40) for column in columns]).astype(float)
    assert [scale.ends for scale in find_scales(answers, None)] == ends


def test_text_labels_are_stored_for_scoring(tmp_path):
    labels = ["never", "rarely", "sometimes", "often", "always"]
    answers = ratings()
    text = answers.map(lambda code: labels[int(code) - 1])
    irtstudy.calibrate(text, model="graded", method="mml", categories=labels).save(tmp_path / "x")
    from_text, from_codes = (irtstudy.score(tmp_path / "x", x) for x in (text, answers))
    pd.testing.assert_frame_equal(from_text, from_codes)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda item: item["others"].pop("beta_2"), "item 'q0' lacks beta_2"),
        (lambda item: item["others"]["beta_1"].update(value=3), "'q0' has estimates that disagree"),
        (lambda item: item["others"]["beta_1"]["draws"].pop(), "item 'q0' needs 20 draws"),
        (lambda item: item.update(codes=[1, 1, 2, 3, 4]), "different codes"),
    ],
)
def test_an_edited_file_is_refused(tmp_path, edit, message):
    irtstudy.calibrate(ratings(), model="graded", method="mml").save(tmp_path / "x")
    path = tmp_path / "x" / "calibration.json"
    content = json.loads(path.read_text())
    edit(content["items"][0])
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        irtstudy.score(tmp_path / "x", ratings())


def test_information_criteria_and_leaving_out_prefer_the_generating_model():
    answers = irtstudy.simulate(n_persons=600, n_items=12, tau_alpha=0.6, seed=1).responses
    rasch, two = (
        irtstudy.calibrate(answers, model=m, method="mml").diagnostics for m in ("rasch", "2pl")
    )
    assert (rasch["n_parameters"], two["n_parameters"]) == (13, 24)
    assert two["bic"] == pytest.approx(24 * np.log(600) - 2 * two["log_likelihood"])
    assert two["aic"] < rasch["aic"]
    worse, better = (irtstudy.calibrate(answers, model=m).loo() for m in ("rasch", "2pl"))
    assert worse["elpd_loo"] == pytest.approx(-rasch["aic"] / 2, abs=2)
    assert better["elpd_loo"] > worse["elpd_loo"] + 10


def test_leaving_a_person_out_is_as_refitting_without_them():
    answers = ratings(40, 5) - 1
    result = irtstudy.calibrate(answers, model="graded")
    estimate = result.loo()["by_person"].to_numpy()
    person = estimate.argsort()[3]
    others = irtstudy.calibrate(answers.drop(person), model="graded").fit
    own, draws = answers.to_numpy()[[person]], others.item_draws()[:, ::2].swapaxes(0, 1)
    each = [logsumexp(slow_log_posteriors(own, others.model, values)) for values in draws]
    assert estimate[person] == pytest.approx(logsumexp(each) - np.log(len(each)), abs=0.12)


def test_the_example_model_of_one_s_own_is_simulated_fitted_scored_and_drawn(tmp_path, monkeypatch):
    source = (BUNDLE / "config/examples/four_pl.py").read_text("utf-8")
    assert len(source.splitlines()) < 30
    shutil.copy(BUNDLE / "config/examples/four_pl.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    model = "four_pl:four_pl"
    data = irtstudy.simulate(model=model, n_persons=6000, n_items=15, mu_alpha=0.7, seed=1)
    table(data).to_csv("answers.csv", index=False)
    for command in (
        f"calibrate answers.csv --model {model} --out x",
        "score x answers.csv --out s.csv",
    ):
        assert CliRunner().invoke(main, command.split()).exit_code == 0
    items = pd.read_csv("x/items.csv")
    for name in ("alpha", "beta", "guessing", "ceiling"):
        assert (abs(items[name] - data.truth[name]) < 3.5 * items[f"{name}_sd"]).all(), name
    assert abs((pd.read_csv("s.csv")["theta"] - data.truth["theta"]).mean()) < 0.05
    assert (tmp_path / "x/report.html").read_text("utf-8").count("Curve of") == 15

    stored = json.loads((tmp_path / "x/calibration.json").read_text())
    stored["probes"][0] += 0.1
    (tmp_path / "x/calibration.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="gives other probabilities"):
        irtstudy.score("x", "answers.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "model='graded'"),
        ({"model": "graded", "method": "wlsmv"}, "fits only the 2PL"),
        ({"model": "graded", "key": "12345123"}, "ordered categories"),
        ({"model": "pcm", "method": "normal_slopes"}, "slopes that differ"),
        ({"model": "graded", "guessing_sd": 1}, "mml alone"),
        ({"model": "math:sqrt"}, r"must take \(theta, alpha, beta\)"),
    ],
)
def test_what_does_not_go_together_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        irtstudy.calibrate(ratings(), **options)


def test_the_command_draws_category_curves_and_reports_leaving_out(tmp_path):
    ratings(150, 4).to_csv(tmp_path / "survey.csv", index=False)
    words = ["calibrate", str(tmp_path / "survey.csv"), "--model", "Graded", "--loo", "--draws"]
    for again in ([], ["--force"]):
        outcome = CliRunner().invoke(main, [*words, "--out", str(tmp_path / "x"), *again])
        assert outcome.exit_code == 0, outcome.output
    assert "Leave-one-person-out" in outcome.output
    assert json.loads((tmp_path / "x/summary.json").read_text())["diagnostics"]["elpd_loo"] < 0
    assert (tmp_path / "x/report.html").read_text("utf-8").count("Category curves of") == 4


def test_format_2_opens_and_scores_as_its_numbers_say():
    """Never rewrite the fixture: every later release must open it."""
    folder = Path(__file__).with_name("format_2")
    answers = pd.DataFrame({"Q0": [1, 0], "Q1": [3, 1], "Q2": [0, 1], "Q3": [2, np.nan]})
    scores = irtstudy.score(folder, answers, fixed_items=True)
    items = json.loads((folder / "calibration.json").read_text())["items"]
    for person, row in answers.iterrows():
        weights = np.exp(-(NODES**2) / 2)
        for item, answer in zip(items, row, strict=True):
            others = {name: x["value"] for name, x in item["others"].items()}
            if "guessing" in others:
                wrong = (1 - others["guessing"]) * expit(item["alpha"] * (item["beta"] - NODES))
                weights *= 1 - wrong if answer else wrong
            elif answer == answer:
                cuts = np.array([-np.inf, *others.values(), np.inf])[[int(answer) - 1, int(answer)]]
                weights *= np.subtract(*expit(item["alpha"] * (NODES - cuts[:, None])))
        assert scores["theta"][person] == pytest.approx(
            np.average(NODES, weights=weights), abs=1e-3
        )


def test_a_code_that_is_no_category_is_refused():
    answers, labels = ratings(), list("ABCDE")
    graded = partial(irtstudy.calibrate, model="graded", method="mml")
    with pytest.raises(InputError, match=r"0 is not among that item's codes, 1 to 5"):
        graded(answers - 1, categories=labels)
    with pytest.raises(InputError, match="The code 0 is out of order"):
        graded(answers.mask(np.random.default_rng(0).random(answers.shape) < 0.1, 0))
    slip = answers.copy()
    slip.iloc[6, 2] = 0
    with pytest.raises(InputError, match="Person 7, item 'q2': 0 occurs in few items"):
        graded(slip)
    assert graded(slip, missing="").ok
    with pytest.raises(InputError, match="lists 4 labels"):
        irtstudy.score(graded(answers, categories=labels), answers.clip(2), categories=labels[1:])
    assert graded(answers - 1, categories="0,1,2,3,4", missing="5").data.share_missing == 0


def test_points_count_as_in_the_file_whatever_categories_are_fitted():
    answers = ratings() - 1
    answers["q0"] = 2.0 * (answers["q0"] > 1)
    result = irtstudy.calibrate(answers, model="gpcm", method="mml")
    assert_allclose(result.persons["n_right"], answers.sum(axis=1))


@pytest.mark.parametrize("method", [None, "mml"])
def test_reversed_items_that_cancel_a_common_slope_are_not_ok(method):
    data = irtstudy.simulate(model="pcm", n_persons=1000, n_items=6, seed=1)
    answers = np.where(np.arange(6) < 3, 4 - data.responses, data.responses)
    with pytest.warns(RuntimeWarning):
        assert not irtstudy.calibrate(answers, model="pcm", method=method).ok


def leaky(theta, alpha, beta, ceiling=1.0):
    right = expit(alpha * (theta - beta))
    return np.log1p(-right), np.log(ceiling * right)


def unbounded(theta, alpha, beta, guessing=0.2):
    right = guessing + (1 - guessing) * expit(alpha * (theta - beta))
    return np.log1p(-right), np.log(right)


def test_a_faulty_model_of_one_s_own_gives_a_message_or_a_failed_fit():
    answers = irtstudy.simulate(n_persons=1000, n_items=6, seed=1).responses
    here = "tests.calibration.test_item_models"
    with pytest.raises(InputError, match="probabilities sum to"):
        irtstudy.calibrate(answers, model=f"{here}:leaky")
    with pytest.warns(RuntimeWarning, match="Do not use"):
        assert not irtstudy.calibrate(answers, model=f"{here}:unbounded").ok


def test_mml_climbs_through_a_3pl_likelihood_that_curves_the_wrong_way():
    # On these data, an undamped step from the third point improves on nothing.
    data = irtstudy.simulate(model="3pl", n_persons=20_000, n_items=30, seed=2)
    assert irtstudy.calibrate(table(data), model="3pl", method="mml").ok
