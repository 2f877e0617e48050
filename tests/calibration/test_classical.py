import numpy as np
import pytest

import irtstudy
from irtstudy.calibration.checks.classical import cronbach_alpha, item_rest_correlations


def test_classical_statistics_equal_their_definitions():
    answers = irtstudy.simulate(n_persons=80, n_items=8, seed=0).responses
    expected = [np.corrcoef(item, answers.sum(axis=1) - item)[0, 1] for item in answers.T]
    np.testing.assert_allclose(item_rest_correlations(answers), expected)
    covariance = np.cov(answers.T)
    mean_covariance = covariance[np.triu_indices(8, 1)].mean()
    assert cronbach_alpha(answers) == pytest.approx(64 * mean_covariance / covariance.sum())


def test_an_easy_booklet_is_not_taken_for_able_persons():
    rng = np.random.default_rng(0)
    answers = (rng.random((4000, 9)) < [0.5, *[0.9] * 4, *[0.1] * 4]).astype(float)
    answers[:2000, 1:5] = answers[2000:, 5:] = np.nan
    answers[:, 0] = np.arange(4000) >= 2000
    assert abs(item_rest_correlations(answers)[0]) < 0.05
