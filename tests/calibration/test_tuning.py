import numpy as np
import pytest

import irtstudy
from irtstudy.calibration import tuning
from irtstudy.estimators.result import Fit, Status
from validation.problems import two_pl


def runs_of(n_persons, method=None, given=None, **design):
    data = irtstudy.simulate(n_persons=n_persons, n_items=20, seed=0, **design)
    return tuning.fit_responses(*two_pl(data.responses), method, given or {}, 0, 1, False)


@pytest.mark.parametrize(
    ("n_persons", "tau_alpha", "form"),
    [(100, 0.5, "noncentered"), (600, 0.5, "centered"), (300, 0.02, "noncentered")],
)
def test_the_default_takes_the_form_that_suits_the_data(n_persons, tau_alpha, form):
    last = runs_of(n_persons, tau_alpha=tau_alpha)[-1]
    assert (last.method, last.fit.status) == (f"{form}_cauchy", Status.OK)


def test_the_default_leaves_the_centered_form_if_it_diverges_after_all(monkeypatch):
    monkeypatch.setattr(tuning, "_is_free_of_funnels", lambda fit: True)
    methods = [run.method for run in runs_of(200, tau_alpha=0.02)]
    assert methods[:2] == ["centered_cauchy", "noncentered_cauchy"]


def test_a_run_that_is_too_short_is_made_longer(monkeypatch):
    monkeypatch.setitem(tuning._DEFAULTS, "iterations", 200)
    first, *_, last = runs_of(50)
    assert first.fit.diagnostics["min_ess"] < 400 < last.fit.diagnostics["min_ess"]
    assert last.fit.diagnostics["max_rhat"] < 1.01 and last.fit.status == Status.OK


def test_divergences_get_smaller_steps_and_a_fit_that_stays_off_target_fails(monkeypatch):
    def diverging(*_):
        """Real chains in a funnel are chaotic: on some CPUs they end in another rule first."""
        waves = np.sin(np.arange(300) / 5 + np.arange(4)[:, None])[..., None]
        diagnostics = {"max_rhat": 1.03, "divergences": 60, "leapfrogs": 30}
        divergent = np.arange(1200).reshape(4, 300) < 60
        return Fit(Status.OK, "", {}, diagnostics, {"alpha": waves}, {"divergent": divergent})

    monkeypatch.setattr(tuning, "estimate", diverging)
    monkeypatch.setattr(tuning, "_is_slow", lambda fit: False)
    monkeypatch.setattr(tuning, "_MOST_ITERATIONS", tuning._DEFAULTS["iterations"])
    runs = runs_of(50, "centered_cauchy")
    assert [run.settings.adapt_delta for run in runs] == [0.8, 0.95, 0.99]
    assert runs[-1].fit.status == Status.NOT_CONVERGED and "ESS" in runs[-1].fit.reason


def test_the_users_own_settings_are_never_changed():
    (run,) = runs_of(50, given={"iterations": 300})
    assert np.shape(run.fit.draws["alpha"]) == (4, 300, 20)
    assert "ESS" in "".join(tuning.shortfalls(run.fit))


def test_a_hopeless_fit_is_given_up_after_a_second_run_of_each_prior(monkeypatch):
    monkeypatch.setitem(tuning._DEFAULTS, "iterations", 4)
    monkeypatch.setitem(tuning._DEFAULTS, "warmup", 20)
    runs = runs_of(50)
    assert [run.fit.status for run in runs] == [Status.NOT_CONVERGED] * 4
    assert runs[0].method == runs[1].method != runs[2].method == runs[3].method


def test_a_short_test_that_sorts_persons_almost_perfectly_gets_normal_slopes():
    rng = np.random.default_rng(0)
    responses = 1.0 * (rng.normal(size=(50, 1)) > np.linspace(-1, 1, 5))
    responses[:2] = rng.permuted(responses[:2], axis=1)
    first, *_, last = tuning.fit_responses(*two_pl(responses), None, {}, 0, 1, False)
    assert (first.method, last.method) == ("noncentered_cauchy", "normal_slopes")
    assert last.fit.status == Status.OK and (last.fit.estimates["alpha"].value > 3).all()


def test_few_answers_to_each_item_are_sampled_partly_centered():
    [run] = runs_of(400, missing=0.7)
    assert (run.method, run.fit.status) == ("partial_cauchy", Status.OK)
