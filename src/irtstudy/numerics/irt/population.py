"""The prior of the thetas."""

import numpy as np

from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import WIDE, full, load, store, total


@device
def standard_normal(position: np.ndarray, gradient: np.ndarray, length: int) -> float:
    """The log prior of the thetas, with which their gradient starts."""
    squares = full(0, WIDE)
    for person in range(0, length, WIDE):
        theta = load(position, person, WIDE)
        squares += theta * theta
        store(gradient, person, 0.0 - theta)
    return -0.5 * total(squares)
