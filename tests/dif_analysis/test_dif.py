import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

import irtstudy
from irtstudy import InputError
from irtstudy.cli import main

METHODS = ["likelihood_ratio", "mantel_haenszel", "hierarchical"]


def exam(n=600, n_focal=500, **design):
    usual = {"n_items": 12, "impact": -0.5, "dif_share": 0.17, "dif_size": 1, "tau_beta": 0.6}
    data = irtstudy.simulate(n_persons=n, n_focal=n_focal, mu_alpha=0.3, seed=1, **usual | design)
    frame = pd.DataFrame(
        data.responses, columns=[f"q{i + 1}" for i in range(len(data.truth["dif"]))]
    )
    return frame.assign(sex=np.where(data.given["group"], "boy", "girl"))


def assert_flagged(items, *biased):
    """The rule that flags them allows a false discovery now and then."""
    assert items["flagged"][list(biased)].all() and items["flagged"].sum() <= len(biased) + 1
    assert {*items["p_value"].nsmallest(len(biased)).index} == {*biased}


@pytest.mark.parametrize("method", METHODS)
def test_each_method_flags_the_biased_items_with_the_right_sign(method):
    result = irtstudy.dif(exam(), group="Sex", method=method)
    items = result.items.set_index("item")
    assert (result.ok, result.reference) == (True, "girl")
    assert_flagged(items, "q11", "q12")
    assert (items["effect_upper"][-2:] < -0.05).all() and not items["anchor"][-2:].any()
    assert_allclose(items["p_adjusted"], false_discovery_control(items["p_value"]))
    turned = irtstudy.dif(exam(), group="sex", reference="BOY", method=method).items
    assert (turned["effect_lower"][-2:] > 0.05).all()


@pytest.mark.parametrize("method", METHODS)
def test_awkward_groups_and_items_get_a_result_that_says_so(method):
    frame = exam()
    frame.loc[:2, "sex"], frame.loc[3:7, "sex"] = "other", None
    frame.loc[frame["sex"] == "boy", ["q1", "q2"]] = np.nan, 1
    frame["q13"] = np.nan
    with pytest.warns(RuntimeWarning) as caught:
        result = irtstudy.dif(frame, group="sex", method=method)
    assert [str(w.message).rpartition(": ")[2] for w in caught] == ["other (3).", "5."]
    items = result.items.set_index("item")
    assert result.ok and result.groups["n_persons"].tolist() == [500, 592]
    assert items["note"]["q1"] == "not tested; nobody in boy answered it"
    assert items["note"]["q2"] == "everybody in boy gave the same answer"
    assert items.index[items["p_value"].isna()].tolist() == ["q1", "q13"]
    assert_flagged(items, "q2", "q11", "q12")
    assert items["effect_lower"]["q2"] > 0.1


@pytest.mark.parametrize("method", METHODS[:2])
def test_of_three_groups_the_one_that_differs_is_named(method):
    frame = exam(1200)
    frame.loc[:399, "sex"] = "diverse"
    result = irtstudy.dif(frame, group="sex", method=method)
    flagged = result.items[result.items["flagged"]]
    assert flagged[["item", "group"]].to_numpy().tolist() == [["q11", "boy"], ["q12", "boy"]]
    assert result.effects.query("group == 'diverse'")["effect"].abs().max() < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "gender"}, "there is no 'gender'"),
        ({"reference": "men"}, "The groups are boy, girl"),
        ({"method": "mantel"}, "Did you mean 'mantel_haenszel'"),
        ({"anchors": "q1,q77"}, "there is no 'q77'"),
        ({"anchors": "q*"}, "and not all"),
        ({"group": ["a"] * 1097 + ["b"] * 3}, r"two groups of at least 10 .* b \(3\)"),
        ({"group": ["a", "b"]}, "a label for each of the 1,100 persons"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        irtstudy.dif(exam(), **{"group": "sex"} | options)


@pytest.mark.parametrize("method", METHODS[:2])
def test_the_command_writes_tables_and_both_curves_and_keeps_text_as_text(method, tmp_path):
    frame = exam(model="graded", n_categories=3).replace({"boy": "=<b>1"})
    frame.to_csv(file := tmp_path / "exam.csv", index=False)
    command = ["dif", str(file), "--group", "sex", "--model", "graded", "--method", method]
    command += ["--anchors", "q1:q4", "--out", str(out := tmp_path / "out")]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0 and "Flagged: 2 of the 8 items tested." in result.output
    assert json.loads((out / "summary.json").read_text())["flagged_items"] == ["q11", "q12"]
    assert 0 < pd.read_csv(out / "items.csv")["p_value"].min() < 1e-9
    page = (out / "report.html").read_text()
    assert page.count("<polyline") == 2 * 12 + 2 and "=<b>1" not in page
    if method == "likelihood_ratio":
        assert pd.read_csv(out / "groups.csv")["group"][0] == "'=<b>1"
    assert "already exists" in CliRunner().invoke(main, command).output
    assert CliRunner().invoke(main, [*command, "--force"]).exit_code == 0
