import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from irtstudy import simulate
from irtstudy.estimators.marginal import nearby
from irtstudy.estimators.methods import estimate
from irtstudy.estimators.settings import LikelihoodRatioDif
from irtstudy.models.catalogue import find_model
from irtstudy.models.population import Population
from irtstudy.models.responses import Responses
from validation.groups_against_mirt import gaps

MIRT_VALUES = Path(__file__).with_name("mirt_values.json")


def simulated(name="2pl", n=500, seed=0, **design):
    usual = {"n_items": 10, "impact": -0.5, "dif_share": 0.2, "dif_size": 0.6, "n_categories": 3}
    return simulate(model=name, n_persons=n, n_focal=n, seed=seed, **usual | design)


def model_of(data):
    model = find_model(data.given["model"]).build(data.given["n_categories"])
    return model.within(Population.of(np.array(data.given["group"]), reference=0))


def fitted(data, **settings):
    model, chosen = model_of(data), LikelihoodRatioDif(**settings)
    responses = Responses(data.responses, model.n_categories)
    return estimate("dif_likelihood_ratio", responses, model, chosen, np.random.SeedSequence(0))


def case_for_mirt(name):
    data = simulated(name, n_items=7, missing=0.1)
    return data.responses, np.array(data.given["group"]) > 0, name, 3


@pytest.mark.parametrize("name", ["2pl", "rasch", "graded", "gpcm"])
def test_groups_and_chi_squares_equal_mirts(name):
    """The file holds what `by_mirt` of the validation gave for each case, with mirt 1.46."""
    theirs = json.loads(MIRT_VALUES.read_text())[name]
    gap, relative, chi_square = gaps(*case_for_mirt(name), theirs)
    assert gap < 1e-3 and chi_square < 0.02 and not relative > 0.01


@pytest.mark.parametrize("name", ["2pl", "3pl,gpcm", "pcm"])
def test_steps_from_the_baseline_reach_the_peaks_of_whole_climbs(name, monkeypatch):
    quick = fitted(data := simulated(name, 300))
    monkeypatch.setattr(nearby, "_MOST_STEPS", 0)
    assert_allclose(quick.statistic, fitted(data).statistic, atol=0.05)


@pytest.mark.parametrize("name", ["2pl", "rasch", "graded", "3pl"])
def test_it_recovers_the_biased_items_their_effects_and_the_groups(name):
    data = simulated(name, 8000, n_items=15, focal_sd=1.2, mu_alpha=0.3)
    fit, is_biased = fitted(data), data.truth["dif"] > 0
    assert fit.status == "ok" and not (fit.is_anchor & is_biased).any()
    assert (
        fit.tests["dif"].values[is_biased].max() < 1e-6 < fit.tests["dif"].values[~is_biased].min()
    )
    for part, true in (("mu_theta", -0.5), ("sigma_theta", 1.2)):
        assert abs(fit.estimates[part].value[1] - true) < 3.5 * fit.estimates[part].sd[1] < 0.2
    model, theta = model_of(data), np.random.default_rng(0).normal(-0.5, 1.2, (50_000, 1))
    values, effect = model.stack(data.truth), fit.effects[1]
    scores = (model.expected_scores(values, theta - shift) for shift in (data.truth["dif"], 0))
    assert (abs(effect.value - np.subtract(*scores).mean(axis=0)) < 3.5 * effect.sd).all()


def test_unbiased_items_are_rejected_at_the_stated_rate_and_their_intervals_cover():
    fits = [(fitted(data := simulated(n=300, seed=seed, n_items=20)), data) for seed in range(40)]
    rejects, covers = np.mean(
        [
            np.array(
                [fit.tests["dif"].values < 0.05, fit.effects[1].lower * fit.effects[1].upper < 0]
            )[:, data.truth["dif"] == 0]
            for fit, data in fits
        ],
        axis=(0, 2),
    )
    assert 0.025 < rejects < 0.08 and 0.92 < covers < 0.975


def test_given_anchors_are_not_tested():
    fit = fitted(simulated(), anchors=[1, 2, 5])
    assert np.flatnonzero(fit.is_anchor).tolist() == [0, 1, 4]
    assert np.isnan(fit.tests["dif"].values).tolist() == fit.is_anchor.tolist()


@pytest.mark.parametrize("name", ["graded", "gpcm"])
def test_a_category_that_only_one_group_never_chose_counts_as_evidence(name):
    data = simulated(name, n_categories=5, tau_beta=0.2, n_items=20, dif_size=0)
    answers, is_focal = data.responses, np.array(data.given["group"]) > 0
    before = answers[is_focal].mean(axis=0)
    answers[is_focal & (answers[:, 0] == 2), 0], answers[is_focal, 1] = 1, 4
    answers[is_focal & (answers[:, 2] == 4), 2], answers[answers[:, 3] == 2, 3] = 3, 3
    answers[~is_focal & np.isin(answers[:, 4], [1, 2]), 4] = 0
    fit = fitted(data)
    assert fit.status == "ok" and fit.df[:5].tolist() == [5, 5, 5, 4, 5]
    assert fit.tests["dif"].values[[0, 1, 2, 4]].max() < 1e-6 < fit.tests["dif"].values[3]
    errors = fit.effects[1].value - (answers[is_focal].mean(axis=0) - before)
    assert (abs(errors) < 3 * fit.effects[1].sd)[:3].all() and fit.is_anchor.sum() > 11
    # The supremum is approached from inside, where one person did choose the category.
    answers[np.flatnonzero(is_focal & (answers[:, 0] == 1))[0], 0] = 2
    assert 0 < fit.statistic[0] - fitted(data).statistic[0] < 15
