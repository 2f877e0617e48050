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
    values, sds = (
        model.reported(model.from_working(working)),
        _delta_sds(model, working, covariance),
    )
    estimates = {name: Estimate.normal(value, sds[name]) for name, value in values.items()}
    # A bounded parameter's interval is its working one's, which stays within the bounds.
    if bounded := [
        name for family, *_ in model.blocks for name in family.names[1 + len(family.intercepts) :]
    ]:
        spread = model.from_rows(np.sqrt(model.table.expand_covariance(covariance).diagonal()))
        ends = Estimate.normal(working, spread)
        lower, upper = (model.by_name(model.from_working(x)) for x in (ends.lower, ends.upper))
        estimates |= {n: Estimate(values[n], sds[n], lower[n], upper[n]) for n in bounded}
    # With fewer persons than parameters a sandwich is singular, and needs the nudge.
    root = cholesky(covariance + np.diag(1e-9 * covariance.diagonal()))
    if root is None:
        return estimates, {}
    drawn = np.random.default_rng(seed).standard_normal((N_DRAWS, len(free))) @ root.T
    drawn += free
    draws = model.from_working(model.from_rows(model.table.expand(drawn)))
    return estimates, model.reported(draws[:, None])


def _delta_sds(
    model: IrtModel, working: np.ndarray, covariance: np.ndarray
) -> dict[str, np.ndarray]:
    """An imaginary step gives a derivative that is exact to rounding."""
    steps = np.eye(len(working))[:, :, None] * (_COMPLEX_STEP * 1j)
    rows = model.table_rows
    own = model.table.expand_covariance(covariance)[rows[:, None], rows]
    with np.errstate(invalid="ignore", over="ignore"):
        moved = model.reported(model.from_working(working[:, None] + steps))
        values = np.array(list(moved.values()))
        jacobian = np.where(np.isnan(values), np.nan, values.imag / _COMPLEX_STEP)
        sds = np.sqrt(np.einsum("nai,abi,nbi->ni", jacobian, own, jacobian))
    return dict(zip(moved, sds, strict=True))
