import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import norm

import irtstudy
from irtstudy import InputError
from irtstudy.calibration.storage.stored import load_items

FORMAT_1 = Path(__file__).with_name("format_1")
NEW = pd.DataFrame({"id": ["01", "02", "03"], "Q1": ["A", "b", None], "Q2": ["C", "C", None]})


def moments(alpha, beta):
    """Of theta for a person who got every item right."""

    def integral(power):
        return quad(lambda t: t**power * norm.pdf(t) * expit(alpha * (t - beta)).prod(), -9, 9)[0]

    mean = integral(1) / integral(0)
    return mean, integral(2) / integral(0) - mean**2


def test_a_calibration_of_format_1_opens_and_scores():
    assert load_items(FORMAT_1).to_numpy().tolist() == [["Q1", 1, 0], ["Q2", 1.5, 1]]
    fixed = irtstudy.score(FORMAT_1, NEW, fixed_items=True)
    assert list(fixed["id"]) == ["01", "02", "03"] and list(fixed["scored"]) == [True, True, False]
    assert list(fixed["n_right"]) == [2, 1, 0]
    mean, variance = moments(np.array([1, 1.5]), np.array([0, 1]))
    assert [fixed["theta"][0], fixed["theta_sd"][0] ** 2] == pytest.approx([mean, variance], 1e-3)

    draws = np.array([[[0.8, 1.4], [-0.5, 0.5]], [[1.2, 1.6], [0.5, 1.5]]])
    means, variances = np.transpose([moments(*draw) for draw in draws])
    imputed = irtstudy.score(FORMAT_1, NEW).iloc[0]
    assert imputed["theta"] == pytest.approx(means.mean(), 1e-3)
    assert imputed["theta_sd"] ** 2 == pytest.approx(variances.mean() + means.var(ddof=1), 1e-3)


def test_items_are_matched_by_name():
    expected = irtstudy.score(FORMAT_1, NEW)
    shuffled = NEW.rename(columns={"Q1": " q1"}).assign(room="B", Q3="A").iloc[:, ::-1]
    already_scored = irtstudy.read_responses(NEW, key="AC")
    for table in (shuffled, already_scored):
        pd.testing.assert_frame_equal(irtstudy.score(FORMAT_1, table), expected)
    array = np.c_[already_scored, np.ones(3)]
    np.testing.assert_array_equal(
        irtstudy.score(FORMAT_1, array, key="")["theta"], expected["theta"]
    )


def test_a_key_that_may_not_fit_the_file_is_refused():
    turned = NEW.iloc[:, ::-1]
    with pytest.raises(InputError, match="order Q2, Q1"):
        irtstudy.score(FORMAT_1, turned, key="AC")
    assert list(irtstudy.score(FORMAT_1, turned, key="AC", items="Q1,Q2")["n_right"]) == [2, 1, 0]
    with pytest.raises(InputError, match="give key=''"):
        irtstudy.score(FORMAT_1, NEW.assign(Q1=1, Q2=0))


def test_one_person_without_an_id_is_numbered():
    assert list(irtstudy.score(FORMAT_1, NEW[:1].drop(columns="id").assign(Q9="A"))["id"]) == [1]


def test_an_absent_item_is_reported_and_a_renamed_one_refused():
    fewer = irtstudy.score(FORMAT_1, NEW.drop(columns="Q2"))
    assert "unanswered: Q2" in fewer.attrs["summary"]
    renamed = NEW.rename(columns={"Q2": "Q02"})
    with pytest.raises(InputError, match="lack the calibration's Q2, but have Q02"):
        irtstudy.score(FORMAT_1, renamed)
    pd.testing.assert_frame_equal(irtstudy.score(FORMAT_1, renamed, items="Q1"), fewer)
    with pytest.raises(InputError, match="None of the calibration's items"):
        irtstudy.score(FORMAT_1, NEW.add_prefix("x"))
    with pytest.raises(InputError, match="3 items"):
        irtstudy.score(FORMAT_1, np.ones((4, 2)))


def test_plausible_values_recover_the_spread_that_scores_shrink():
    data = irtstudy.simulate(n_persons=6000, n_items=10, seed=0)
    calibration = irtstudy.calibrate(data.responses[:2000], method="mml")
    scores = irtstudy.score(calibration, data.responses[2000:], plausible_values=5, seed=1)
    assert scores["theta"].std() < 0.9
    np.testing.assert_allclose(scores[[f"pv{n}" for n in range(1, 6)]].std(), 1, atol=0.05)


@pytest.mark.filterwarnings("ignore:Do not use")
def test_intervals_for_new_people_cover_only_with_calibration_error():
    covered = {False: [], True: []}
    for seed in range(60):
        data = irtstudy.simulate(n_persons=350, n_items=25, seed=seed)
        theta = data.truth["theta"][50:]
        calibration = irtstudy.calibrate(data.responses[:50], chains=2, warmup=200, iterations=600)
        for fixed, shares in covered.items() if calibration.ok else ():
            scores = irtstudy.score(calibration, data.responses[50:], fixed_items=fixed)
            shares.append(
                np.mean((scores["theta_lower"] < theta) & (theta < scores["theta_upper"]))
            )
    # Three Monte Carlo errors; validation/score_coverage.py measures it closely.
    assert np.mean(covered[False]) == pytest.approx(0.95, abs=0.012)
    assert np.mean(covered[True]) < np.mean(covered[False]) - 0.01


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (None, "not a calibration"),
        ({"format_version": 3, "items": {}}, "newer irtstudy"),
        ({"format_version": "one"}, "damaged"),
        ({"items": [{"name": "Q1", "alpha": 1, "beta": 0}]}, "damaged"),
        ({"status": "not_converged"}, "cannot be used"),
    ],
)
def test_a_calibration_that_cannot_be_used_is_refused(tmp_path, change, message):
    if change:
        content = json.loads((FORMAT_1 / "calibration.json").read_text()) | change
        (tmp_path / "calibration.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        irtstudy.score(tmp_path, NEW)
