import numpy as np
import pytest
from scipy.special import expit

import irtstudy
from irtstudy.calibration.checks.keying import check_keying
from irtstudy.estimators.marginal.posterior import rest_scores
from irtstudy.models.irt import two_pl_model
from validation.designs import DESIGNS, simulate_test


def keying_of(data, options=None):
    options = data.responses if options is None else options
    asked = ~np.isnan(options).all(axis=0)
    model = two_pl_model(options[:, asked].shape[1])
    return check_keying(options[:, asked], model, model.stack(data.truth)[:, None, asked])


def with_options(data, seed):
    """Three wrong options, of which the first attracts the stronger of those who are wrong."""
    rng, shape = np.random.default_rng(seed), data.responses.shape
    is_near = rng.random(shape) < expit(0.5 * data.truth["theta"][:, None])
    wrong = np.where(is_near, -1, rng.integers(-3, -1, shape))
    return np.where(data.responses == 0, wrong, data.responses)


def test_rest_scores_are_the_scores_with_that_answer_left_out():
    data = simulate_test("scattered blanks", 20, 8, (0.5, 4), 0)
    alpha, beta = data.truth["alpha"], data.truth["beta"]
    found = rest_scores(data.responses, two_pl_model(len(alpha)), np.array([[alpha], [beta]]))
    nodes = np.linspace(-8, 8, 801)
    chance = expit(alpha[:, None] * (nodes - beta[:, None]))
    for person, item in np.argwhere(~np.isnan(data.responses)):
        answers = np.where(np.arange(8) == item, np.nan, data.responses[person])
        density = chance[answers == 1].prod(0) * (1 - chance[answers == 0]).prod(0)
        expected = np.average(nodes, weights=density * np.exp(-(nodes**2) / 2))
        assert found[person, item] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("is_keyed", [False, True])
def test_sound_data_seldom_have_a_miskeyed_item(design, is_keyed):
    alarms = []
    for seed in range(200):
        data = simulate_test(design, 80, 40, (0.7, 2), seed)
        alarms += [
            keying_of(data, with_options(data, seed) if is_keyed else None).is_miskeyed.any()
        ]
    assert np.mean(alarms) <= 0.05


def test_five_answers_an_item_are_no_evidence():
    data = simulate_test("complete", 120, 200, (1, 2), 0)
    data.responses[np.random.default_rng(0).random((120, 200)) > 0.04] = np.nan
    flags = irtstudy.calibrate(data.responses, iterations=300).items["flags"]
    assert not flags.str.contains("miskeyed|barely").any()


def test_a_reversed_item_and_a_wrong_key_are_found():
    found = []
    for seed in range(50):
        data = simulate_test("complete", 150, 20, (1, 1.5), seed)
        item = np.abs(data.truth["beta"]).argmin()
        options = with_options(data, seed)
        column = options[:, item].copy()
        options[:, item] = np.select([column == 1, column == -2], [-2, 1], column)
        data.responses[:, item] = 1 - data.responses[:, item]
        found += [[keying_of(data, given).is_miskeyed[item] for given in (None, options)]]
    assert (np.mean(found, axis=0) >= 0.9).all()


def test_an_unrelated_item_is_weak_and_not_miskeyed():
    data = simulate_test("complete", 2000, 20, (1, 2), 0)
    np.random.default_rng(0).shuffle(data.responses[:, 3])
    keying = keying_of(data)
    assert (list(np.flatnonzero(keying.is_weak)), keying.is_miskeyed.any()) == ([3], False)
