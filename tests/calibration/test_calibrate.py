import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irtstudy
from irtstudy import InputError
from irtstudy.calibration import limits
from irtstudy.calibration.checks.design import check_design
from irtstudy.estimators.methods import METHODS

SHORT = {"chains": 2, "warmup": 200, "iterations": 500}


def simulated(n_persons, n_items, seed=0):
    data = irtstudy.simulate(n_persons=n_persons, n_items=n_items, seed=seed)
    return pd.DataFrame(data.responses).add_prefix("q"), data.truth


@pytest.fixture(scope="module")
def troubled():
    answers, _ = simulated(150, 20)
    answers["q0"] = 1 - answers["q0"]
    answers["q1"], answers["q2"], answers["q3"] = 0.0, 1.0, np.nan
    answers.loc[10:, "q4"] = np.nan
    answers["q8"] = answers["q7"]
    answers.iloc[20] = np.nan
    answers.iloc[21, :5], answers.iloc[21, 5:] = np.nan, 1
    with pytest.warns(RuntimeWarning) as raised:
        result = irtstudy.calibrate(answers)
    assert [str(warning.message) for warning in raised] == result.warnings
    return answers, result


def test_troubled_items_are_named_in_plain_words(troubled):
    _, result = troubled
    items = result.items.set_index("item")
    assert result.ok
    flags = ["probably miskeyed", "nobody right", "everybody right", "no answers", "too few"]
    for item, flag in enumerate(flags):
        assert flag in items["flags"][f"q{item}"]
    assert items["flags"]["q8"] == "left out as a copy of q7"
    assert "Probably miskeyed: q0" in result.warnings[0]
    assert items["beta"]["q1"] > 2 > -2 > items["beta"]["q2"]
    assert np.isnan(items["alpha"]["q3"])


@pytest.mark.filterwarnings("ignore:Do not use")
def test_near_copies_that_take_over_the_scale_are_flagged_and_leave_sane_imputations():
    answers, _ = simulated(150, 20)
    answers.loc[25:, "q6"] = answers["q5"]
    answers["q0"], answers["q1"] = 1 - answers["q0"], 0.0
    result = irtstudy.calibrate(answers, chains=1, warmup=200, iterations=600)
    assert result.items["flags"][5:7].str.contains("suspiciously steep").all()
    assert min(min(item.alpha_draws) for item in result.stored.items[1:]) > -0.5


def test_persons_without_answers_keep_their_place_and_are_marked(troubled):
    _, result = troubled
    persons = result.persons
    assert list(persons["id"]) == list(range(1, 151))
    assert list(persons.index[~persons["scored"]]) == [20]
    assert np.isfinite(persons[["theta", "theta_sd"]]).all(axis=None)
    assert persons["theta"][21] > 1


def test_scores_are_the_single_stage_posteriors():
    result = irtstudy.calibrate(simulated(50, 25)[0])
    scored, joint = result.persons, result.fit.estimates["theta_joint"]
    np.testing.assert_allclose(scored["theta"], joint.value, atol=0.06)
    # A fifth of the variance comes from 20 draws, which puts sqrt(2 / 19) / 10 = 3% on each SD.
    ratio = scored["theta_sd"] / joint.sd
    assert ratio.mean() == pytest.approx(1, abs=0.03) and ratio.std() < 0.04


def test_scoring_the_same_people_again_gives_the_same_scores(troubled, tmp_path):
    answers, result = troubled
    result.save(tmp_path / "exam")
    again = irtstudy.score(tmp_path / "exam", answers)
    pd.testing.assert_frame_equal(again, result.persons[again.columns], atol=1e-5)
    with pytest.raises(InputError, match="already exists"):
        result.save(tmp_path / "exam")


def test_the_defaults_reach_their_targets_as_arviz_measures_them(troubled):
    from arviz_stats.base import array_stats

    _, result = troubled
    draws = result.to_arviz()
    assert draws.posterior["alpha"].sel(item="q7").mean() == pytest.approx(result.items["alpha"][7])
    assert draws.sample_stats["diverging"].sum() == result.diagnostics["divergences"]
    arrays, axes = [x.values for x in draws.posterior.values()], {"chain_axis": 0, "draw_axis": 1}
    rhat = max(array_stats.rhat(x, **axes).max() for x in arrays)
    bulk = min(array_stats.ess(x, **axes).min() for x in arrays)
    tail = min(array_stats.ess(x, method="tail", prob=0.95, **axes).min() for x in arrays)
    assert result.diagnostics["min_ess_bulk"] == pytest.approx(bulk, rel=1e-3)
    assert result.diagnostics["min_ess_tail"] == pytest.approx(tail, rel=1e-3)
    ess = min(bulk, tail)
    assert result.diagnostics["max_rhat"] == pytest.approx(float(rhat), abs=1e-4) and rhat < 1.01
    assert result.diagnostics["min_ess"] == pytest.approx(float(ess), rel=0.01) and ess > 400


@pytest.mark.parametrize("method", [name for name in METHODS if not METHODS[name].tests_dif])
def test_every_method_recovers_the_items_in_both_parameterizations(method):
    answers, truth = simulated(600, 10)
    settings = SHORT if METHODS[method].is_bayesian else {}
    result = irtstudy.calibrate(answers, method=method, **settings)
    items = result.items
    assert result.method == method
    truth["intercept"] = -truth["alpha"] * truth["beta"]
    for name in ("alpha", "beta", "intercept"):
        assert (abs(items[name] - truth[name]) < 4 * items[f"{name}_sd"]).all()
        assert items[name].between(items[f"{name}_lower"], items[f"{name}_upper"]).all()
    np.testing.assert_allclose(items["intercept"], -items["alpha"] * items["beta"])
    squared_correlation = np.corrcoef(result.persons["theta"], truth["theta"])[0, 1] ** 2
    assert result.reliability["empirical"] == pytest.approx(squared_correlation, abs=0.07)


def test_results_depend_on_the_seed_and_not_on_the_cores():
    answers, _ = simulated(50, 10)
    first, second, third = (
        irtstudy.calibrate(answers.to_numpy(), seed=seed, cores=cores, **SHORT).items
        for seed, cores in [(1, 1), (1, 2), (2, 2)]
    )
    pd.testing.assert_frame_equal(first, second)
    assert not first.equals(third)


@pytest.mark.parametrize("method", ["ulsmv", "wlsmv", "mml"])
def test_a_frequentist_method_names_a_constant_item(method):
    answers, _ = simulated(100, 6)
    with pytest.raises(InputError, match=r"constant item: q4\. Leave out"):
        irtstudy.calibrate(answers.assign(q4=1), method=method)


def test_two_forms_without_a_common_item_are_named():
    answers, _ = simulated(120, 9)
    answers.iloc[:60, :4] = answers.iloc[60:, 5:] = np.nan
    assert check_design(answers.to_numpy(), list(answers), is_bayesian=False) == []
    answers.iloc[:60, 4] = np.nan
    with pytest.raises(InputError, match="both one of q5, q6, q7, q8 and one of q0"):
        irtstudy.calibrate(answers, method="mml")
    assert "equally able" in irtstudy.calibrate(answers, **SHORT).warnings[-1]


def test_categories_are_never_fitted_as_right_and_wrong():
    with pytest.raises(TypeError, match="ordinal"):
        irtstudy.calibrate(2 * simulated(20, 4)[0], ordinal=True)


def test_an_inadmissible_fit_warns_and_cannot_score():
    answers, _ = simulated(100, 6)
    with pytest.warns(RuntimeWarning, match="inadmissible: .*: q6"):
        result = irtstudy.calibrate(answers.assign(q6=answers.sum(axis=1) > 3), method="mml")
    assert not result.ok
    with pytest.raises(InputError, match="cannot be used"):
        irtstudy.score(result, answers)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((1, 5), {}, "at least 2 persons"),
        ((3, limits.MAX_ITEMS + 1), {}, "limit is 1,000"),
        ((limits.MAX_MCMC_PERSONS + 1, 3), {}, "method='mml'"),
        ((1000, 3), {"iterations": 10**6, "thin": 1}, "Raise `thin`"),
        ((9, 3), {"method": "wlsm"}, "Did you mean 'wlsmv'"),
        ((9, 3), {"method": "mml", "chains": 2}, "`chains` does not apply"),
        ((9, 3), {"chains": 0}, "chains: .* 1, not 0"),
        ((9, 3), {"seed": None}, "seed is a whole number"),
        ((9, 3), {"iterations": 10, "thin": 5}, "4 x thin"),
        ((9, 3), {"seed": -1}, "seed"),
        ((9, 3), {}, "No answer in the data is wrong"),
    ],
)
def test_what_cannot_be_fitted_is_refused_at_once(shape, options, message):
    with pytest.raises(InputError, match=message):
        irtstudy.calibrate(np.ones(shape), **options)


TIMSS = {
    "binary/timss07_g4_aut_booklets.csv": {"items": "M*"},
    "formats/timss07.sav": {"items": "M*"},
    "formats/timss07_long_irw.csv": {},
    "formats/timss07_fixed.dat": {"columns": "id=1-8,items=10-34"},
}


def test_the_four_timss_files_give_the_same_estimates(shared):
    first, *others = (
        irtstudy.calibrate(shared / "data" / name, **options, **SHORT).items[["alpha", "beta"]]
        for name, options in TIMSS.items()
    )
    for other in others:
        pd.testing.assert_frame_equal(first, other)


@pytest.mark.parametrize("name", ["lsat7", "ecpe", "timss07_g4_aut_booklets"])
def test_mml_on_real_files_equals_mirt(shared, name):
    mirt = json.loads((shared / f"reference/mirt/{name}.json").read_text())
    path = f"binary/{name}.csv"
    result = irtstudy.calibrate(shared / "data" / path, method="mml", **TIMSS.get(path, {}))
    for ours, theirs in [("alpha", "a"), ("beta", "b"), ("intercept", "d")]:
        np.testing.assert_allclose(result.items[ours], mirt[theirs], atol=2e-3)
    scores = result.persons["theta_fixed"][np.array(mirt["eap_rows"]) - 1]
    np.testing.assert_allclose(scores, mirt["eap"], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("binary/blot.csv", {}, (150, 35)),
        ("binary/icar_ability.csv", {}, (1525, 16)),
        ("binary/fractions.csv", {}, (536, 20)),
        ("binary/spm_ls.csv", {}, (499, 12)),
        ("binary/pisa12_us_math.csv", {}, (4978, 76)),
        ("binary/pirls11_missing9.csv", {"items": "R31*", "missing": 9}, (3480, 35)),
        ("binary/aggression_long.csv", {"long": "person,item,dich"}, (316, 24)),
        ("formats/spelling.xlsx", {"items": "infidelity:girder"}, (658, 4)),
        (
            "formats/conquest_ex1.dat",
            {"columns": "id=1-5,12-23", "key": "acddbcebbacc"},
            (1000, 12),
        ),
    ],
)
def test_the_other_real_files(shared, name, options, shape):
    result = irtstudy.calibrate(shared / "data" / name, method="mml", **options)
    assert result.ok and (len(result.persons), len(result.items)) == shape
    # Over the posteriors of those who answered it, an item's curve gives its proportion right.
    mean, sd = result.persons[["theta_fixed", "theta_fixed_sd"]].to_numpy().T[..., None]
    alpha, intercept = result.items[["alpha", "intercept"]].to_numpy().T
    chance = sum(expit(alpha * (mean + side * sd) + intercept) for side in (-1, 1)) / 2
    answered = irtstudy.read_responses(shared / "data" / name, **options).notna().to_numpy()
    implied = chance.mean(axis=0, where=answered)
    np.testing.assert_allclose(implied, result.items["proportion_right"], atol=0.01)
