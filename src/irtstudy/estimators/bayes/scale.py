"""Putting draws on the scale that is reported, and which of them that scale holds constant."""

import numpy as np

from irtstudy.estimators.bayes.pools import fixed_parameters, pools_of, with_reported_parameters
from irtstudy.estimators.bayes.sampling import POPULATION, SHIFT, Sample
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import MEANS, SDS, Move

Draws = dict[str, np.ndarray]


def as_reported(sample: Sample, model: IrtModel) -> Sample:
    """From an engine's draws to those that users read."""
    draws, sampler = with_reported_parameters(sample, model)
    if model.population:
        # Stan gives nothing for one group that has no free value.
        free = draws.pop(POPULATION, draws["alpha"][..., :0])
        standardise(draws, model, free.astype(float))
    return Sample(draws, sampler)


def standardise(draws: Draws, model: IrtModel, free: np.ndarray) -> None:
    """In place, from the sampler's scale and its draws of the population's free values."""
    population = model.population
    assert population is not None
    move_draws(draws, model, population.standardising(population.expand(free)))
    draws |= population.reported(population.standardised(free))
    for name, values in constants(model).items():
        np.copyto(draws[name], values, where=~np.isnan(values))


def move_draws(draws: Draws, model: IrtModel, move: Move) -> None:
    """In place: the thetas, the items, and the hyperparameters of any prior."""
    shift, stretch = (part[..., None].astype(draws["theta_joint"].dtype) for part in move)
    betas = {"beta", *(model.names[row] for row in np.flatnonzero(model.is_intercept.any(axis=1)))}
    locations = {"theta_joint", *betas, "mu_beta"}
    distances = {"tau_beta", SHIFT}
    if not any(pool.is_log for pool in pools_of(model)):
        distances |= {"mu_spacing", "tau_spacing"}
    elif "mu_spacing" in draws:
        draws["mu_spacing"] += np.log(stretch)
    for name in draws.keys() & (locations | distances):
        draws[name] *= stretch
    for name in draws.keys() & locations:
        draws[name] += shift
    for name in draws.keys() & {"alpha", "level", "sigma_alpha"}:
        draws[name] /= stretch
    if "mu_alpha" in draws:
        draws["mu_alpha"] -= np.log(stretch)
    if "mu_logit" in draws:  # a location times the level of the slopes
        draws["mu_logit"] += shift * draws["level"]


def constants(model: IrtModel) -> dict[str, np.ndarray]:
    """The values of fixed items or of the group that sets the scale, and NaN for all others."""
    if (population := model.population) is None:
        return {}
    if population.is_anchored:
        return fixed_parameters(model)
    is_held = (np.arange(population.n_groups) == population.reference) | (population.n_groups == 1)
    return {MEANS: np.where(is_held, 0, np.nan), SDS: np.where(is_held, 1, np.nan)}


def varying(draws: Draws, model: IrtModel) -> Draws:
    """What diagnostics apply to: no constants, and no parameter that an item lacks."""
    known, found = constants(model), {}
    for name, x in draws.items():
        varies = ~np.isnan(x[0, 0]) & np.isnan(known.get(name, np.nan))
        if varies.any():
            found[name] = x if varies.all() else x[..., varies]
    return found
