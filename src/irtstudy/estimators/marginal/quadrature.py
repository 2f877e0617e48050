"""The posterior of theta on a grid, for every person under each set of item parameters.

    log p(theta | y) = log p(theta) + sum_(i answered) log P_i0(theta)
                       + sum_i (log P_iy(theta) - log P_i0(theta)) + constant

Both sums are matrix products. For a family with weights, the last is theta times a weighted score.
An item whose parameters are not finite counts as unanswered.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from irtstudy.models.irt import IrtModel
from irtstudy.models.population import STANDARD, Normal


class Answers(NamedTuple):
    """Some persons' answers, as zeros and ones."""

    # (Categories above the lowest x items) x persons.
    chosen: np.ndarray
    # Items x booklets, or None if all were answered. A booklet is a set of answered items.
    booklets: np.ndarray | None
    # Each person's.
    booklet: np.ndarray | slice = slice(None)


def indicators(responses: np.ndarray, model: IrtModel, dtype: DTypeLike) -> np.ndarray:
    """`Answers.chosen`, from persons x items."""
    masks = [responses == code for code in range(1, model.n_categories.max())]
    return (np.hstack(masks) if len(masks) > 1 else masks[0]).astype(dtype).T


class Quadrature:
    """`values` is shaped (names, sets, items). The work is done in the precision of `nodes`."""

    def __init__(self, model: IrtModel, values: np.ndarray, nodes: np.ndarray) -> None:
        self.nodes = nodes
        # Categories x sets x nodes x items.
        self.log_probabilities = model.log_probabilities(values[:, :, None], nodes[:, None])
        weights = model.weights(values)
        if weights is None:
            np.nan_to_num(self.log_probabilities, copy=False)
        # Constants would only cost digits, so the middle node's values are left out.
        self._middle = self.log_probabilities[:, :, len(nodes) // 2]
        self._lowest = self.log_probabilities[0] - self._middle[0, :, None]
        self._prior = STANDARD.log_density(nodes)[:, None]
        self._when_complete = self._lowest.sum(axis=2, keepdims=True) + self._prior
        self._has_weights = weights is not None
        if weights is None:
            weights = self.log_probabilities[1:] - self._middle[1:, :, None] - self._lowest
        self._contrasts = np.concatenate(weights, axis=-1).reshape(-1, len(weights) * model.n_items)

    def log_densities(
        self, answers: Answers, prior: Normal = STANDARD
    ) -> tuple[np.ndarray, np.ndarray]:
        """Shaped (sets, nodes, persons), each less its peak, and those peaks."""
        sets, n_nodes, n_items = self._lowest.shape
        sums = self._contrasts @ answers.chosen
        if self._has_weights:
            density = sums[:, None] * self.nodes[:, None]
        else:
            density = sums.reshape(sets, n_nodes, -1)
        if answers.booklets is None:
            density += self._when_complete
        else:
            sums = self._lowest.reshape(-1, n_items) @ answers.booklets
            density += sums.reshape(sets, n_nodes, -1)[:, :, answers.booklet]
            density += self._prior
        if prior is not STANDARD:
            own = Normal(*(np.atleast_1d(x).astype(density.dtype)[..., None, :] for x in prior))
            density += own.log_density(self.nodes[:, None]) - self._prior
        peak = density.max(axis=1, keepdims=True)
        density -= peak
        return density, peak

    def left_out(self, margins: np.ndarray, n_persons: float) -> np.ndarray:
        """What the log densities lack of the log likelihood, shaped (sets, columns).

        `margins` is (categories x items) x columns: how many of `n_persons` chose each.
        """
        middle = np.concatenate(self._middle, axis=1).astype(float)
        if self._has_weights:
            middle[:, self._middle.shape[2] :] -= self.nodes[len(self.nodes) // 2] * self._contrasts
        step = float(self.nodes[-1] - self.nodes[0]) / (len(self.nodes) - 1)
        return middle @ margins + n_persons * np.log(step / np.sqrt(2 * np.pi))
