"""A generator takes a random stream and a cell's values, and returns a DataSet."""

import numpy as np

from irtstudy import DataSet


def two_groups(rng: np.random.Generator, n_persons: int, n_items: int, gap: float = 0) -> DataSet:
    """The 2PL, with two groups whose mean abilities lie `gap` within-group SDs apart."""
    group = rng.choice([-0.5, 0.5], n_persons)
    theta = (rng.standard_normal(n_persons) + gap * group) / np.sqrt(1 + gap**2 / 4)
    alpha = rng.lognormal(0, 0.25, n_items)
    beta = rng.standard_normal(n_items)
    probability = 1 / (1 + np.exp(-alpha * (theta[:, None] - beta)))
    responses = rng.random(probability.shape) < probability
    return DataSet(responses, {"alpha": alpha, "beta": beta, "theta": theta})
