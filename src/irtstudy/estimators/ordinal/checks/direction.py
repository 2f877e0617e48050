"""Which way each factor points, and which loadings are clearly against it."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from irtstudy.estimators.ordinal.checks.rough_errors import errors_at_zero, precisions
from irtstudy.estimators.ordinal.least_squares import minimise_by_lbfgs
from irtstudy.estimators.ordinal.solution import Solution
from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.models.factor import FactorModel

# A loading has a vote if it is this large, and this many standard errors from 0.
_VOTING_SIZE, _VOTING_ERRORS = 0.2, 2.5
# The chance that any item is called reversed, if every one's loading were 0.
_FALSE_ALARMS = 0.025


def oriented(solution: Solution, tables: PairTables, model: FactorModel) -> Solution:
    """Point each factor the way of more than half of its items, or else of the first with a vote.

    The votes come from a rough fit that is the same for every estimator, so close calls are too.
    """
    if (_keyed(solution.structure, model) > 0).all():
        return solution
    weights = precisions(tables) / tables.n_persons
    rough = minimise_by_lbfgs(model, tables.rough_correlations, weights)[0]
    loadings = _keyed(rough, model).clip(-1, 1)
    needed = np.maximum(_VOTING_SIZE, _VOTING_ERRORS * errors_at_zero(rough, tables, model))
    agreement = np.bincount(model.factors, loadings * _keyed(solution.structure, model))
    directions = [
        _direction(loadings[model.factors == f], needed[model.factors == f])
        for f in range(model.n_factors)
    ]
    turn = model.turning(agreement * directions < 0)
    covariance, signs = solution.covariance, np.append(turn, np.ones(len(solution.thresholds)))
    if covariance is not None and (turn < 0).any():
        covariance = covariance * signs * signs[:, None]
    return replace(solution, structure=solution.structure * turn, covariance=covariance)


def clearly_against(structure: np.ndarray, tables: PairTables, model: FactorModel) -> np.ndarray:
    """Which loadings go against their sign in the key by more than chance explains."""
    loadings = _keyed(structure, model)
    if (loadings > 0).all():
        return loadings < 0
    needed = -ndtri(_FALSE_ALARMS / model.n_loadings) * errors_at_zero(structure, tables, model)
    # A factor with no loading clearly for it has no direction to go against.
    has_direction = np.bincount(model.factors, loadings > needed) > 0
    return (loadings < -needed) & has_direction[model.factors]


def _keyed(structure: np.ndarray, model: FactorModel) -> np.ndarray:
    return structure[: model.n_loadings] * model.pattern[model.items, model.factors]


def _direction(loadings: np.ndarray, needed: np.ndarray) -> float:
    # In a weak factor, all but the smallest loadings vote.
    has_vote = np.abs(loadings) >= np.minimum(needed, np.abs(loadings).max() / 3)
    votes = np.sign(loadings[has_vote])
    return -votes[0] if 2 * np.sum(votes != votes[0]) > len(loadings) else votes[0]
