import numpy as np
import pandas as pd
import pytest

from irtstudy import InputError, factor
from tests.factor_analysis.surveys import BIG_FIVE, survey

MIXED = [0.7, -0.6, 0.5, -0.7, 0.6] * 3


def with_code(data, code, chance):
    return data.mask(np.random.default_rng(0).random(data.shape) < chance, code)


@pytest.mark.parametrize(("code", "end"), [(0, "lowest"), (6, "highest")])
def test_a_code_beside_the_scale_is_refused_and_both_ways_out_work(code, end):
    data, model = survey(300, MIXED, 3)
    coded = with_code(data, code, 0.05)
    with pytest.raises(InputError, match=f"code {code} .* x0, x1.* {end} .*missing='{code}',"):
        factor(coded, model)
    mended = factor(coded, model, missing=code).parameters[:15]
    assert (np.abs(mended["est"] - MIXED) < 4 * mended["se"]).all()
    assert factor(coded, model, missing="").status == "ok"


def test_only_the_items_with_the_code_are_named():
    data, model = survey(400, [0.7] * 6)
    with pytest.raises(InputError, match="order in x0, x1, x2:"):
        factor(with_code(data, 0, np.repeat([0.1, 0], 3)), model)


def test_a_code_that_is_a_category_of_another_scale():
    data, model = survey(600, [0.7] * 12, 2)
    data.iloc[:, 6:] -= 1
    with pytest.raises(InputError, match="order in x0, x1, x2, x3, x4, x5:"):
        factor(with_code(data, 0, np.repeat([0.1, 0], 6)), model)


def test_persons_who_skip_many_items_do_not_hide_the_code():
    data, model = survey(600, [0.7] * 8)
    with pytest.raises(InputError, match="code 0"):
        factor(with_code(data, 0, 0.5 * (np.arange(600)[:, None] < 120)), model)


@pytest.mark.parametrize(
    ("loadings", "thresholds"),
    [
        (MIXED, (-1.5, -0.8, 0, 0.8, 1.5)),
        (MIXED, (-2.7, -1, 0, 1, 2.7)),
        (MIXED, (1.2, 1.9)),
        ([0.3, -0.3, 0.1] * 10, (-1, 0, 1)),
    ],
)
@pytest.mark.filterwarnings("ignore:Boundary")
def test_true_scales_from_0_pass(loadings, thresholds):
    for seed in range(10):
        data, model = survey(300, loadings, 3, thresholds, seed)
        assert factor(data - 1, model, se=False).data.share_missing == 0


def test_a_slight_disorder_passes_in_a_very_large_sample():
    data, model = survey(200_000, [0.7] * 6, thresholds=(-1.2, 0, 1.2))
    # Code 0 is drawn from the two lowest categories, and so lies above code 1.
    chance = np.select([data == 1, data == 2], [0.3, 0.1])
    assert factor(with_code(data, 0, chance), model, se=False).status == "ok"


def test_real_scales_pass_until_their_missing_answers_get_a_code(shared):
    folder = shared / "data/ordinal"
    timss = pd.read_csv(folder / "timss11_aus_twn.csv").filter(regex="^M0")
    assert factor(timss, "f =~ " + " + ".join(timss), se=False).status == "ok"
    spi = folder / "spi.csv", folder / "spi_key.csv"
    assert factor(*spi, factors="Agree:Open", se=False).status == "ok"
    bfi = pd.read_csv(folder / "bfi.csv").iloc[:, :25]
    assert factor(bfi, BIG_FIVE, se=False).status == "ok"
    with pytest.raises(InputError, match="code 0"):
        factor(with_code(bfi[:300], 0, 0.05), BIG_FIVE)
