import numpy as np
import pytest

from irtstudy import factor
from irtstudy.estimators.ordinal import stochastic
from irtstudy.factor_analysis.factor import ESTIMATORS
from tests.factor_analysis.surveys import survey

every_estimator = pytest.mark.parametrize("estimator", list(ESTIMATORS))


@every_estimator
@pytest.mark.parametrize(("n_persons", "n_items", "n_factors"), [(60, 14, 1), (240, 50, 5)])
def test_fewer_persons_than_parameters_is_no_fault(estimator, n_persons, n_items, n_factors):
    data, model = survey(n_persons, [0.6] * n_items, n_factors)
    fit = factor(data, model, estimator=estimator, scores=True)
    assert len(fit.parameters) > n_persons
    assert (fit.status, len(fit.scores)) == ("ok", n_persons)
    assert (fit.parameters["se"] > 0).all()


@every_estimator
def test_intervals_cover_the_loadings_with_fewer_persons_than_parameters(estimator):
    fits = [factor(*survey(240, [0.6] * 50, 5, seed=s), estimator=estimator) for s in range(15)]
    covered = [fit.parameters[:50].eval("lower < 0.6 < upper") for fit in fits]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.04)


@every_estimator
@pytest.mark.parametrize("se", [True, False])
def test_a_copied_item_has_one_verdict(estimator, se):
    data, model = survey(300, [0.6] * 12, 2)
    with pytest.warns(RuntimeWarning, match="beyond 0.99 among x0, x11"):
        fit = factor(data.assign(x11=6 - data["x0"]), model, estimator=estimator, se=se)
    assert fit.status == "inadmissible"


@every_estimator
def test_a_perfect_correlation_among_three_persons_is_no_fault(estimator):
    data, model = survey(1000, [0.6] * 6)
    data.loc[3:500, "x0"] = data.loc[501:, "x1"] = np.nan
    data.loc[:2, "x0"] = data.loc[:2, "x1"] = [1, 3, 5]
    fit = factor(data, model, estimator=estimator)
    assert fit.residuals["polychoric"].max() > 0.99
    assert fit.status == "ok"
    assert np.abs(fit.loadings["f0"] - 0.6).max() < 0.12


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_sampling_and_se_change_no_verdict_on_an_empty_factor():
    statuses = set()
    for seed in range(8):
        data, model = survey(200, [0.7] * 4 + [0] * 4, 2, seed=seed)
        settings = [(e, se) for e in ("pairwise", "stochastic_pairwise") for se in (True, False)]
        [status] = {factor(data, model, estimator=e, se=se).status for e, se in settings}
        statuses.add(status)
    assert statuses == {"ok", "inadmissible"}


def test_sampling_that_stops_short_is_finished_and_says_so(monkeypatch):
    monkeypatch.setattr(stochastic, "MOST_PASSES", 8)
    data, model = survey(500, [0.6] * 6)
    fit = factor(data, model, estimator="stochastic_pairwise")
    assert fit.parameters.equals(factor(data, model).parameters)
    assert "the estimates of pairwise" in fit.notes[-1]


def test_skip_logic_is_named_and_gaps_by_chance_are_not():
    rng = np.random.default_rng(0)
    latent = 0.7 * rng.normal(size=(1000, 1)) + 0.71 * rng.normal(size=(1000, 6))
    answers = np.digitize(latent, [-1, 0, 1]).astype(float)
    model = "f =~ " + " + ".join(f"item{number}" for number in range(1, 7))
    is_low = answers[:, :1] < 2
    by_chance = np.where(rng.permutation(is_low) & (np.arange(6) > 2), np.nan, answers)
    assert factor(by_chance, model).status == "ok"
    with pytest.warns(RuntimeWarning, match="answered item4, item5, item6 depends on their other"):
        fit = factor(np.where(is_low & (np.arange(6) > 2), np.nan, answers), model)
    assert fit.status == "inadmissible"
