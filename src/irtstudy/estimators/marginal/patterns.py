"""The distinct patterns of answers, which are all that a marginal likelihood depends on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irtstudy.estimators.marginal.quadrature import Answers, Quadrature, indicators
from irtstudy.models.irt import IrtModel

_NEGLIGIBLE_LOG_WEIGHT = -25
_PATTERNS_AT_ONCE = 512


@dataclass(frozen=True)
class Batch:
    """Patterns in the order of their booklet."""

    answers: Answers
    count: np.ndarray
    booklet_starts: np.ndarray
    n_items: int

    @cached_property
    def one_hot(self) -> np.ndarray:
        """Categories x items x patterns."""
        chosen, booklets, booklet = self.answers
        higher = chosen.reshape(-1, self.n_items, len(self.count))
        lowest = (1 if booklets is None else booklets[:, booklet]) - higher.sum(axis=0)
        return np.concatenate([lowest[None], higher], dtype=np.float32)


class Patterns:
    def __init__(self, responses: np.ndarray, model: IrtModel) -> None:
        self.answered, chosen = ~np.isnan(responses), indicators(responses, model, bool).T
        higher = chosen.sum(axis=0).reshape(-1, model.n_items)
        # Categories x items: how many chose each.
        self.margins = np.vstack([self.answered.sum(axis=0) - higher.sum(axis=0), higher]) * 1.0
        bits = np.ascontiguousarray(np.packbits(np.hstack([self.answered, chosen]), axis=1))
        _, first, count = np.unique(
            bits.view(f"V{bits.shape[1]}"), return_index=True, return_counts=True
        )
        self.batches, booklets = [], []
        for start in range(0, len(first), _PATTERNS_AT_ONCE):
            part = slice(start, start + _PATTERNS_AT_ONCE)
            given = self.answered[first[part]]
            is_new = np.append(True, (given[1:] != given[:-1]).any(axis=1))
            booklets.append(given[is_new].T.astype(float, order="C"))
            answers = Answers(
                chosen[first[part]].T.astype(float, order="C"),
                None if given.all() else booklets[-1],
                is_new.cumsum() - 1,
            )
            self.batches.append(
                Batch(answers, count[part].astype(float), np.flatnonzero(is_new), model.n_items)
            )
        self.booklets = np.hstack(booklets)

    def posteriors(self, rule: Quadrature) -> Iterator[tuple[Batch, np.ndarray, float]]:
        """Each batch, its persons' expected number at nodes x patterns, and its log likelihood."""
        left_out = float(rule.left_out(self.margins.ravel(), len(self.answered))[0])
        for batch in self.batches:
            # Built in place: fresh arrays of this size cost more than the arithmetic.
            [posterior], peak = rule.log_densities(batch.answers)
            # Exact zeros keep out subnormal numbers, which are slow, and let a node skip persons.
            matters = posterior > _NEGLIGIBLE_LOG_WEIGHT
            np.exp(np.maximum(posterior, _NEGLIGIBLE_LOG_WEIGHT, out=posterior), out=posterior)
            total = posterior.sum(axis=0)
            posterior *= batch.count / total
            posterior *= matters
            yield batch, posterior, float((np.log(total) + peak[0, 0]) @ batch.count) + left_out
            left_out = 0
