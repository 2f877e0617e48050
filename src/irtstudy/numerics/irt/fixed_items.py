"""Items that keep a given slope, or a given slope and location, under any prior on the rest."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from irtstudy.numerics.irt.density import Hierarchy, Posterior
from irtstudy.numerics.jit import device


class FixedItems(NamedTuple):
    items: np.ndarray
    alpha: np.ndarray
    beta: np.ndarray  # of use only where the position has none


def fixed_items(alpha: np.ndarray, beta: np.ndarray) -> FixedItems:
    """From every item's values, with NaN for a free one."""
    items = np.flatnonzero(~np.isnan(alpha))
    return FixedItems(items, alpha[items].astype(np.float32), beta[items].astype(np.float32))


@cache
def holding(hierarchy: Hierarchy) -> Hierarchy:
    """It overwrites what the hierarchy gives such items, and hides their derivatives from it."""
    set_free_items, add_free_prior = hierarchy.set_items, hierarchy.add_prior

    @device
    def set_items(model: Posterior, position: np.ndarray) -> Any:
        state = set_free_items(model, position)
        for at, item in enumerate(model.fixed.items):
            model.items.alpha[item] = model.fixed.alpha[at]
            if not model.free[model.second + item]:
                model.items.beta[item] = model.fixed.beta[at]
        return state

    @device
    def add_prior(
        model: Posterior, position: np.ndarray, gradient: np.ndarray, state: Any, result: float
    ) -> float:
        items = model.items
        for item in model.fixed.items:
            items.residual[item] *= model.free[model.second + item]
            # This makes the derivative by alpha 0, with beta held.
            items.residual_theta[item] = items.beta[item] * items.residual[item]
        return add_free_prior(model, position, gradient, state, result)

    return Hierarchy(f"holding_{hierarchy.name}", set_items, add_prior, hierarchy.constrain)
