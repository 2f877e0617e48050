"""Factoring, inverting and testing matrices that should be positive definite."""

import numpy as np
from scipy.linalg import lapack

# lavaan warns of a covariance matrix whose smallest eigenvalue is below this, of either sign.
_SMALLEST_EIGENVALUE = np.finfo(float).eps ** 0.75


def cholesky(matrix: np.ndarray) -> np.ndarray | None:
    """The lower Cholesky factor, or None if the matrix is not positive definite."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    return None if failed or not np.isfinite(factor[-1, -1]) else factor


def inverse(matrix: np.ndarray) -> np.ndarray | None:
    """The inverse of a positive definite matrix, or None if it is singular to rounding error."""
    factor = cholesky(matrix)
    if factor is None or (factor.diagonal() ** 2 < 1e-12 * matrix.diagonal()).any():
        return None
    lower = lapack.dpotri(factor, lower=True)[0]
    return lower + np.tril(lower, -1).T


def is_positive_definite(covariance: np.ndarray) -> bool:
    """lavaan's test, with room for rounding so that a singular matrix always fails it."""
    floor = _SMALLEST_EIGENVALUE + 1e-14 * covariance.diagonal()
    return cholesky(covariance - np.diag(floor)) is not None
