"""The E-step for a population's values, and for what they share with the items.

With z = (theta - expected) / sd, a person's score is z / sd for the mean, z^2 - 1 for the log SD,
and z / sd times a covariate for its coefficient. The complete information has no part across
persons and items, but the missing one has: the posterior covariance of their scores.
"""

import numpy as np

from irtstudy.estimators.marginal.expectation import Expectation, ItemScores
from irtstudy.estimators.marginal.patterns import Posterior
from irtstudy.models.population import Population


def with_population(
    items: Expectation | None,
    item_scores: ItemScores,
    population: Population,
    posteriors: list[Posterior],
) -> Expectation:
    """By the items' rows, if any, and then by all of the population's values."""
    n_rows, nodes = len(items.gradient) if items else 0, item_scores.rule.nodes
    gradient = np.append(items.gradient if items else [], np.zeros(len(population.kinds)))
    powers, means = np.array([nodes, nodes**2]), []
    # Which of a person's two scores each value of their group takes.
    kinds = population.kinds[population.places(0)] % 2
    for batch, (mean, sd), weights, _ in posteriors:
        first, second = powers @ weights / batch.count
        means.append(np.array([first - mean, second - mean * (2 * first - mean) - sd**2]) / sd**2)
        scores = (_design(batch.covariates) * means[-1][kinds]) @ batch.count
        gradient[n_rows + population.places(batch.group)] += scores

    def informations(most_terms: int) -> tuple[np.ndarray, np.ndarray]:
        complete, missing = np.zeros((2, len(gradient), len(gradient)))
        if items:
            complete[:n_rows, :n_rows], missing[:n_rows, :n_rows] = items.informations(most_terms)
        for (batch, (mean, sd), weights, _), own in zip(posteriors, means, strict=True):
            z, design = (nodes[:, None] - mean) / sd, _design(batch.covariates)
            centred = np.array([z / sd, z**2 - 1]) - own[:, None]
            weighted, places = centred * weights, n_rows + population.places(batch.group)
            curvature = 2 * np.array([[0 * own[0] + 0.5 / sd**2, own[0]], [own[0], own[1] + 1]])
            covariance = np.einsum("atp,btp->abp", centred, weighted)
            for matrix, by_pattern in ((complete, curvature * batch.count), (missing, covariance)):
                both = np.einsum("ap,abp,bp->ab", design, by_pattern[kinds[:, None], kinds], design)
                matrix[places[:, None], places] += both
            for place, kind, factor in zip(places, kinds, design, strict=True) if items else ():
                missing[:n_rows, place] += item_scores.summed(batch.counts(weighted[kind] * factor))
        missing[n_rows:, :n_rows] = missing[:n_rows, n_rows:].T
        return complete, missing

    return Expectation(sum(part.log_likelihood for part in posteriors), gradient, informations)


def _design(covariates: np.ndarray) -> np.ndarray:
    return np.vstack([np.ones((2, covariates.shape[1])), covariates])
