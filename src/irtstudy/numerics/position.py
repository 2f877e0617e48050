"""The sampler's position: theta, two blocks for the items, and the hyperparameters, each padded."""

import numpy as np

from irtstudy.numerics.jit import device
from irtstudy.numerics.likelihood import Responses
from irtstudy.numerics.simd import LANES, WIDE, aligned_zeros, full, load, padded, store, total


def layout(responses: Responses, n_hyperparameters: int) -> tuple[np.ndarray, int, int, int]:
    """1 for each parameter and 0 for padding, then where the blocks after theta start."""
    first = responses.packed.shape[1]
    second = first + padded(responses.n_items)
    hyper = second + padded(responses.n_items)
    free = aligned_zeros(padded(hyper + LANES, WIDE))
    free[: responses.n_persons] = free[hyper : hyper + n_hyperparameters] = 1
    free[first : first + responses.n_items] = free[second : second + responses.n_items] = 1
    return free, first, second, hyper


@device
def standard_normal_density(position: np.ndarray, gradient: np.ndarray, length: int) -> float:
    """The log prior of the thetas, with which their gradient starts."""
    squares = full(0, WIDE)
    for person in range(0, length, WIDE):
        theta = load(position, person, WIDE)
        squares += theta * theta
        store(gradient, person, 0.0 - theta)
    return -0.5 * total(squares)
