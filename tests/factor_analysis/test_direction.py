import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from irtstudy import factor
from irtstudy.factor_analysis.factor import ESTIMATORS
from tests.factor_analysis.surveys import BIG_FIVE, survey


@pytest.mark.parametrize(
    "loadings",
    [
        [0.6, -0.6] * 3,
        [0.5, 0.5, 0.5, -0.9, -0.9],
        [-0.8, 0.5, 0.5, 0.5],
        [0.7, 0.7, -0.7, -0.7, 0],
        [0, 0.6, -0.6, 0.6, -0.6],
    ],
)
def test_a_factor_points_the_way_of_most_items_then_of_the_first(loadings):
    for seed in range(15):
        fit = factor(*survey(500, loadings, seed=seed), se=False)
        assert_allclose(fit.loadings["f0"], loadings, atol=0.2)


def test_the_key_counts_and_correlations_turn_with_a_factor():
    data, model = survey(1000, [0.5, -0.7] * 4, 2)
    plain = factor(data, model)
    signs = [1, -1, 1, -1, -1, 1, -1, 1]
    key = pd.DataFrame({"scale": np.repeat(["f0", "f1"], 4), "item": data.columns, "sign": signs})
    keyed = factor(data, key)
    assert_allclose(keyed.loadings, plain.loadings * [1, -1], atol=1e-6)
    assert_allclose(keyed.parameters["se"], plain.parameters["se"], rtol=1e-4)
    assert plain.correlations.iloc[0, 1] == pytest.approx(0.3, abs=0.12)
    assert keyed.correlations.iloc[0, 1] == pytest.approx(-0.3, abs=0.12)
    assert keyed.notes == []


def test_a_close_call_goes_one_way_for_every_estimator():
    for seed in range(10):
        data, model = survey(300, [0.2, -0.7, 0.7, -0.7, 0.7], seed=seed)
        fits = [factor(data, model, estimator=e, se=se) for e in ESTIMATORS for se in (True, False)]
        assert len({fit.loadings.iloc[1, 0] > 0 for fit in fits}) == 1


@pytest.mark.parametrize("se", [True, False])
def test_only_a_clearly_negative_loading_is_called_reversed(se):
    fit = factor(*survey(300, [0.7, 0.7, 0.7, 0.7, -0.5] + [0] * 15), se=se)
    assert (fit.loadings["f0"] < 0).sum() > 3
    assert fit.notes == ["Negative loadings (reverse-keyed items): x4."]


def test_the_big_five_keep_their_directions_across_samples(shared):
    data = pd.read_csv(shared / "data/ordinal/bfi.csv").iloc[:, :25]
    for seed in range(25):
        loadings = factor(data.sample(300, random_state=seed), BIG_FIVE, se=False).loadings
        assert (loadings.loc[["A2", "C1", "E3", "N1", "O1"]].sum() > 0).all()
