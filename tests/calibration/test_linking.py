"""Calibrating on the scale of an earlier calibration, or of a table."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import irtstudy
from irtstudy import InputError
from irtstudy.calibration.linking.scale_error import centre_of, scale_moves
from irtstudy.cli import main
from irtstudy.estimators.methods import estimate
from irtstudy.estimators.settings import Marginal
from irtstudy.models.population import Normal, Population
from irtstudy.models.responses import Responses
from validation.linking import MEAN, Design, cohorts, replicate

MODELS = ["2pl", "rasch", "3pl", "graded", "pcm", "3pl,gpcm"]


def forms(model="2pl", n_old=600, n_new=600, seed=0):
    return cohorts(Design(None, n_old, n_new, 0, model), seed)


def mml(frame, **options):
    return irtstudy.calibrate(frame, method="mml", **options)


@pytest.mark.parametrize(
    ("model", "method"),
    [*((model, "mml") for model in MODELS), *((model, None) for model in ("2pl", "rasch", "pcm"))],
)
def test_a_linked_bank_holds_old_and_new_items_on_the_old_scale(model, method, tmp_path):
    first, second, truth = forms(model)
    old = mml(first, model=model)
    old.save(tmp_path / "old")
    linked = irtstudy.calibrate(second, anchor=tmp_path / "old", method=method)
    [group], items = linked.groups.to_dict("records"), linked.items
    assert linked.ok and linked.model == model
    assert abs(group["mu"] - MEAN) < 3 * group["mu_sd"] < 0.35
    assert abs(group["sigma"] - 1) < 3 * group["sigma_sd"] < 0.35
    links, names = (
        items["link"].replace("drifted", "anchor"),
        list(old.fit.irt_model.reported_names),
    )
    assert links.tolist() == ["absent"] * 15 + ["anchor"] * 15 + ["new"] * 15
    # One calibration in twenty frees a sound anchor.
    freed = items.index[items["link"] == "drifted"]
    assert len(freed) <= 1
    assert_allclose(items[names][:30].drop(freed), old.items[names].drop(freed))
    assert np.median(items["beta_sd"][:30] / old.items["beta_sd"]) == pytest.approx(1, abs=0.2)
    assert (abs(items["beta"] - truth["beta"]) < 4 * items["beta_sd"])[30:].all()
    linked.save(tmp_path / "new")
    before, after = (
        irtstudy.score(x, first.drop(columns=items["item"][freed])) for x in (old, tmp_path / "new")
    )
    assert_allclose(after["theta"], before["theta"], atol=1e-6)
    assert_allclose(irtstudy.score(tmp_path / "new", second)["theta"], linked.persons["theta"])


def test_a_bank_grows_over_years_and_its_old_and_new_errors_stay_one():
    first, second, _ = forms(n_old=200, n_new=5000)
    bank = mml(second, anchor=mml(first))
    stored, names = bank.stored, bank.items["item"].tolist()
    draws = stored.irt_model(names).expected_scores(stored.values(names, imputed=True), MEAN)
    # Draws that did not belong together would correlate by 0 +- 0.23.
    assert np.corrcoef(draws[:, 15:30].mean(axis=1), draws[:, 30:].mean(axis=1))[0, 1] > 0.7
    later = second.iloc[:400, 15:].rename(columns={"q44": "q45", "q43": "Q43"})
    third = mml(later, anchor=bank)
    assert third.items["item"].str.lower().tolist() == [f"q{number}" for number in range(46)]
    assert third.groups["mu_sd"][0] > bank.groups["mu_sd"][0] > 0.07


@pytest.mark.parametrize("method", [None, "mml"])
def test_drifted_anchors_are_freed_named_and_estimated_anew(method):
    first, second, truth = cohorts(Design(None, 3000, 3000, 2), 0)
    second["q20"] = 1 - second["q20"]
    with pytest.warns(RuntimeWarning) as caught:
        linked = irtstudy.calibrate(second, anchor=mml(first), method=method)
    assert any("anew: q15, q16, q20." in str(warning.message) for warning in caught)
    assert linked.items["flags"][15].startswith("drifted, now harder")
    assert_allclose(linked.items["beta"][15:17], truth["beta"][15:17], atol=0.2)
    assert linked.groups["mu"][0] == pytest.approx(MEAN, abs=0.1)


def test_the_error_of_a_linked_mean_is_as_large_as_it_is_said_to_be():
    found = pd.DataFrame(replicate(Design("mml", 150, 600, 0, "rasch"), seed) for seed in range(60))
    assert found["mean"].mean() > 0.88 and found["false"].mean() < 0.015
    assert abs(found["bias"].mean()) < 0.04


@pytest.mark.parametrize("model", ["2pl", "graded"])
def test_the_moves_of_the_scale_are_those_of_fitting_again(model):
    first, second, _ = forms(model, 200, 4000)
    names, answers = list(second)[:15], second.to_numpy()[:, :15]
    stored = mml(first, model=model).stored
    irt, draws = stored.irt_model(names), stored.values(names, imputed=True)
    population = Population.of(np.zeros(4000, int), is_anchored=True)

    def refitted(values):
        fixed = irt.fixing(np.ones(15, bool), values).within(population)
        data, seed = Responses(answers, irt.n_categories), np.random.SeedSequence(0)
        found = estimate("mml", data, fixed, Marginal(), seed).estimates
        return found["mu_theta"].value[0], found["sigma_theta"].value[0]

    mean, sd = refitted(centre_of(irt, draws))
    shift, stretch = scale_moves(irt, draws, np.ones(15), Normal(mean, sd))
    exact = np.array([refitted(values) for values in draws.swapaxes(0, 1)]).T
    for ours, theirs in zip((shift + stretch * mean, stretch * sd), exact, strict=True):
        assert np.std(ours - theirs) < 0.25 * theirs.std()


@pytest.mark.parametrize("options", [{"warmup": 300, "iterations": 500}, {"method": "mml"}])
@pytest.mark.parametrize(
    ("model", "headings"),
    [
        ("2pl", {"alpha": "a", "beta": "B"}),
        ("rasch", {"beta": "beta"}),
        ("3pl", {"alpha": "alpha", "beta": "beta", "guessing": "c"}),
        ("gpcm", {"alpha": "a1", "beta_1": "b1", "beta_2": "b2", "beta_3": "b3"}),
    ],
)
def test_a_table_of_exact_items_gives_the_scale(model, headings, options, tmp_path):
    _, second, truth = forms(model)
    table = pd.DataFrame({new: truth[name][:30] for name, new in headings.items()})
    table.rename("Q{}".format).to_csv(file := tmp_path / "items.csv", sep=";", decimal=",")
    named = {"model": model} if model == "gpcm" else {}
    linked = irtstudy.calibrate(second + bool(named), anchor=file, **options, **named)
    assert linked.ok and linked.model == model
    assert abs(linked.groups["mu"][0] - MEAN) < 3 * linked.groups["mu_sd"][0] < 0.2
    assert_allclose(linked.items["beta"][:30], truth["beta"][:30])
    assert not linked.items["beta_sd"][:30].any() and linked.items["beta_sd"][30:].all()


def test_a_tables_errors_are_carried_along():
    first, second, _ = forms(n_old=150, n_new=3000)
    table = mml(first).items
    with_errors, without = (
        mml(second, anchor=t) for t in (table, table[["item", "alpha", "beta"]][:17])
    )
    assert_allclose(with_errors.items["alpha_sd"][:15], table["alpha_sd"][:15], rtol=1e-3)
    assert with_errors.groups["mu_sd"][0] > 1.5 * without.groups["mu_sd"][0]
    assert "q15, q16 alone" in without.warnings[-1]


@pytest.mark.parametrize("method", [None, "mml"])
@pytest.mark.parametrize("n_new", [0, 1])
def test_a_form_with_hardly_any_new_item_and_two_groups_is_linked(n_new, method):
    first, second, _ = forms()
    frame = pd.concat([first.iloc[:, 15:], second.iloc[:, : 15 + n_new]], ignore_index=True)
    linked = irtstudy.calibrate(
        frame, anchor=mml(first), group=[1] * 600 + [2] * 600, method=method
    )
    assert linked.ok and len(linked.items) == 30 + n_new
    assert_allclose(linked.groups["mu"], [0, MEAN], atol=0.15)


def test_reversed_items_turn_the_way_of_the_anchors():
    first, second, _ = forms("graded")
    first["q15"], second["q15"] = 3 - first["q15"], 3 - second["q15"]
    second.iloc[:, 15:] = 3 - second.iloc[:, 15:]
    linked = mml(second.iloc[:, np.r_[:5, 15:30]], anchor=mml(first, model="graded"))
    assert linked.items["flags"].str.contains("turned").tolist() == [
        n == 15 or n > 29 for n in range(45)
    ]
    assert linked.groups["mu"][0] == pytest.approx(MEAN, abs=0.2)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (
            {"item": ["x", "y"], "beta": [0, 1]},
            {},
            "shares no item.*It has x, y, and they have q15",
        ),
        ({"item": ["q15", "Q15"], "beta": [0, 1]}, {}, "names 'Q15' twice"),
        ({"item": ["q15"], "d": [0]}, {}, "needs the columns item, alpha and beta"),
        ({"item": ["q15", "q16"], "beta": [0, "one"]}, {}, "'one' is not a number"),
        ({"item": ["q15"], "b1": [0], "b2": [1]}, {}, "Say with `model`"),
        ({"item": ["q15"], "beta": [0]}, {"group": [1] * 600, "reference": 1}, "scale holds"),
        ({"item": ["q15"], "steepness": [2], "b": [0]}, {}, "column 'steepness', which is no"),
        ({"item": ["q15"], "a": [2], "b": [0], "ceiling": [0.9]}, {}, "column 'ceiling'"),
        ({"item": ["q15", "q16"], "a": [0.1, 0.12], "b": [45, 60]}, {}, "not on a scale"),
        ({"item": ["q15", "q16", "q17"], "b": [0, 1, 999]}, {}, "gives q17 a value far too"),
        ({"item": ["q15"], "b": [0], "flags": ["turned round"]}, {}, "calibration's folder"),
        (None, {"model": "3pl"}, "has the model 2pl"),
    ],
)
def test_an_anchor_that_cannot_serve_is_refused(table, options, message):
    first, second, _ = forms()
    with pytest.raises(InputError, match=message):
        mml(second, anchor=pd.DataFrame(table) if table else mml(first), **options)


def test_the_command_links_and_never_replaces_its_anchor(tmp_path):
    first, second, _ = forms()
    mml(first).save(old := tmp_path / "old")
    second.assign(q0=np.nan).to_csv(file := tmp_path / "second.csv", index=False)
    command = ["calibrate", str(file), "--method", "mml", "--anchor", str(old), "--force", "--out"]
    assert "holds the anchor" in CliRunner().invoke(main, [*command, str(old)]).output
    for _ in range(2):
        output = CliRunner().invoke(main, [*command, str(tmp_path / "new")]).output
        assert "Anchors: 15. New items: 15." in output and "all: 600 persons, mean 0." in output
    assert pd.read_csv(tmp_path / "new/items.csv")[["alpha", "link"]].notna().all(axis=None)


def test_a_table_of_easiness_in_place_of_difficulty_gives_no_link():
    _, second, truth = forms()
    table = pd.DataFrame({"alpha": truth["alpha"], "beta": -truth["beta"]}).rename("q{}".format)
    with pytest.warns(RuntimeWarning) as caught:
        assert not mml(second, anchor=table[:30]).ok
    assert "half of the anchors or more disagree" in str(caught[0].message)


def test_an_anchor_that_has_leaked_leaves_the_link_as_it_is_without_it():
    for seed in range(8):
        first, second, _ = forms(n_new=200, seed=seed)
        bank, second = mml(first.iloc[:, :22]), second.assign(q16=1 * (second.index > 2))
        leaked, without = (mml(x, anchor=bank) for x in (second, second.drop(columns="q16")))
        assert leaked.items["link"][16] == "drifted"
        assert_allclose(leaked.groups[["mu", "mu_sd"]], without.groups[["mu", "mu_sd"]], atol=0.1)


def test_a_new_top_category_and_anchors_that_lack_the_common_slope_are_linked():
    first, second, _ = forms("graded")
    linked = mml(second, anchor=mml(first.clip(upper=2), model="graded"))
    assert linked.groups["mu"][0] == pytest.approx(MEAN, abs=0.2)
    assert not linked.items["flags"][15:30].str.contains("nobody chose").any()
    first, second, _ = forms("2pl,pcm")
    anchors = mml(first.iloc[:, ::2])
    assert mml(second, anchor=anchors, model="2pl,pcm").groups["mu"][0] == pytest.approx(
        MEAN, abs=0.3
    )


def test_a_bank_scores_its_keyed_and_its_unkeyed_form_and_tells_of_a_changed_key():
    first, second, _ = forms()
    old, options = mml(first), second.replace({1: "A", 0: "B"})
    bank = mml(options, anchor=old, key="A" * 30)
    assert_allclose(irtstudy.score(bank, first)["theta"], old.persons["theta"], atol=1e-5)
    assert_allclose(irtstudy.score(bank, options)["theta"], bank.persons["theta"], atol=1e-5)
    reordered = options.assign(q15=second["q15"].replace({1: "C", 0: "A"}))
    with pytest.warns(RuntimeWarning, match="The key of q15 is not the stored one"):
        mml(reordered, anchor=bank, key="C" + "A" * 29)
