import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from irtstudy.estimators.bayes.diagnostics import (
    effective_sample_size,
    rank_diagnostics,
    split_rhat,
)


@pytest.mark.parametrize("shape", [(4, 1000), (1, 501), (3, 40)])
@pytest.mark.parametrize("autocorrelation", [-0.6, 0, 0.5, 0.99])
def test_equal_arviz(shape, autocorrelation):
    rng = np.random.default_rng(5)
    draws = lfilter([1], [1, -autocorrelation], rng.normal(size=(*shape, 30)), axis=1)
    draws[0, :, :5] += 1
    axes = {"chain_axis": 0, "draw_axis": 1}
    expected = array_stats.ess(draws, method="mean", **axes)
    np.testing.assert_allclose(effective_sample_size(draws), expected, rtol=1e-8)
    if shape[0] > 1:  # arviz declines a single chain, which Stan splits like any other
        expected = array_stats.rhat(draws, method="split", **axes)
        np.testing.assert_allclose(split_rhat(draws), expected, rtol=1e-8)


def test_a_constant_has_neither():
    assert np.isnan(split_rhat(np.ones((2, 20, 1))))
    assert np.isnan(effective_sample_size(np.ones((2, 20, 1))))


@pytest.mark.parametrize("shape", [(4, 1000), (2, 501), (3, 40)])
def test_the_rank_normalised_ones_equal_arviz_on_skewed_draws_with_ties(shape):
    rng = np.random.default_rng(5)
    draws = np.exp(lfilter([1], [1, -0.7], rng.normal(size=(*shape, 20)), axis=1))
    draws[0, :, :5] **= 2  # only the folded draws show this
    draws[:, 10:30:2] = draws[:, 9:29:2]
    axes = {"chain_axis": 0, "draw_axis": 1}
    rhat, bulk, tail = rank_diagnostics(draws)
    np.testing.assert_allclose(rhat, array_stats.rhat(draws, **axes), rtol=1e-5)
    np.testing.assert_allclose(bulk, array_stats.ess(draws, **axes), rtol=1e-4)
    expected = array_stats.ess(draws, method="tail", prob=0.95, **axes)
    np.testing.assert_allclose(tail, expected, rtol=1e-4)
