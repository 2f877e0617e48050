"""A Metropolis step on the scale's zero and unit, for the draws of a hierarchical model.

Moving every theta and beta together, or stretching them against the slopes, leaves the likelihood
as it is. The sampler crawls in these two directions, the more so the longer the test. Given all
else, the thetas' mean and spread are all but those of a standard normal sample, so they can be
drawn afresh. The step keeps the posterior, and is applied to each draw on its own.

With a population it works on the sampler's scale, where the largest group's thetas, less their
regression, are that sample. The other groups' means and SDs move with their thetas.
"""

import numpy as np

from irtstudy.estimators.bayes.pools import pools_of
from irtstudy.estimators.bayes.scale import move_draws, standardise
from irtstudy.estimators.settings import Cauchy, InverseGamma
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import Move, Population

_STEPS = 5


def may_rescale(model: IrtModel) -> bool:
    """Fixed items leave the scale no freedom, and one person has no spread."""
    population = model.population
    return population is None or (not population.is_anchored and population.sizes.max() > 1)


def rescale(
    draws: dict[str, np.ndarray],
    model: IrtModel,
    prior: Cauchy | InverseGamma,
    rng: np.random.Generator,
) -> None:
    """Move the draws in place."""
    if (population := model.population) is None:
        move_draws(draws, model, _step(draws, draws["theta_joint"], model, prior, rng))
        return
    values = population.values_of(draws).astype(float)
    mean, log_sd = np.moveaxis(values[..., ~population.is_free], 2, 0)
    back = Move(-mean / np.exp(log_sd), np.exp(-log_sd))
    move_draws(draws, model, back)
    values = population.moved(values, back)
    is_held = ~population.is_free[population.group]
    explained = population.parts(values)[2] @ population.covariates[is_held].T
    move = _step(draws, draws["theta_joint"][..., is_held] - explained, model, prior, rng, values)
    move_draws(draws, model, move)
    standardise(draws, model, population.moved(values, move)[..., population.is_free])


def _step(
    draws: dict[str, np.ndarray],
    theta: np.ndarray,
    model: IrtModel,
    prior: Cauchy | InverseGamma,
    rng: np.random.Generator,
    values: np.ndarray | None = None,
) -> Move:
    """`theta` has a standard normal prior, and `values` are the population's."""
    n, spacing = theta.shape[2], next((p for p in pools_of(model) if p.name == "spacing"), None)
    mean = theta.mean(axis=2, keepdims=True, dtype=float)
    length = np.sqrt(np.vecdot(theta, theta)[..., None] - n * mean**2)

    def log_weight(shift: np.ndarray, stretch: np.ndarray) -> np.ndarray:
        """The hyperpriors, with the Jacobian of mu_beta and tau_beta."""
        mu_alpha = (draws["mu_alpha"] - np.log(stretch)) / prior.mu_alpha_sd
        mu_beta = (shift + stretch * draws["mu_beta"]) / prior.mu_beta_sd
        tau_beta = stretch * draws["tau_beta"] / prior.scale
        result = 2 * np.log(stretch) - (mu_alpha**2 + mu_beta**2) / 2
        if spacing and spacing.is_log:
            result -= ((draws["mu_spacing"] + np.log(stretch)) / spacing.prior[1]) ** 2 / 2
        elif spacing:
            mu, tau = (
                draws["mu_spacing"] / spacing.prior[1],
                draws["tau_spacing"] / spacing.prior[2],
            )
            result += 2 * np.log(stretch) - stretch**2 * (mu**2 + tau**2) / 2
        if model.population and values is not None:
            result += _population_weight(model.population, values, shift, stretch)
        if isinstance(prior, Cauchy):
            return result - np.log1p(tau_beta**2)
        return result - (prior.shape + 1) * np.log(tau_beta) - 1 / tau_beta

    move = np.stack([np.zeros_like(mean), np.ones_like(mean)])
    for _ in range(_STEPS):
        stretch = np.sqrt(rng.chisquare(n - 1, mean.shape)) / length
        shift = rng.normal(0, n**-0.5, mean.shape) - stretch * mean
        is_taken = log_weight(shift, stretch) - log_weight(*move) > -rng.exponential(
            size=mean.shape
        )
        move = np.where(is_taken, [shift, stretch], move)
    return Move(*move[..., 0])


def _population_weight(
    population: Population, values: np.ndarray, shift: np.ndarray, stretch: np.ndarray
) -> np.ndarray:
    """The prior of the free values, with the Jacobian of the means and coefficients."""
    scores = population.moved(values, Move(shift[..., 0], stretch[..., 0])) / population.prior_sds
    squares = (scores[..., population.is_free] ** 2).sum(axis=2, keepdims=True)
    return (population.n_groups - 1 + len(population.units)) * np.log(stretch) - squares / 2
