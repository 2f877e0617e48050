"""Starting values that the estimators of item response and factor models share."""

import numpy as np

PROBIT_TO_LOGIT = 1.7


def first_order_correlations(
    products: np.ndarray, n_together: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """Polychoric correlations to first order in rho, with 0 on the diagonal.

    `products` sums the product of two items' centred scores over the persons who answered both.
    `slopes` are those of each item's score on its underlying response.
    """
    correlations = (products / np.maximum(n_together, 1) / np.outer(slopes, slopes)).clip(-0.9, 0.9)
    np.fill_diagonal(correlations, 0)
    return correlations


def principal_axis(correlations: np.ndarray, largest: float) -> np.ndarray:
    """One factor's loadings, from correlations with 0 on their diagonal."""
    values, vectors = np.linalg.eigh(correlations)
    size = max(values[-1] * len(values) / max(len(values) - 1, 1), 0.05)
    return (vectors[:, -1] * np.sqrt(size)).clip(-largest, largest)
