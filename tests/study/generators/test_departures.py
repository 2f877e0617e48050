import numpy as np
import pytest
from scipy import stats

import irtstudy
from irtstudy import InputError


def simulated(**design):
    return irtstudy.simulate(**{"n_persons": 20_000, "n_items": 12, "seed": 1} | design)


@pytest.mark.parametrize(
    ("shape", "cdf"),
    [
        ("uniform", stats.uniform(-(3**0.5), 12**0.5).cdf),
        ("t", stats.t(5, scale=0.6**0.5).cdf),
        ("bimodal", lambda x: sum(stats.norm.cdf(x, m * 0.75**0.5, 0.5) for m in (-1, 1)) / 2),
    ],
)
def test_abilities_have_their_shape_and_a_standard_scale_in_both_groups(shape, cdf):
    theta = simulated(ability=shape, n_focal=20_000, impact=1, focal_sd=2).truth["theta"]
    for standard in (theta[:20_000], (theta[20_000:] - 1) / 2):
        assert stats.kstest(standard, cdf).pvalue > 0.001
        assert standard.std() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("by", ["earlier_answers", "ability"])
def test_the_stated_share_is_missing_and_mostly_among_the_weaker(by):
    data = simulated(missing=0.3, missing_by=by)
    is_blank = np.isnan(data.responses)
    assert is_blank.mean() == pytest.approx(0.3, abs=0.005)
    assert np.corrcoef(is_blank.sum(axis=1), data.truth["theta"])[0, 1] < -0.4
    assert is_blank[:, :4].any() == (by == "ability")


@pytest.mark.parametrize(("by", "is_ignorable"), [("earlier_answers", True), ("ability", False)])
def test_only_blanks_that_follow_earlier_answers_leave_mml_unbiased(by, is_ignorable):
    data = simulated(missing=0.4, missing_by=by)
    answers = data.responses[~np.isnan(data.responses).all(axis=1)]
    items = irtstudy.calibrate(answers, method="mml").items
    z = (items["beta"] - data.truth["beta"]) / items["beta_sd"]
    assert (z.abs().max() < 3.5) == is_ignorable


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"ability": "t", "skewness": 1}, "skewness has no effect"),
        ({"missing": 0.7, "missing_by": "earlier_answers"}, "must be below 0.67"),
        ({"ability": "gamma"}, "should be 'normal', 'bimodal'"),
    ],
)
def test_impossible_departures_are_refused(design, message):
    with pytest.raises(InputError, match=message):
        simulated(**design)
