"""The 2PL's item curve."""

import numpy as np


def chance_of_right(theta: np.ndarray, alpha: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """logistic(alpha (theta - beta)), in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * alpha * (theta - beta))
