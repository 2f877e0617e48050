"""ULSMV and WLSMV: least squares on polychoric correlations, with robust errors and test.

Thresholds are free, so they equal the margins' and drop out of the loss and of the test.
"""

import numpy as np
from scipy import optimize, sparse
from scipy.special import chdtrc

from irtstudy.estimators.faults import NOT_CONVERGED, SINGULAR
from irtstudy.estimators.ordinal import correlations
from irtstudy.estimators.ordinal.solution import (
    BOUNDARY,
    Solution,
    improper,
    perfect_pairs,
    trace_of,
)
from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.estimators.result import Runtime
from irtstudy.models.factor import FactorModel
from irtstudy.numerics.ordinal.pair_counts import look_up
from irtstudy.numerics.positive_definite import inverse

# The test's cost is persons x pairs x the smaller of the two; past this it is left out.
LARGEST_TEST = 1e12
_ENTRIES_AT_ONCE = 2**22


def fit_least_squares(
    tables: PairTables,
    model: FactorModel,
    weighted: bool,
    engine: str = "scipy",
    se: bool = True,
    runtime: Runtime = Runtime(),  # noqa: B008 (frozen)
    as_lavaan: bool = True,
) -> Solution:
    """Minimise sum(w (polychoric - implied)^2), where w is 1 or, if `weighted`, 1 / variance.

    `as_lavaan` admits no perfect correlation, and any positive residual variance. Without it the
    bounds are those of the pairwise estimators, and perfect correlations get no weight.
    """
    rho, evaluated = correlations.polychoric_correlations(tables)
    influence = correlations.correlation_influence(tables, rho)
    weights = np.ones(len(rho))
    if weighted:
        variance = tables.n_persons * tables.at_pairs(
            tables.sum_by_pair(tables.counts * influence**2)
        )
        weights = np.divide(1, variance, out=np.zeros(len(rho)), where=variance > 1e-12)
    perfect = np.abs(rho) > correlations.PERFECT
    left_out = perfect & (not as_lavaan)
    weights[left_out] = 0

    if engine == "semopy":
        from irtstudy.estimators.ordinal.semopy_engine import minimise
    else:
        minimise = minimise_by_lbfgs
    structure, losses = minimise(model, tables.as_matrix(rho), tables.as_matrix(weights))
    structure *= model.signs(structure)
    residuals = rho - tables.at_pairs(model.implied(structure))
    jacobian = model.jacobian(structure, tables.pairs)
    pull = (jacobian * weights[:, None]).T.tocsr()
    bread = inverse((pull @ jacobian).toarray())
    converged = bread is not None and np.abs(bread @ (pull @ residuals)).max() < 1e-4
    fault = perfect_pairs(tables, perfect & ~left_out)
    fault = fault or improper(model, structure, 0 if as_lavaan else BOUNDARY)
    fault = fault or (SINGULAR if bread is None else None if converged else NOT_CONVERGED)

    df = len(rho) - int(left_out.sum()) - model.size
    chisq = (tables.n_persons - 1) * float(weights @ residuals**2)
    diagnostics = {"chisq": chisq, "df": df, "pairs_evaluated": evaluated + weighted * len(rho)}
    covariance = None
    if se and bread is not None:
        covariance, traces = _robust(tables, influence, weights, pull, bread, runtime)
        if traces is not None and df > 0:
            scaled = df + (chisq - traces[0]) * np.sqrt(df / traces[1])
            diagnostics |= {"chisq_scaled": float(scaled), "p_value": float(chdtrc(df, scaled))}
    steps = np.column_stack([np.arange(len(losses)) + 1, np.array(losses) - min(losses)])
    trace = trace_of(steps, "evaluations of the loss", "loss above its minimum")
    return Solution(structure, tables.thresholds, covariance, fault, diagnostics, trace)


def minimise_by_lbfgs(
    model: FactorModel, sample: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, list[float]]:
    """The least-squares structure, and the loss at each evaluation."""
    start = model.start(sample)
    # In units of each parameter's own curvature, L-BFGS needs few steps.
    loadings, phi = model.matrices(start)
    curvature = model.pack(weights @ (loadings @ phi) ** 2, loadings.T**2 @ weights @ loadings**2)
    unit = 1 / np.sqrt(curvature + 1e-3 * curvature.mean() + 1e-12)
    losses = []

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        residuals = model.implied(scaled * unit) - sample
        pulls = weights * residuals
        losses.append(float(np.vdot(pulls, residuals)) / 2)
        return losses[-1] / 2, model.gradient(scaled * unit, pulls) * unit

    best, *_ = optimize.fmin_l_bfgs_b(loss, start / unit, factr=1, pgtol=1e-7, maxiter=2000)
    return best * unit, losses


def _robust(
    tables: PairTables,
    influence: np.ndarray,
    weights: np.ndarray,
    pull: sparse.csr_array,
    bread: np.ndarray,
    runtime: Runtime,
) -> tuple[np.ndarray, tuple[float, float] | None]:
    """The covariance of the estimates, and the traces of U Gamma and of its square.

    With Z the pairs x persons influences, Gamma = N Z Z', U = W - W D (D' W D)^-1 D' W and
    `pull` = D' W. U Gamma has the eigenvalues of N Z' U Z, so the smaller of the two is formed.
    """
    n_persons, n_pairs = tables.n_persons, len(tables.pairs)
    tested = n_persons * n_pairs * min(n_persons, n_pairs) <= LARGEST_TEST
    on_thresholds = correlations.threshold_influence(tables)
    threshold_item = tables.item_of_slot[tables.is_threshold]
    meat = np.zeros((len(bread) + len(on_thresholds),) * 2)
    scores = []
    for slots in tables.slots(max(_ENTRIES_AT_ONCE // n_pairs, 64)):
        on_structure = pull @ look_up(influence, slots, tables.pairs)
        own = np.take_along_axis(on_thresholds, slots[threshold_item], axis=1)
        both = np.vstack([on_structure, own])
        meat += both @ both.T
        if tested and n_persons < n_pairs:
            scores.append(on_structure)
        runtime.progress(slots.shape[1] / n_persons)
    meat[: len(bread)] = bread @ meat[: len(bread)]
    meat[:, : len(bread)] = meat[:, : len(bread)] @ bread
    covariance = meat * n_persons / (n_persons - 1)
    if not tested:
        return covariance, None

    # Single precision halves the cost of the one large product, and moves the test by 1e-6.
    item = tables.item_of_slot
    table = (influence * tables.as_matrix(np.sqrt(weights))[item][:, item]).astype(np.float32)
    if n_persons < n_pairs:
        everyone, on_structure = np.hstack(list(tables.slots(n_persons))), np.hstack(scores)
        product = -on_structure.T @ (bread @ on_structure)
        for pairs in np.array_split(
            tables.pairs, 1 + n_persons * n_pairs // (4 * _ENTRIES_AT_ONCE)
        ):
            part = look_up(table, everyone, pairs)
            product += part.T @ part
    else:
        product = np.zeros((n_pairs, n_pairs))
        for slots in tables.slots(4 * _ENTRIES_AT_ONCE // n_pairs):
            part = look_up(table, slots, tables.pairs)
            product += part @ part.T
        half = pull / np.sqrt(np.where(weights > 0, weights, 1))
        product -= half.T @ (bread @ (half @ product))
    square = np.einsum("ij,ji->", product, product)
    return covariance, (n_persons * float(product.trace()), n_persons**2 * float(square))
