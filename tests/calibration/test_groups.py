"""Groups and covariates in `calibrate` and `score`."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import irtstudy
from irtstudy import InputError
from irtstudy.calibration.groups import file_population
from irtstudy.cli import main
from tests.bayesian_cases import responses_at

ALPHA, BETA = np.tile([1.0, 1.3, 1.6], 15), np.tile(np.linspace(-1.5, 1.5, 5), 9)
METHODS = [None, "mml"]


def answers(theta, items=slice(0, 20), seed=0):
    frame = pd.DataFrame(responses_at(np.random.default_rng(seed), theta, ALPHA, BETA))
    return frame.iloc[:, items].add_prefix("q")


def standard(n, seed=1):
    theta = np.random.default_rng(seed).normal(size=n)
    return (theta - theta.mean()) / theta.std()


def school(n=900):
    """Year 10 has a mean of 0.7 and an SD of 1.3. A year of age is worth 0.3."""
    rng = np.random.default_rng(2)
    is_older, age = rng.random(n) < 0.4, rng.normal(0, 1.5, n)
    theta = 0.7 * is_older + 0.3 * age + np.sqrt(1 + 0.69 * is_older - 0.45**2) * standard(n)
    facts = {"year": np.where(is_older, 10, 9), "age": age + 15 + is_older}
    return answers(theta).assign(**facts, track=rng.choice(["a", "b", "c"], n))


def assert_near(table, name, truth):
    assert (abs(table[name] - truth) <= 3.3 * table[f"{name}_sd"]).all(), table


@pytest.mark.parametrize("method", METHODS)
def test_groups_and_covariates_are_recovered(method):
    options = {"group": "Year", "reference": 9, "covariates": "age,track", "method": method}
    result = irtstudy.calibrate(frame := school(), **options)
    assert result.ok and result.groups["group"].tolist() == ["9", "10"]
    assert_near(result.groups, "mu", [0, 0.7])
    assert_near(result.groups, "sigma", [1, 1.3])
    assert result.regression["term"].tolist() == ["age", "track: b against a", "track: c against a"]
    assert_near(result.regression, "coefficient", [0.3, 0, 0])
    assert result.groups["mu_sd"].max() < 0.11 and result.items["fit_p"].min() > 0.01
    assert result.persons["group"].tolist() == frame["year"].astype(str).tolist()
    assert_allclose(irtstudy.score(result, frame)["theta"], result.persons["theta"], atol=1e-5)
    assert result.to_arviz().posterior["mu_theta"].sel(group="9").std() < 1e-6
    assert "mu_theta" not in result.hyperparameters["parameter"].tolist()


@pytest.mark.parametrize("method", METHODS)
def test_booklets_a_whole_sd_apart_become_groups_and_keep_their_slopes(method):
    forms = [answers(standard(500, g) + g - 1, slice(12 * g, 12 * g + 21), g) for g in range(3)]
    result = irtstudy.calibrate(pd.concat(forms, ignore_index=True), method=method)
    unit = np.sqrt(1 + 2 / 3)
    assert result.ok and not result.diagnostics["adaptive"] and "as groups" in str(result.data)
    assert_near(result.groups, "mu", np.array([-1, 0, 1]) / unit)
    assert np.mean(result.items["alpha"] / ALPHA) == pytest.approx(unit, rel=0.07)
    assert not result.items["flags"].str.contains("poorly").any()


def test_booklets_that_differ_beyond_the_declared_groups_enter_as_covariates():
    forms = [answers(standard(500, g) + 1.5 * g, slice(12 * g, 12 * g + 24), g) for g in range(2)]
    frame = pd.concat(forms, ignore_index=True)
    result = irtstudy.calibrate(frame, group=["x", "y"] * 500, method="mml")
    assert_near(result.regression, "coefficient", 1.5 / 1.25)
    assert np.mean(result.items["alpha"] / ALPHA[:36]) == pytest.approx(1.25, rel=0.07)
    with pytest.raises(InputError, match="differ in ability"):
        irtstudy.calibrate(frame, method="pairwise")


def test_a_two_stage_test_has_no_groups_and_its_modules_are_refused_as_such():
    frame = answers(standard(2000), slice(0, 36))
    is_high = (frame.iloc[:, :12].sum(axis=1) > 6).to_numpy()
    frame.iloc[is_high, 12:24] = frame.iloc[~is_high, 24:] = np.nan
    result = irtstudy.calibrate(frame, method="mml")
    assert len(result.groups) == 1
    assert np.mean(result.items["alpha"] / ALPHA[:36]) == pytest.approx(1, abs=0.06)
    with pytest.raises(InputError, match="chosen by the persons' own answers"):
        irtstudy.calibrate(frame, group=is_high, method="mml")
    with pytest.raises(InputError, match="follows from the persons' own answers"):
        irtstudy.calibrate(frame.assign(module=is_high), covariates="module", method="mml")
    with pytest.raises(InputError, match="chosen by the persons' own answers"):
        irtstudy.score(result, frame, group=is_high)
    with pytest.raises(InputError, match="as pass and fail"):
        irtstudy.calibrate(frame.iloc[:, :12], group=is_high, method="mml")


@pytest.mark.parametrize("method", METHODS)
def test_odd_labels_a_tiny_group_and_gaps_in_a_covariate_give_a_result(method):
    frame = school().astype({"year": object})
    frame.loc[:2, "year"], frame.loc[3:9, "year"], frame.loc[10:40, "age"] = "Guest", None, None
    frame.loc[[1, 900 - 1], "year"] = " guest", "9.0"
    frame.loc[frame["year"] == 10, ["q0", "q1"]] = np.nan, 1
    with pytest.warns(RuntimeWarning, match=r"without a group label.*: 7"):
        result = irtstudy.calibrate(frame, group="year", covariates="age", method=method)
    groups = result.groups.set_index("group")
    assert result.ok and groups.index.tolist() == ["9", "10", "Guest", "(none)"]
    assert groups["n_persons"]["Guest"] == 3 and 0.3 < groups["mu_sd"]["Guest"] < 1
    assert result.regression["term"].tolist() == ["age", "age is missing"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"reference": 9}, "needs `group`"),
        ({}, {"group": "year", "reference": 11}, "The groups are 9, 10"),
        ({}, {"group": "age"}, "use `covariates`"),
        ({}, {"group": "year", "covariates": "year"}, "follows from the groups"),
        ({}, {"group": "year", "method": "wlsmv"}, "takes no groups"),
        ({}, {"method": "dif_hierarchical"}, "calibrates none"),
        ({"age": ["950"] * 450 + ["1,200"] * 450}, {"covariates": "age"}, "may mark thousands"),
        ({"age": [14, 15, 16] * 299 + [99] * 3}, {"covariates": "age"}, "has 99, far from"),
        ({"n": lambda x: x.filter(like="q").sum(axis=1)}, {"covariates": "n"}, "own answers"),
        ({"year": None}, {"group": "year"}, "year is empty"),
        ({"age": [15] * 899 + ["l6"]}, {"covariates": "age"}, "'l6' for the person '900'"),
    ],
)
def test_what_cannot_be_fitted_is_refused(change, options, message):
    with pytest.raises(InputError, match=message):
        irtstudy.calibrate(school().assign(**change), items="q*", **{"method": "mml"} | options)


def test_a_series_of_labels_goes_by_its_index_and_like_numbers_stay_apart():
    frame = school()
    labels, shuffled = (
        frame["year"].map({9: "1.1", 10: "1.10"}),
        frame.sample(frac=1, random_state=0),
    )
    result = irtstudy.calibrate(shuffled, items="q*", group=labels, reference="1.1", method="mml")
    assert_near(result.groups, "mu", [0, 0.7])


def test_groups_without_a_common_item_are_refused():
    frame = pd.concat([answers(standard(99)), answers(standard(90), slice(20, 30))])
    with pytest.raises(InputError, match="no common item links b"):
        irtstudy.calibrate(frame.reset_index(drop=True), group=["a"] * 99 + ["b"] * 90)


@pytest.fixture(scope="module")
def bank():
    return irtstudy.calibrate(answers(standard(20_000, 5), seed=5), method="mml")


def plausible(scores):
    return scores.filter(like="pv").to_numpy()


def test_plausible_values_follow_the_files_own_population_and_theta_does_not(bank):
    frame = answers(1 + 0.7 * standard(3000), slice(0, 8))
    scores = irtstudy.score(bank, frame, plausible_values=10)
    assert_allclose([plausible(scores).mean(), plausible(scores).std()], [1, 0.7], atol=0.05)
    assert_near(pd.DataFrame(scores.attrs["groups"]), "mu", 1)
    assert_allclose(scores["theta"][:5], irtstudy.score(bank, frame[:5])["theta"], atol=1e-6)


@pytest.mark.parametrize("most_cells", [10**7, 24_000])
def test_plausible_values_keep_differences_and_regressions(bank, most_cells, monkeypatch):
    monkeypatch.setattr(file_population, "_MOST_CELLS", most_cells)
    frame = school(8000).iloc[:, 14:]
    scores = irtstudy.score(bank, frame, plausible_values=5, group="year", covariates="age")
    design = np.c_[np.ones(8000), frame["year"] == 10, frame["age"] - 15 - (frame["year"] == 10)]
    assert_allclose(np.linalg.lstsq(design, plausible(scores))[0].mean(1), [0, 0.7, 0.3], atol=0.07)
    assert_near(pd.DataFrame(scores.attrs["groups"]), "sigma", [1, 1.3])
    assert scores["group"].tolist() == frame["year"].astype(str).tolist()


def test_in_files_of_twelve_the_plausible_values_are_as_wide_as_the_truth(bank):
    ranks = []
    for seed in range(100):
        theta = np.random.default_rng(seed).normal(size=12)
        scores = irtstudy.score(
            bank, answers(theta, slice(0, 8), seed + 999), plausible_values=39, seed=seed
        )
        ranks += list((plausible(scores) < theta[:, None]).sum(axis=1))
    assert np.isin(ranks, [0, 39]).mean() == pytest.approx(0.05, abs=0.025)


def test_a_groups_error_includes_the_calibrations():
    small = irtstudy.calibrate(answers(standard(100)), method="mml")
    frame = answers(standard(5000), seed=3)
    free, fixed = (
        irtstudy.score(small, frame, plausible_values=20, fixed_items=is_fixed)
        for is_fixed in (False, True)
    )
    assert fixed.attrs["groups"][0]["mu_sd"] < 0.02
    assert free.attrs["groups"][0]["mu_sd"] == pytest.approx(0.11, abs=0.025)
    assert plausible(free).mean(axis=0).std() == pytest.approx(0.11, abs=0.025)


@pytest.mark.parametrize("count", [5, 10])
def test_a_few_plausible_values_have_the_groups_mean_despite_a_small_calibration(count):
    frame, gaps = answers(1.5 + standard(4000), seed=3), []
    for seed in range(6):
        small = irtstudy.calibrate(answers(standard(150), seed=seed), method="mml")
        scores = irtstudy.score(small, frame, plausible_values=count)
        [group] = scores.attrs["groups"]
        gaps.append((plausible(scores).mean() - group["mu"]) / group["mu_sd"])
    # Imputations taken at random would give 0.4 and 0.23.
    assert np.sqrt(np.mean(np.square(gaps))) < 0.15


def test_the_commands_write_the_groups_and_replace_only_their_own_files(tmp_path):
    def run(*words):
        return CliRunner().invoke(main, [*map(str, words)])

    school().to_csv(file := tmp_path / "school.csv", index=False)
    by_year = "--group", "year", "--covariates", "age"
    fit = "calibrate", file, "--method", "mml", "--out", (out := tmp_path / "out")
    assert "Coefficient of age: 0." in run(*fit, *by_year).output
    assert 'id="groups"' in (out / "report.html").read_text()
    assert pd.read_csv(out / "groups.csv")["n_persons"].sum() == 900
    scoring = "score", out, file, "--out", tmp_path / "s.csv"
    assert "  10: " in run(*scoring, *by_year, "--plausible-values", 2).output
    assert len(pd.read_csv(tmp_path / "s-groups.csv")) == 2
    (tmp_path / "s-regression.csv").write_text("my own notes")
    assert "would be replaced" in run(*scoring, *by_year, "--force").output
    assert run(*scoring, "--force").exit_code == run(*fit, "--force").exit_code == 0
    assert sorted(path.name for path in tmp_path.glob("s-*")) == ["s-regression.csv"]
    assert not (out / "groups.csv").exists()
