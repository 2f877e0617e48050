from types import SimpleNamespace

import numpy as np
import pytest

from irtstudy.errors import InputError
from irtstudy.estimators.bayes import stan_engine
from irtstudy.estimators.bayes.sampling import Sample
from irtstudy.estimators.bayes.stan_compiler import compile_program
from irtstudy.estimators.bayes.summary import summarise
from irtstudy.estimators.methods import METHODS, run_method
from irtstudy.estimators.result import Runtime, Status
from irtstudy.estimators.settings import Cauchy
from irtstudy.models.irt import two_pl_model
from tests.bayesian_cases import BAYESIAN, random_responses
from validation.problems import two_pl

SHORT = {"warmup": 300, "iterations": 500, "thin": 1}
SEED = np.random.SeedSequence(8)


def test_cores_and_reuse_of_the_seed_do_not_change_a_fit():
    y, shares = random_responses(np.random.default_rng(9), 40, 10), []
    one = run_method("noncentered_cauchy", *two_pl(y), Cauchy(**SHORT), SEED)
    two = run_method(
        "noncentered_cauchy", *two_pl(y), Cauchy(**SHORT), SEED, Runtime(2, shares.append)
    )
    np.testing.assert_equal(one.draws, two.draws)
    assert sum(shares) == pytest.approx(1)
    assert len(np.unique(one.draws["tau_alpha"][:, -1])) == 4


@pytest.mark.parametrize("method", BAYESIAN)
def test_constant_items_and_a_person_without_answers_are_estimated(method):
    y = random_responses(np.random.default_rng(10), 50, 12)
    y[:, 0], y[:, 1], y[0] = 1, 0, np.nan
    estimates = run_method(method, *two_pl(y), METHODS[method].settings(**SHORT), SEED).estimates
    beta = estimates["beta"].value
    assert (beta.argmin(), beta.argmax()) == (0, 1)
    assert np.isfinite(beta).all()
    assert estimates["theta_joint"].value[0] == pytest.approx(0, abs=0.2)
    assert estimates["theta_joint"].sd[0] == pytest.approx(1, abs=0.15)


def constructed(draws):
    statistics = dict.fromkeys(["divergent", "step_size", "leapfrogs"], np.ones(draws.shape[:2]))
    return summarise(lambda: Sample({"beta": draws}, statistics), two_pl_model(3))


def test_summaries_equal_numpys():
    draws = np.random.default_rng(11).gamma(2, size=(4, 333, 3))
    fit = constructed(draws)
    estimate, flat = fit.estimates["beta"], draws.reshape(-1, 3)
    np.testing.assert_allclose(estimate.value, flat.mean(axis=0))
    np.testing.assert_allclose(estimate.sd, flat.std(axis=0, ddof=1))
    bounds = np.quantile(flat, [0.025, 0.975], axis=0)
    np.testing.assert_allclose([estimate.lower, estimate.upper], bounds)
    assert (fit.status, fit.diagnostics["divergences"]) == (Status.OK, 4 * 333)


@pytest.mark.parametrize("fault", ["apart", "stuck"])
def test_chains_that_disagree_or_never_move_have_not_converged(fault):
    draws = np.random.default_rng(12).normal(size=(4, 200, 3))
    if fault == "apart":
        draws[0, :, 2] += 2
    else:
        draws[:, :, 2] = 1
    fit = constructed(draws)
    assert fit.status == Status.NOT_CONVERGED
    assert "beta" in fit.reason
    assert "beta" in fit.estimates


@pytest.mark.usefixtures("cmdstan")
def test_one_dead_stan_chain_fails_the_fit(tmp_path, monkeypatch):
    real = stan_engine.built_in_executable("nonhierarchical")
    flaky = tmp_path / "a folder" / "model"
    flaky.parent.mkdir()
    flaky.write_text(f'#!/bin/sh\ncase "$*" in *id=2*) exit 1;; esac\nexec "{real}" "$@"\n')
    flaky.chmod(0o755)
    monkeypatch.setattr(stan_engine, "built_in_executable", lambda name: flaky)
    settings = METHODS["nonhierarchical"].settings(engine="stan", **SHORT)
    y = random_responses(np.random.default_rng(13), 10, 4)
    fit = run_method("nonhierarchical", *two_pl(y), settings, SEED)
    assert (fit.status, fit.estimates) == (Status.FAILED, {})
    assert fit.reason.startswith("a chain failed")

    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=0))
    with pytest.raises(OSError, match="No space"):
        run_method("nonhierarchical", *two_pl(y), settings, SEED)


@pytest.mark.usefixtures("cmdstan")
def test_a_faulty_stan_program_is_refused_with_its_line(tmp_path):
    program = tmp_path / "my model.stan"
    program.write_text("parameters {\n  real x\n}\n")
    with pytest.raises(InputError, match="line 3"):
        compile_program(program)


def test_missing_cmdstan_names_the_fix(tmp_path, monkeypatch):
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    with pytest.raises(InputError, match="irtstudy install cmdstan"):
        run_method("centered_cauchy", *two_pl(np.eye(3)), Cauchy(engine="stan"), SEED)


def test_booklets_in_any_order_keep_each_persons_score():
    rng = np.random.default_rng(14)
    y = random_responses(rng, 200, 30)
    y[rng.integers(3, size=(200, 1)) == np.arange(30) // 10] = np.nan
    estimates = run_method("noncentered_cauchy", *two_pl(y), Cauchy(**SHORT), SEED).estimates
    assert abs(estimates["theta_joint"].value - estimates["theta"].value).max() < 0.15


def test_the_step_size_holds_on_large_complete_data():
    y = random_responses(np.random.default_rng(0), 50_000, 60)
    settings = METHODS["centered_cauchy"].settings(chains=1, warmup=150, iterations=10, thin=1)
    diagnostics = run_method("centered_cauchy", *two_pl(y), settings, SEED).diagnostics
    assert diagnostics["step_size"] > 0.03 and diagnostics["leapfrogs"] < 200
