"""The priors that marginal maximum likelihood puts on what the data may leave open."""

import numpy as np

from irtstudy.estimators.marginal.surface import Prior
from irtstudy.estimators.settings import Marginal
from irtstudy.models.irt import IrtModel

# A smaller group's likelihood often peaks at an SD of 0.
SMALL_GROUP = 50
# For fits that must end whatever the answers. They move a chi-square by about 0.001.
_VAGUE_SLOPE, _VAGUE_INTERCEPT = (1, 5), (0, 10)


def item_prior(model: IrtModel, settings: Marginal, is_vague: bool = False) -> Prior:
    """By the model's rows: its families' priors, and if vague some on slopes and intercepts too."""
    mean, sd = np.zeros(model.exists.shape), np.full(model.exists.shape, np.inf)
    if is_vague:
        mean[0], sd[0] = _VAGUE_SLOPE
        mean[model.is_intercept], sd[model.is_intercept] = _VAGUE_INTERCEPT
    for family, items, _ in model.blocks:
        for name, *prior in family.priors((settings.guessing_mean, settings.guessing_sd)):
            row = model.names.index(name)
            mean[row, items], sd[row, items] = prior
    return Prior(mean[model.exists], sd[model.exists] ** -2)


def population_prior(model: IrtModel, is_for_all: bool = False) -> Prior:
    """By the population's values: the Bayesian methods' prior, for small groups or for all."""
    if (population := model.population) is None:
        return Prior(np.zeros(0), np.zeros(0))
    precision = population.prior_sds**-2
    is_small = np.tile(population.sizes < SMALL_GROUP, 2)
    # A term that marks one person in m has a kurtosis of about m, and is a small group's mean.
    kurtosis = (population.covariates**4).mean(axis=0)
    is_rare = len(population.group) < SMALL_GROUP * kurtosis
    precision[population.kinds == 2] = kurtosis * precision[0]
    return Prior(0 * precision, precision * (np.append(is_small, is_rare) | is_for_all))
