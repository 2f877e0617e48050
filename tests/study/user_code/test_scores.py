import numpy as np
import pytest

from irtstudy import DataSet, Estimate, Fit, Status, load_results, simulate
from irtstudy.estimators.marginal.scoring import eap_scores
from irtstudy.models.irt import two_pl_model
from irtstudy.study.design import resolve
from irtstudy.study.user_code.scores import with_scores
from tests.studies import planned, run_here

DATA = simulate(n_persons=30, n_items=5, seed=1)
METHODS = """
import numpy as np

def plain(responses, rng):
    return {"alpha": np.ones(6), "beta": np.zeros(6)}

def floored(responses, rng):
    return plain(responses, rng) | {"guessing": 0.2}
"""


def scores(data, **lengths):
    values = {name: DATA.truth[name] for name in ("alpha", "beta")}
    values |= {name: np.full(length, 0.2) for name, length in lengths.items()}
    estimates = {name: Estimate.normal(value, value) for name, value in values.items()}
    return with_scores(Fit(Status.OK, estimates=estimates), data).estimates.get("theta")


@pytest.mark.parametrize(
    "lengths",
    [
        {},
        {"intercept": 5, "theta_joint": 30, "log_alpha_raw": 5, "log_lik": 150},
        {"z": 10, "xi": 10, "L_Omega": 4, "Sigma": 4, "rho": 1, "mu_alpha": 1, "tau_beta": 1},
    ],
)
def test_a_2pl_gets_its_scores(lengths):
    model = two_pl_model(DATA.responses.shape[1])
    expected = eap_scores(DATA.responses, model, model.stack(DATA.truth)[:, None])
    assert (scores(DATA, **lengths).value == expected.value).all()


@pytest.mark.parametrize("length", [1, 5])
@pytest.mark.parametrize(
    "name", ["guessing", "c", "d", "upper", "thresholds", "tau", "xi", "sigma", "mu_c", "beta_2"]
)
def test_any_other_parameter_means_no_scores(name, length):
    assert scores(DATA, **{name: length}) is None


def test_other_answers_or_two_traits_mean_no_scores():
    assert scores(DataSet(DATA.responses * [1, 1, 1, 1, 2], {})) is None
    assert scores(DataSet(DATA.responses + 1, {})) is None
    assert scores(DataSet(DATA.responses, {"theta": np.zeros(60)})) is None


def test_a_study_scores_only_the_2pl_and_reuses_no_fit_of_another_revision(tmp_path, monkeypatch):
    (tmp_path / "floors.py").write_text(METHODS)
    methods = {name: {"use": f"floors:{name}"} for name in ("plain", "floored")}
    folder = run_here(tmp_path, methods=methods)
    assert set(load_results(folder.path).estimates(parameter="theta")["method"]) == {"plain"}
    monkeypatch.setattr(resolve, "REVISION", 1)
    assert planned(tmp_path, methods=methods).study.methods != folder.study.methods
