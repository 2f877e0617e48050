"""Standard errors from the pair tables alone, for rules that must hold with and without `se`."""

import numpy as np

from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.models.factor import FactorModel


def precisions(tables: PairTables) -> np.ndarray:
    """Items x items: 1 / the sampling variance of a correlation of 0."""
    kept = tables.normal_scores[1]
    return tables.as_matrix(tables.at_pairs(tables.n_together * np.outer(kept, kept)))


def errors_at_zero(structure: np.ndarray, tables: PairTables, model: FactorModel) -> np.ndarray:
    """The standard error that each loading would have if it were 0, with no pass over persons.

    An item's loadings are a weighted regression of its correlations with the other items on theirs
    with its factors. Two of those correlations covary as the other items' scores do.
    """
    loadings, phi = model.matrices(structure)
    with_factors, roots = (loadings @ phi).clip(-1, 1), np.sqrt(precisions(tables))
    weights = np.empty((model.n_loadings, model.n_items))
    for item, root in enumerate(roots):
        own = model.items == item
        design = with_factors[:, model.factors[own]] * root[:, None]
        weights[own] = np.linalg.solve(design.T @ design + 1e-9 * np.eye(own.sum()), design.T)
    kept = np.sqrt(tables.normal_scores[1])
    among = model.implied(structure).clip(-1, 1) * np.outer(kept, kept)
    np.fill_diagonal(among, 1)
    return np.sqrt(np.abs(np.vecdot(weights @ among, weights)))
