"""Intervals and draws from the asymptotic normal distribution of frequentist estimates."""

import numpy as np

from irtstudy.estimators.result import Estimate
from irtstudy.models.irt import IrtModel
from irtstudy.numerics.positive_definite import cholesky

N_DRAWS = 500
_COMPLEX_STEP = 1e-30


def item_estimates(
    model: IrtModel,
    free: np.ndarray,
    covariance: np.ndarray | None,
    seed: np.random.SeedSequence,
) -> tuple[dict[str, Estimate], dict[str, np.ndarray]]:
    """Estimates and draws of the reported parameters, from the free working ones.

    The draws are normal in the working parameters. The SDs are the delta method's.
    """
    if covariance is None:
        covariance = np.full((len(free), len(free)), np.nan)
    working = model.from_rows(model.table.expand(free))
    values, sds = model.from_working(working), _delta_sds(model, working, covariance)
    estimates = {n: Estimate.normal(*x) for n, *x in zip(model.names, values, sds, strict=True)}
    # With fewer persons than parameters a sandwich is singular, and needs the nudge.
    root = cholesky(covariance + np.diag(1e-9 * covariance.diagonal()))
    if root is None:
        return estimates, {}
    drawn = np.random.default_rng(seed).standard_normal((N_DRAWS, len(free))) @ root.T
    drawn += free
    draws = model.from_working(model.from_rows(model.table.expand(drawn)))
    return estimates, model.by_name(draws[:, None])


def _delta_sds(model: IrtModel, working: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """An imaginary step gives a derivative that is exact to rounding."""
    steps = np.eye(len(working))[:, :, None] * (_COMPLEX_STEP * 1j)
    rows = model.exists.cumsum().reshape(model.exists.shape) - 1
    own = model.table.expand_covariance(covariance)[rows[:, None], rows]
    with np.errstate(invalid="ignore", over="ignore"):
        jacobian = model.from_working(working[:, None] + steps).imag / _COMPLEX_STEP
        return np.sqrt(np.einsum("nai,abi,nbi->ni", jacobian, own, jacobian))
