"""Short versions of `make validate`."""

import numpy as np
import pytest

from validation import engines, sbc


def test_ranks_of_the_truth_are_uniform():
    assert sbc.inside_band(sbc.ranks(40)).all()


def test_a_wrong_prior_leaves_the_band():
    assert not sbc.inside_band(sbc.ranks(15, model_rate=400))[0]


@pytest.mark.usefixtures("cmdstan")
def test_the_engines_take_like_steps():
    data_sets = [engines.one_data_set("noncentered_cauchy", number) for number in range(4)]
    for comparison in engines.compare("noncentered_cauchy", data_sets):
        assert comparison.verdict != "different", comparison


@pytest.mark.parametrize(
    ("ratio", "noise", "verdict"), [(1, 0.05, "alike"), (2, 0.05, "different"), (1, 2, "undecided")]
)
def test_verdicts(ratio, noise, verdict):
    differences = np.log(ratio) + noise * np.linspace(-1, 1, 20)
    data_sets = [dict.fromkeys(engines.CRITERIA, (1 + each, 1)) for each in differences]
    assert engines.compare("noncentered_cauchy", data_sets)[0].verdict == verdict
