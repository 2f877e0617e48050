"""A fitted factor model, and the reasons why one is not admissible."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from irtstudy.estimators.ordinal.model import FactorModel
from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.estimators.result import Status
from irtstudy.numerics.positive_definite import is_positive_definite

# A residual variance, or an eigenvalue of the factor correlations, below this is at its bound.
BOUNDARY = 1e-3


@dataclass(frozen=True)
class Verdict:
    status: Status = Status.OK
    reason: str = ""
    items: tuple[int, ...] = ()
    factors: tuple[int, ...] = ()


@dataclass(frozen=True)
class Solution:
    """Estimates in the delta parameterization: every underlying response has variance 1."""

    structure: np.ndarray
    thresholds: np.ndarray
    # Of the structure, then the thresholds. None if it was not asked for or does not exist.
    covariance: np.ndarray | None
    # None if nothing is wrong.
    fault: Verdict | None
    diagnostics: dict[str, float] = field(default_factory=dict)
    # A row for each iteration: pairs evaluated so far, and the estimator's measure of what is left.
    trace: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))

    @property
    def se(self) -> np.ndarray:
        if self.covariance is None:
            return np.full(len(self.structure) + len(self.thresholds), np.nan)
        return np.sqrt(self.covariance.diagonal())


NOT_CONVERGED = Verdict(Status.NOT_CONVERGED, "no convergence")
SINGULAR = Verdict(Status.INADMISSIBLE, "covariance of the estimates not positive definite")


def inadmissible(reason: str, items: ArrayLike, factors: ArrayLike = ()) -> Verdict:
    """A verdict on the items and factors where these masks are true."""
    places = (tuple(np.flatnonzero(mask).tolist()) for mask in (items, factors))
    return Verdict(Status.INADMISSIBLE, reason, *places)


def constant_items(tables: PairTables) -> Verdict | None:
    constant = tables.n_categories < 2
    return inadmissible("constant item", constant) if constant.any() else None


def perfect_pairs(tables: PairTables, is_perfect: np.ndarray) -> Verdict | None:
    items = tables.as_matrix(is_perfect).any(axis=0)
    return inadmissible("correlation beyond 0.99", items) if items.any() else None


def unidentified(model: FactorModel, pairs: np.ndarray) -> Verdict | None:
    if not (loose := model.undetermined(pairs)).any():
        return None
    loadings = model.matrices(loose)[0]
    return inadmissible("not identified", loadings.any(axis=1), loadings.any(axis=0))


def improper(model: FactorModel, structure: np.ndarray, margin: float = BOUNDARY) -> Verdict | None:
    """Find residual variances, or an eigenvalue of the factor correlations, below `margin`."""
    heywood = 1 - model.implied(structure).diagonal() < margin
    if heywood.any():
        return inadmissible("residual variance not positive", heywood)
    values, vectors = np.linalg.eigh(model.matrices(structure)[1])
    if values[0] < margin:
        weight = np.abs(vectors[:, 0])
        involved = weight > np.sort(weight)[-2] / 2
        return inadmissible("factor correlations not positive definite", heywood, involved)
    return None


def singular(covariance: np.ndarray | None) -> Verdict | None:
    """lavaan's rule, which every fit with fewer persons than parameters breaks."""
    return None if covariance is None or is_positive_definite(covariance) else SINGULAR
