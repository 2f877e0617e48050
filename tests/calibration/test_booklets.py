import numpy as np
import pandas as pd
import pytest

from irtstudy import read_responses
from irtstudy.calibration.booklets import is_routed, unequal_booklets
from irtstudy.estimators.item_choice import is_adaptive
from validation.booklet_designs import (
    THIRTEEN,
    THREE,
    answer,
    blocks,
    cohorts,
    common_block,
    item_by_item,
    items,
    skip_logic,
    stages,
)
from validation.booklets import COHORTS, NO_GROUPS, ROUTED

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", COHORTS)
def test_cohorts_are_found_and_numbered_as_they_appear(rng, name):
    responses, form = COHORTS[name].make(rng, 3000)
    booklet = unequal_booklets(responses)
    # Only those who stopped within the common items can be misplaced.
    tells = ~np.isnan(responses[:, 15:]).all(axis=1) | ("blanks" not in name)
    np.testing.assert_array_equal(pd.factorize(booklet[tells])[0], pd.factorize(form[tells])[0])
    np.testing.assert_array_equal(booklet, pd.factorize(booklet)[0])
    assert not is_routed(responses, form)


@pytest.mark.parametrize("name", NO_GROUPS | ROUTED)
@pytest.mark.parametrize("n_persons", [30, 2000])
def test_other_designs_give_no_groups(rng, name, n_persons):
    responses, form = (NO_GROUPS | ROUTED)[name].make(rng, n_persons)
    assert unequal_booklets(responses) is None
    if form is not None and (n_persons > 30 or name in NO_GROUPS):
        assert is_routed(responses, form) == (name in ROUTED)


def test_a_trivial_gap_in_a_huge_sample_does_not_count(rng):
    assert unequal_booklets(cohorts(rng, 100_000, gap=0.1)[0]) is None
    assert unequal_booklets(cohorts(rng, 100_000, gap=0.3)[0]) is not None


def test_a_small_cohort_in_a_huge_sample_is_found(rng):
    responses, form = cohorts(rng, 100_000, gap=1, shares=[0.998, 0.002])
    np.testing.assert_array_equal(unequal_booklets(responses), form)


def test_stopping_early_makes_no_gap_between_random_booklets(rng):
    for forms in (THIRTEEN, common_block(2, 20, 5)):
        assert unequal_booklets(cohorts(rng, 30_000, forms, is_speeded=True)[0]) is None


def test_a_few_persons_with_every_item_or_only_one_join_a_booklet(rng):
    responses, form = cohorts(rng, 600, gap=0.8)
    responses[-4:], responses[-8:-4, 1:] = rng.integers(2, size=(4, 45)), np.nan
    np.testing.assert_array_equal(unequal_booklets(responses)[:-8], pd.factorize(form)[0][:-8])


def test_one_booklet_without_a_link_leaves_no_groups(rng):
    forms = blocks(6, 4, (0, 1), 10)[[0, 1, 3]]
    assert unequal_booklets(cohorts(rng, 900, forms, gap=1)[0]) is None


def test_drifted_common_items_do_not_hide_cohorts(rng):
    form = np.repeat([0, 1], 3000)
    theta, (alpha, beta) = rng.standard_normal(6000) + form, items(rng, 45)
    answers = answer(rng, theta, alpha, beta)
    answers[:, :2] = answer(rng, theta + form, alpha[:2], beta[:2])
    responses = np.where(common_block(2)[form], answers, np.nan)
    np.testing.assert_array_equal(unequal_booklets(responses), form)


def test_booklets_count_only_beyond_the_declared_groups(rng):
    responses, form = cohorts(rng, 2000, gap=0.8)
    assert unequal_booklets(responses, form) is None
    assert unequal_booklets(responses, rng.integers(2, size=2000)) is not None
    assert unequal_booklets(responses, np.arange(2000) // 4) is not None
    # The abler group mostly gets the second booklet, but within each group by chance.
    group = np.repeat([0, 1], 1000)
    form = (rng.random(2000) < 0.2 + 0.6 * group).astype(int)
    answers = answer(rng, rng.standard_normal(2000) + group, *items(rng, 45))
    responses = np.where(common_block(2)[form], answers, np.nan)
    assert unequal_booklets(responses) is not None
    assert unequal_booklets(responses, group) is None


@pytest.mark.parametrize("gap", [0, 1, 2, 3, 5, 12])
@pytest.mark.parametrize("common", [1, 3, 15])
@pytest.mark.parametrize("own", [0, 15])
def test_ordinary_groups_are_not_routed_however_far_apart(rng, gap, common, own):
    if gap < 12 or common > 1:  # one item that parts two groups without fail is skip logic
        assert not is_routed(*cohorts(rng, 2000, common_block(2, common, own), gap))


@pytest.mark.parametrize("gap", [2, 5])
def test_a_ceiling_is_not_taken_for_a_cut(rng, gap):
    group = np.repeat([0, 1], 1500)
    for _ in range(10):
        theta = rng.standard_normal(3000) + 2 + gap * group
        assert not is_routed(answer(rng, theta, *items(rng, 20)), group)


def test_a_gate_that_is_the_only_common_item_routes(rng):
    assert is_routed(*skip_logic(rng, 600, common=1))


def test_a_cut_that_chance_blurs_shows_in_the_covariances(rng):
    assert unequal_booklets(stages(rng, 5000, noise=0.4)[0]) is None


def test_other_groups_on_a_two_stage_test_are_not_routed(rng):
    responses, _ = stages(rng, 1000)
    assert not is_routed(responses, rng.integers(3, size=1000))
    assert not is_routed(responses, np.zeros(1000, int))
    assert not is_routed(responses, np.minimum(np.arange(1000), 2))


def test_answers_that_never_vary_give_no_groups(rng):
    responses, form = cohorts(rng, 200)
    assert unequal_booklets(responses * 0) is None
    assert not is_routed(responses * 0, form)


def test_adaptive_is_judged_within_groups(rng):
    responses, form = cohorts(rng, 900, THREE, gap=1)
    assert is_adaptive(responses)
    assert not is_adaptive(responses, form)
    responses, _ = item_by_item(rng, 600)
    assert is_adaptive(responses, np.arange(600) % 2)
    assert is_adaptive(responses, np.arange(600) // 20)
    # A larger group with a fixed form does not hide it.
    fixed = np.where(
        np.arange(60) < 30, answer(rng, rng.normal(size=2000), *items(rng, 60)), np.nan
    )
    assert is_adaptive(np.vstack([responses, fixed]), np.repeat([0, 1], [600, 2000]))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("data/binary/pisa12_us_math.csv", {}),
        ("data/binary/timss07_g4_aut_booklets.csv", {}),
        ("data/binary/icar_ability.csv", {}),
        ("data/binary/pirls11_missing9.csv", {"missing": 9}),
    ],
)
def test_real_data_with_random_booklets_or_omissions(shared, name, options):
    responses = read_responses(shared / name, **options).dropna(how="all").to_numpy()
    assert unequal_booklets(responses) is None
