"""Stored fits are reused until a method's revision changes. If this fails, raise the revision."""

import numpy as np
import pytest

from irtstudy.estimators.bayes.numba_engine import start_chain
from irtstudy.estimators.methods import METHODS
from irtstudy.estimators.settings import Mcmc
from tests.bayesian_cases import BAYESIAN, model_of, random_responses

# revision, leapfrog steps, then log step size and log density
KNOWN = {
    "noncentered_cauchy": (1, 25, [-3.66, -829.676]),
    "noncentered_exponential": (1, 25, [-3.66, -830.358]),
    "noncentered_invgamma": (1, 25, [-3.66, -833.219]),
    "centered_cauchy": (1, 162, [-3.365, -181.733]),
    "centered_exponential": (1, 139, [-2.808, -203.873]),
    "centered_invgamma": (1, 159, [-3.442, -199.492]),
    "inverse_wishart": (1, 23, [-3.66, -269.895]),
    "nonhierarchical": (1, 15, [-0.679, -167.781]),
}


def first_steps(method):
    """Later iterations differ between CPUs, as Hamiltonian dynamics amplify rounding."""
    rng = np.random.default_rng(15)
    model = model_of(method, random_responses(rng, 30, 8))
    chain = start_chain(model.posterior, Mcmc(), rng, model.target.sampler)
    model.target.sampler.advance(model.posterior, chain, rng, 5)
    state = chain.state[0]
    density = chain.work.log_densities[state["point"]]
    return int(state["leapfrogs"]), [float(np.log(state["step_size"])), float(density)]


@pytest.mark.parametrize("method", BAYESIAN)
def test_results_are_those_of_the_declared_revision(method):
    revision, leapfrogs, values = KNOWN[method]
    assert METHODS[method].revision == revision
    assert first_steps(method) == (leapfrogs, pytest.approx(values, abs=0.02))
