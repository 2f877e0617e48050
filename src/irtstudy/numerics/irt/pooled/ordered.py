"""What the ordered families share: an item's betas, from their mean and the spacings between them.

With S_c the derivative by the logit at beta_c, an item's kernel leaves T_c = S_c + S_c+1 + ... in
`TAILS`. Those give the derivatives by the mean and by each spacing.
"""

from typing import Any

import numpy as np

from irtstudy.numerics.irt.density import Items
from irtstudy.numerics.irt.pooled.part import BY_VALUE, VALUE, Part
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import LOG2

# Rows of the scratch memory. Those from FREE on are the item kernel's.
CUTS, TAILS, FREE = range(3)


def over_items(item_kernel: Any) -> Any:
    """`item_kernel(part, place, n_betas, alpha, theta, gradient)` gives the value and sum(r theta).

    It finds alpha beta_c / log 2 in `CUTS`. Both rows count c from 1.
    """

    @device
    def log_likelihood(part: Part, items: Items, theta: np.ndarray, gradient: np.ndarray) -> float:
        cuts, tails, result = part.scratch[CUTS], part.scratch[TAILS], 0.0
        for place, item in enumerate(part.items):
            first, alpha = part.value_ends[place], items.alpha[item]
            n_betas = part.value_ends[place + 1] - first + 1
            spacings, lowest = part.pool[VALUE, first:], 0.0
            for at in range(n_betas - 1):
                lowest -= spacings[at] * (n_betas - 1 - at) / n_betas
            beta = items.beta[item] + lowest
            for at in range(n_betas):
                cuts[at + 1] = alpha * beta / LOG2
                beta += spacings[at]
            value, by_alpha = item_kernel(part, place, n_betas, alpha, theta, gradient)
            result += value
            by_alpha -= lowest * tails[1]
            for at in range(n_betas - 1):
                by_alpha -= spacings[at] * tails[at + 2]
                share = (n_betas - 1 - at) / n_betas
                part.pool[BY_VALUE, first + at] = alpha * (share * tails[1] - tails[at + 2])
            items.residual[item], items.residual_theta[item] = tails[1], by_alpha
        return result

    return log_likelihood
