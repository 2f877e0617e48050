import numpy as np
import pytest
from scipy import stats

from irtstudy.estimators.bayes.rescaling import rescale
from irtstudy.estimators.bayes.scale import move_draws, standardise
from irtstudy.estimators.settings import Cauchy, InverseGamma
from irtstudy.models.catalogue import find_model
from irtstudy.models.irt import two_pl_model
from irtstudy.models.population import Move, Population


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

    rescale(draws, two_pl_model(draws["alpha"].shape[2]), prior, rng)

    for name, law in (laws | {"theta_joint": stats.norm}).items():
        assert stats.kstest(draws[name].ravel(), law.cdf).pvalue > 0.001, name
    logits = [x["alpha"] * (x["theta_joint"] - x["beta"]) for x in (before, draws)]
    np.testing.assert_allclose(*logits, atol=1e-8)
    np.testing.assert_allclose(draws["beta"], draws["mu_beta"] + draws["tau_beta"], atol=1e-8)
    means = [x["theta_joint"].mean(axis=2).ravel() for x in (before, draws)]
    assert np.corrcoef(*means)[0, 1] < 1 / n_persons


@pytest.mark.parametrize("name", ["graded", "gpcm"])
def test_it_keeps_the_prior_of_the_spacings_too(name):
    rng, shape, model = np.random.default_rng(1), (1, 40_000, 1), find_model(name).build([3])
    scale = 1 if name == "graded" else 2
    laws = {
        "mu_alpha": stats.norm(0, 1),
        "mu_beta": stats.norm(0, 2),
        "tau_beta": stats.halfcauchy(),
    }
    laws |= {"mu_spacing": stats.norm(0, scale), "tau_spacing": stats.halfnorm(0, scale)}
    draws = {key: law.rvs(shape, rng) for key, law in laws.items()}
    draws |= {"theta_joint": rng.normal(size=(*shape[:2], 4)), "alpha": np.exp(draws["mu_alpha"])}

    def betas():
        level = draws["mu_spacing"] + draws["tau_spacing"]
        half = (np.exp(level) if name == "graded" else level) / 2
        beta = draws["mu_beta"] + draws["tau_beta"]
        return {"beta": beta, "beta_1": beta - half, "beta_2": beta + half}

    draws |= betas()
    rescale(draws, model, Cauchy(), rng)
    for key, law in laws.items():
        assert stats.kstest(draws[key].ravel(), law.cdf).pvalue > 0.001, key
    for key, expected in betas().items():
        np.testing.assert_allclose(draws[key], expected, atol=1e-7)


@pytest.mark.parametrize("reference", [None, 0])
def test_it_keeps_the_prior_of_a_population(reference):
    rng, shape = np.random.default_rng(2), (1, 40_000, 1)
    population = Population.of(np.array([0, 0, 1, 1, 1, 1, 2]), rng.normal(size=(7, 1)), reference)
    model = two_pl_model(1).within(population)
    laws = {
        "mu_alpha": stats.norm(0, 1),
        "mu_beta": stats.norm(0, 2),
        "tau_beta": stats.halfcauchy(),
    }
    draws = {name: law.rvs(shape, rng) for name, law in laws.items()}
    sds = np.array([2, 2, 0.5, 0.5, 1])
    free = rng.normal(0, sds, (*shape[:2], 5))
    draws["theta_joint"] = rng.normal(*population.normal(population.expand(free)))
    draws |= {"alpha": np.exp(draws["mu_alpha"]), "beta": draws["mu_beta"] + draws["tau_beta"]}
    logits = draws["alpha"] * (draws["theta_joint"] - draws["beta"])
    standardise(draws, model, free)
    before = draws["mu_theta"][0, :, 1].copy()

    rescale(draws, model, Cauchy(), rng)

    assert (abs(draws["mu_theta"][0, :, 1] - before) > 1e-6).mean() > 0.5
    after = draws["alpha"] * (draws["theta_joint"] - draws["beta"])
    np.testing.assert_allclose(after, logits, atol=1e-6)
    mean, sd = population.normal(values := population.values_of(draws))
    scores = list(((draws["theta_joint"] - mean) / sd)[0].T)
    back = Move(-values[..., 1] / np.exp(values[..., 4]), np.exp(-values[..., 4]))
    scores += list((population.moved(values, back)[0][:, population.is_free] / sds).T)
    move_draws(draws, model, back)
    scores += [stats.norm.ppf(law.cdf(draws[name].ravel())) for name, law in laws.items()]
    assert min(stats.kstest(z, stats.norm.cdf).pvalue for z in scores) > 0.001 / len(scores)
