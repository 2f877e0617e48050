import numpy as np
import pytest
from scipy import stats

from irtstudy.estimators.bayes.rescaling import rescale
from irtstudy.estimators.settings import Cauchy, InverseGamma


@pytest.mark.parametrize("n_persons", [4, 50])  # with 4, the hyperpriors reject many moves
@pytest.mark.parametrize(
    ("prior", "tau"), [(Cauchy(), stats.halfcauchy()), (InverseGamma(), stats.invgamma(3, scale=2))]
)
def test_it_keeps_the_prior_and_every_logit_and_so_the_posterior(n_persons, prior, tau):
    rng, shape = np.random.default_rng(0), (1, 40_000, 1)
    laws = {
        "mu_alpha": stats.norm(0, 1),
        "mu_beta": stats.norm(0, 2),
        "tau_beta": tau,
    }
    draws = {name: law.rvs(shape, rng) for name, law in laws.items()}
    draws["theta_joint"] = rng.normal(size=(*shape[:2], n_persons))
    draws["alpha"] = np.exp(draws["mu_alpha"])
    draws["beta"] = draws["mu_beta"] + draws["tau_beta"]
    before = {name: values.copy() for name, values in draws.items()}

    rescale(draws, prior, rng)

    for name, law in (laws | {"theta_joint": stats.norm}).items():
        assert stats.kstest(draws[name].ravel(), law.cdf).pvalue > 0.001, name
    logits = [x["alpha"] * (x["theta_joint"] - x["beta"]) for x in (before, draws)]
    np.testing.assert_allclose(*logits, atol=1e-8)
    np.testing.assert_allclose(draws["beta"], draws["mu_beta"] + draws["tau_beta"], atol=1e-8)
    means = [x["theta_joint"].mean(axis=2).ravel() for x in (before, draws)]
    assert np.corrcoef(*means)[0, 1] < 1 / n_persons
