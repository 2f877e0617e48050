import json
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

from irtstudy import Status, simulate
from irtstudy.estimators.dif import stratified
from irtstudy.estimators.methods import estimate
from irtstudy.estimators.settings import Dif
from irtstudy.models.catalogue import find_model
from irtstudy.models.population import Population
from irtstudy.models.responses import Responses

pytestmark = pytest.mark.filterwarnings("error")
BIASED = {"impact": -0.5, "dif_share": 0.2, "dif_size": 0.6}


def drawn(n, seed=1, **design):
    data = simulate(**{"n_persons": n, "n_focal": n, "n_items": 20} | BIASED | design, seed=seed)
    return data.responses, np.array(data.given["group"])


def fitted(answers, group, reference=0, anchors=None):
    counts = np.fmax.reduce(answers, initial=1).astype(int) + 1
    model = find_model("gpcm").build(counts).within(Population.of(group, reference=reference))
    settings, seed = Dif(anchors=anchors), np.random.SeedSequence(0)
    return estimate("dif_mantel_haenszel", Responses(answers, counts), model, settings, seed)


def example(name):
    answers, group = drawn(400, n_items=9, booklets=3 if name == "booklets" else 1)
    group[650:] += name == "three_groups"
    return answers, group


@pytest.mark.parametrize("name", ["complete", "booklets", "three_groups"])
def test_it_equals_r_s_mantelhaen_test(name):
    expected = json.loads(Path(__file__).with_name("mantel_haenszel_values.json").read_text())[name]
    fit = fitted(*example(name), anchors=[1, 2, 3, 4, 5, 6])
    ratios = [fit.columns[f"odds_ratio{end}"] for end in ("", "_lower", "_upper")]
    ours = np.transpose([fit.statistic, fit.df, fit.tests["dif"].values, *ratios])
    np.testing.assert_allclose(ours[6:, : len(expected[0])], expected, rtol=1e-8)
    assert np.isnan(ours[:6]).all()


def test_an_ordered_item_s_numbers_follow_their_definitions():
    answers, group = drawn(150, model="2pl,graded", n_items=6, n_categories=4)
    fit, y = fitted(answers, group, anchors=[1, 2, 3, 4]), answers[:, 5]
    score, sums = answers[:, :4].sum(axis=1) + y, np.zeros(7)
    for level in np.unique(score):
        reference, focal = (y[(score == level) & (group == g)] for g in (0, 1))
        if len(reference) and len(focal):
            both, gaps = np.append(reference, focal), reference[:, None] - focal
            n, m, variance = len(both), len(focal), both.var(ddof=1)
            mantel = focal.sum() - m * both.mean(), variance * gaps.size / n
            # A pair of persons is on opposite sides of as many cuts as their answers are apart.
            odds = gaps.clip(0).sum() / n, (-gaps).clip(0).sum() / n
            sums += *mantel, *odds, m, -m * gaps.mean(), m**2 * variance * n / gaps.size
    excess, variance, higher, lower, weight, difference, spread = sums
    assert (fit.statistic[5], fit.df[5]) == pytest.approx((excess**2 / variance, 1))
    assert fit.columns["odds_ratio"][5] == pytest.approx(higher / lower)
    assert fit.effects[1].value[5] == pytest.approx(difference / weight)
    assert fit.effects[1].sd[5] == pytest.approx(np.sqrt(spread) / weight)


@pytest.mark.parametrize(("n_strata", "size"), [(5, 60), (100, 3)])
def test_the_cumulative_odds_ratio_s_error_is_its_spread(n_strata, size):
    rng = np.random.default_rng(1)
    logits = np.array([-1, 0, 1.5]) + rng.normal(size=(n_strata, 1, 1)) + np.c_[[0, 0.9]]
    chances = np.diff(1 / (1 + np.exp(-logits)), prepend=0, append=1)
    found = stratified.log_odds_ratio(rng.multinomial(size, chances, (3000, n_strata, 2)) * 1.0)
    assert found.value.mean() == pytest.approx(0.9, abs=0.02)
    assert found.sd.mean() == pytest.approx(found.value.std(), rel=0.04)


@pytest.mark.parametrize(
    ("model", "n", "classes"),
    [
        # Under the Rasch model delta is -2.35 times the shift: 0.6, 1.2 and 2.1 in size.
        ("rasch", 30_000, {0.25: "A", 0.52: "B", 0.9: "C"}),
        # Here a shift moves the mean score by about half as many of the item's SDs.
        ("pcm", 10_000, {0.1: "AA", 0.4: "BB", 0.6: "CC"}),
    ],
)
def test_classes_rise_with_the_bias_and_purifying_finds_the_biased_items(model, n, classes):
    for size, expected in classes.items():
        design = {"model": model, "n_categories": 3, "tau_beta": 0, "tau_spacing": 0}
        fit = fitted(*drawn(n, dif_size=size, impact=0, **design))
        assert set(fit.columns["ets_class"][16:]) == {expected}
        assert set(fit.columns["ets_class"][:16]) <= {"A", "AA"}
        assert not fit.is_anchor[16:].any() and fit.is_anchor.sum() > 12
        assert (fit.effects[1].upper[16:] < 0).all()
        if model == "rasch":
            np.testing.assert_allclose(fit.columns["delta"][16:], -2.35 * size, atol=0.15)


@pytest.mark.parametrize(
    ("model", "n", "design", "blanks"),
    [
        ("2pl", 100, {}, (0, 0)),
        ("rasch", 600, {"booklets": 5}, (0, 0)),
        ("rasch", 600, {"booklets": 5}, (0.03, 0.03)),
        ("rasch", 600, {}, (0.03, 0.03)),
        ("rasch", 600, {}, (0.05, 0.4)),
        ("pcm", 600, {}, (0.05, 0.4)),
    ],
)
def test_the_type_1_error_holds_whatever_is_missing(model, n, design, blanks):
    rng, rejected = np.random.default_rng(0), []
    for seed in range(1, 81):
        answers, group = drawn(n, seed, model=model, **design)
        answers[rng.random(answers.shape) < np.take(blanks, group)[:, None]] = np.nan
        rejected.append(fitted(answers, group).tests["dif"].values < 0.05)
    rates = np.mean(rejected, axis=0)
    assert 0.03 < rates[:16].mean() < 0.07
    assert rates[16:].mean() > 0.2


def test_groups_that_took_different_forms_are_matched_on_the_items_that_they_share():
    answers, group = drawn(500)
    answers[group == 0, :3] = answers[group == 1, 3:6] = np.nan
    whole, shared = fitted(answers, group), fitted(answers[:, 6:], group)
    assert np.isnan(whole.statistic[:6]).all() and not whole.is_anchor[:6].any()
    np.testing.assert_allclose(whole.statistic[6:], shared.statistic)


def test_the_columns_describe_the_group_furthest_from_the_reference():
    answers, group = drawn(2000, model="rasch", tau_beta=0)
    group = np.where(group == 1, 0, 1 + np.arange(4000) % 2)
    answers[group == 1, 0] = answers[group == 2, 1] = np.nan
    fit = fitted(answers, group, reference=2)
    assert fit.df.tolist() == [1, 1] + [2] * 18
    assert np.isnan([fit.effects[1].value[0], fit.effects[0].value[1]]).all()
    assert (fit.columns["ets_class"][1], set(fit.effects)) == ("", {0, 1})
    np.testing.assert_allclose(np.log(fit.columns["odds_ratio"][16:]), 0.6, atol=0.3)


def test_an_item_that_a_group_never_got_wrong_is_tested_without_an_odds_ratio():
    answers, group = drawn(200)
    answers[group == 1, 0] = answers[:, 1] = 1
    fit = fitted(answers, group)
    assert fit.tests["dif"].values[0] < 1e-6 and fit.effects[1].lower[0] > 0
    assert np.isnan([*fit.columns["odds_ratio"][:2], fit.statistic[1]]).all()


@pytest.mark.parametrize("model", ["2pl", "graded"])
def test_a_group_of_three_is_not_tested(model):
    answers, group = drawn(200, model=model)
    group[:3] = 2
    fit = fitted(answers, group)
    assert set(fit.df) == {1} and np.isnan(astuple(fit.effects[2])).all()
    alone = fitted(answers[:203], np.arange(203) // 200)
    assert alone.status == Status.INADMISSIBLE and np.isnan(alone.tests["dif"].values).all()


@pytest.mark.parametrize("anchors", [None, [1]])
def test_groups_that_share_no_item_give_no_test(anchors):
    answers, group = drawn(50, missing=0.1)
    answers[group == 0, :10] = answers[group == 1, 10:] = np.nan
    assert fitted(answers, group, anchors=anchors).status == Status.INADMISSIBLE
