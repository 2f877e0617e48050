"""A short form of validation/recovery.py, and the data that no method can take."""

import numpy as np
import pytest

import irtstudy
from irtstudy import InputError
from irtstudy.calibration import calibrate as calibrating
from validation.designs import simulate_test
from validation.recovery import GENTLE, MIXED, STEEP, USUAL, Corner, coverages, replicate


@pytest.mark.parametrize(
    ("corner", "method", "replications"),
    [
        (Corner("complete", 50, 10, STEEP), None, 6),
        (Corner("complete", 300, 150, STEEP), None, 3),
        (Corner("booklets", 200, 30, USUAL), None, 6),
        (Corner("adaptive", 50, 40, USUAL), None, 10),
        (Corner("adaptive", 300, 60, USUAL), None, 5),
        (Corner("adaptive, by information", 200, 40, MIXED), None, 6),
        (Corner("complete", 1000, 500, USUAL), "mml", 4),
        (Corner("scattered blanks", 300, 20, GENTLE), "mml", 30),
        (Corner("two-stage", 500, 30, USUAL), "mml", 20),
        (Corner("adaptive", 2000, 40, USUAL), "mml", 8),
    ],
    ids=str,
)
def test_intervals_cover_the_generating_values(corner, method, replications):
    outcomes = [replicate(corner, method, seed) for seed in range(replications)]
    means, errors = coverages(outcomes)
    assert (means + 2 * errors >= 0.9).all()
    assert method or not any(outcome.reason for outcome in outcomes)


def test_the_default_recovers_the_slopes_of_an_adaptive_test():
    data = simulate_test("adaptive", 600, 60, (1, 2), seed=0)
    result = irtstudy.calibrate(data.responses)
    assert (result.method, result.ok, result.warnings) == ("normal_slopes", True, [])
    assert (result.items["alpha"] / data.truth["alpha"]).median() == pytest.approx(1, abs=0.25)
    assert "gamma_logit" in list(result.hyperparameters["parameter"])


@pytest.mark.parametrize("method", ["pairwise", "wlsmv", "centered_cauchy", "nonhierarchical"])
def test_a_method_that_an_adaptive_test_would_bias_is_refused(method):
    with pytest.raises(InputError, match=rf"adaptive test, and {method} .* default method, or mml"):
        irtstudy.calibrate(simulate_test("adaptive", 300, 40, USUAL, 0).responses, method=method)


def test_a_pairwise_method_is_refused_where_one_answer_decides_on_another_item():
    answers = simulate_test("booklets", 1000, 30, USUAL, 0).responses
    assert irtstudy.calibrate(answers, method="pairwise").ok
    answers[answers[:, 0] == 0, 5] = np.nan
    with pytest.raises(InputError, match="answered item6 depends on their other answers"):
        irtstudy.calibrate(answers, method="pairwise")


@pytest.mark.parametrize("method", [None, "mml", "wlsmv"])
def test_items_that_measure_nothing_together_are_not_ok(method):
    answers = np.random.default_rng(0).random((300, 15)) < np.linspace(0.3, 0.8, 15)
    with pytest.warns(RuntimeWarning, match="inadmissible: the items measure nothing together"):
        result = irtstudy.calibrate(answers, method=method)
    assert not result.ok and not result.items["flags"].str.contains("miskeyed").any()


def test_reversed_items_that_cancel_the_others_are_not_taken_for_noise():
    answers = simulate_test("complete", 300, 12, (1, 2), 0).responses
    answers[:, :5] = 1 - answers[:, :5]
    with pytest.warns(RuntimeWarning, match="miskeyed: item1, item2, item3, item4, item5\\."):
        assert irtstudy.calibrate(answers, method="mml").ok


@pytest.mark.parametrize("third", [None, "constant", "copy", "unlinked"])
def test_too_few_items_are_refused_before_any_sampling(third, monkeypatch):
    monkeypatch.delattr(calibrating, "fit_responses")
    answers = simulate_test("complete", 200, 4, (1, 2), 0).responses
    if third == "unlinked":
        answers[:100, :2] = answers[100:, 2:] = np.nan
    else:
        answers[:, 2] = 1 if third == "constant" else answers[:, 0]
        answers = answers[:, : 3 if third else 2]
    with pytest.raises(InputError, match=r"Too few items to identify the model.* there are 2"):
        irtstudy.calibrate(answers)
