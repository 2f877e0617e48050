import numpy as np
import pandas as pd

import irtstudy


def test_data_that_follow_the_model_are_seldom_flagged():
    results = [
        irtstudy.calibrate(
            irtstudy.simulate(n_persons=500, n_items=20, seed=s).responses, method="mml"
        )
        for s in range(10)
    ]
    items = pd.concat(result.items for result in results)
    assert items["flags"].str.contains("miskeyed|poorly|answered like").mean() < 0.02
    assert 0.4 < items["fit_p"].mean() < 0.6


def test_an_item_whose_curve_is_not_logistic_is_flagged():
    data = irtstudy.simulate(n_persons=1000, n_items=30, seed=0)
    data.responses[:, 0] = np.abs(data.truth["theta"] + 0.3) > 0.8
    result = irtstudy.calibrate(data.responses, method="mml")
    assert list(np.flatnonzero(result.items["flags"].str.contains("poorly"))) == [0]
    proportions = result.checks.group_mean[:, 0]
    assert min(proportions[0], proportions[-1]) > proportions[3] + 0.3


def test_a_pair_that_half_answer_alike_is_found():
    answers = irtstudy.simulate(n_persons=1000, n_items=30, seed=0).responses
    answers[500:, 6] = answers[500:, 5]
    result = irtstudy.calibrate(answers, method="mml")
    assert result.checks.dependent_pairs() == [(5, 6)]
    assert list(result.items["flags"][5:7]) == ["answered like item7", "answered like item6"]
