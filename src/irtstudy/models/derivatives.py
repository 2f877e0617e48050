"""Derivatives by an imaginary step, which are exact to rounding."""

from collections.abc import Callable

import numpy as np

COMPLEX_STEP = 1e-30


def jacobian(function: Callable[[np.ndarray], np.ndarray], at: np.ndarray) -> np.ndarray:
    """Arguments x results, of a function that works along the last axis."""
    return function(at + np.eye(len(at)) * (COMPLEX_STEP * 1j)).imag / COMPLEX_STEP
