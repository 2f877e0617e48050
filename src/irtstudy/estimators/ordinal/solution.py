"""A fitted factor model, and the reasons why one is not admissible."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from irtstudy.estimators.faults import SINGULAR, Cause, Fault, fault_at
from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.models.factor import FactorModel
from irtstudy.numerics.positive_definite import is_positive_definite

# A residual variance, or an eigenvalue of the factor correlations, below this is at its bound.
BOUNDARY = 1e-3


@dataclass(frozen=True)
class Solution:
    """Estimates in the delta parameterization: every underlying response has variance 1."""

    structure: np.ndarray
    thresholds: np.ndarray
    # Of the structure, then the thresholds. None if it was not asked for or does not exist.
    covariance: np.ndarray | None
    # None if nothing is wrong.
    fault: Fault | None
    diagnostics: dict[str, float] = field(default_factory=dict)
    trace: dict[str, np.ndarray] = field(default_factory=dict)  # as a `Fit`'s

    @property
    def se(self) -> np.ndarray:
        if self.covariance is None:
            return np.full(len(self.structure) + len(self.thresholds), np.nan)
        return np.sqrt(self.covariance.diagonal())


def trace_of(rows: ArrayLike, work: str, left: str) -> dict[str, np.ndarray]:
    """From a row for each iteration: the work so far, and the measure of what is left."""
    return dict(zip((work, left), np.reshape(rows, (-1, 2)).T, strict=True))


def constant_items(tables: PairTables) -> Fault | None:
    return fault_at(Cause.CONSTANT_ITEM, tables.n_categories < 2)


def perfect_pairs(tables: PairTables, is_perfect: np.ndarray) -> Fault | None:
    return fault_at(Cause.PERFECT_PAIR, tables.as_matrix(is_perfect).any(axis=0))


def unidentified(model: FactorModel, pairs: np.ndarray) -> Fault | None:
    if not (loose := model.undetermined(pairs)).any():
        return None
    loadings = model.matrices(loose)[0]
    places = (tuple(np.flatnonzero(loadings.any(axis)).tolist()) for axis in (1, 0))
    return Fault(Cause.NOT_IDENTIFIED, *places)


def improper(model: FactorModel, structure: np.ndarray, margin: float = BOUNDARY) -> Fault | None:
    """Find residual variances, or an eigenvalue of the factor correlations, below `margin`."""
    heywood = 1 - model.implied(structure).diagonal() < margin
    if heywood.any():
        return fault_at(Cause.NO_RESIDUAL_VARIANCE, heywood)
    values, vectors = np.linalg.eigh(model.matrices(structure)[1])
    if values[0] < margin:
        weight = np.abs(vectors[:, 0])
        involved = weight > np.sort(weight)[-2] / 2
        return fault_at(Cause.COLLAPSED_FACTORS, heywood, involved)
    return None


def singular(covariance: np.ndarray | None) -> Fault | None:
    """lavaan's rule, which every fit with fewer persons than parameters breaks."""
    return None if covariance is None or is_positive_definite(covariance) else SINGULAR
