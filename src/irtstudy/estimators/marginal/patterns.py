"""The distinct patterns of answers, which are all that a marginal likelihood depends on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from irtstudy.estimators.marginal.quadrature import Answers, Quadrature, indicators
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import STANDARD, Normal

_NEGLIGIBLE_LOG_WEIGHT = -25
_PATTERNS_AT_ONCE = 512


@dataclass(frozen=True)
class Batch:
    """Patterns of one group, in the order of their booklet."""

    answers: Answers
    count: np.ndarray
    booklet_starts: np.ndarray
    n_items: int
    group: int
    # Terms x patterns.
    covariates: np.ndarray

    @cached_property
    def one_hot(self) -> np.ndarray:
        """Categories x items x patterns."""
        chosen, booklets, booklet = self.answers
        higher = chosen.reshape(-1, self.n_items, len(self.count))
        lowest = (1 if booklets is None else booklets[:, booklet]) - higher.sum(axis=0)
        return np.concatenate([lowest[None], higher], dtype=np.float32)

    def counts(self, weights: np.ndarray) -> np.ndarray:
        """Categories x items x nodes: the sum of nodes x patterns `weights` over each answer."""
        chosen, booklets, _ = self.answers
        higher = (chosen @ weights.T).reshape(-1, self.n_items, len(weights))
        if booklets is None:
            answered = weights.sum(axis=1)
        else:
            answered = booklets @ np.add.reduceat(weights, self.booklet_starts, axis=1).T
        return np.concatenate([(answered - higher.sum(axis=0))[None], higher])


class Posterior(NamedTuple):
    batch: Batch
    prior: Normal
    # Nodes x patterns: the expected number of persons.
    weights: np.ndarray
    log_likelihood: float


class Patterns:
    """Of everybody or of some `rows`. Persons count as alike only within a population's group."""

    def __init__(
        self, responses: np.ndarray, model: IrtModel, rows: np.ndarray | slice = slice(None)
    ) -> None:
        responses, self._population = responses[rows], model.population
        self.answered, chosen = ~np.isnan(responses), indicators(responses, model, bool).T
        higher = chosen.sum(axis=0).reshape(-1, model.n_items)
        # Categories x items: how many chose each.
        self.margins = np.vstack([self.answered.sum(axis=0) - higher.sum(axis=0), higher]) * 1.0
        keys = np.ascontiguousarray(np.packbits(np.hstack([self.answered, chosen]), axis=1))
        group, covariates = np.zeros(len(keys), int), np.empty((len(keys), 0))
        if model.population:
            group, covariates = model.population.group[rows], model.population.covariates[rows]
            facts = group.astype(">u2")[:, None], keys, np.ascontiguousarray(covariates)
            keys = np.hstack([part.view(np.uint8) for part in facts])
        _, first, count = np.unique(
            keys.view(f"V{keys.shape[1]}"), return_index=True, return_counts=True
        )
        self.batches, booklets = [], []
        for part in _slices(group[first]):
            given = self.answered[persons := first[part]]
            is_new = np.append(True, (given[1:] != given[:-1]).any(axis=1))
            booklets.append(given[is_new].T.astype(float, order="C"))
            answers = Answers(
                chosen[persons].T.astype(float, order="C"),
                None if given.all() else booklets[-1],
                is_new.cumsum() - 1,
            )
            layout = count[part].astype(float), np.flatnonzero(is_new), model.n_items
            self.batches.append(Batch(answers, *layout, group[persons[0]], covariates[persons].T))
        self.booklets = np.hstack(booklets)

    def posteriors(self, rule: Quadrature, values: np.ndarray) -> Iterator[Posterior]:
        """For each batch, under these `values` of the population if there is one."""
        left_out = float(rule.left_out(self.margins.ravel(), len(self.answered))[0])
        for batch in self.batches:
            prior = self._prior(batch, values)
            # Built in place: fresh arrays of this size cost more than the arithmetic.
            [weights], peak = rule.log_densities(batch.answers, prior)
            # Exact zeros keep out subnormal numbers, which are slow, and let a node skip persons.
            matters = weights > _NEGLIGIBLE_LOG_WEIGHT
            np.exp(np.maximum(weights, _NEGLIGIBLE_LOG_WEIGHT, out=weights), out=weights)
            total = weights.sum(axis=0)
            weights *= batch.count / total
            weights *= matters
            log_likelihood = float((np.log(total) + peak[0, 0]) @ batch.count) + left_out
            yield Posterior(batch, prior, weights, log_likelihood)
            left_out = 0

    def _prior(self, batch: Batch, values: np.ndarray) -> Normal:
        if self._population is None:
            return STANDARD
        own = values[self._population.places(batch.group)]
        return Normal(own[0] + (own[2:] @ batch.covariates if len(own) > 2 else 0), np.exp(own[1]))


def _slices(group: np.ndarray) -> Iterator[slice]:
    """Of patterns in the order of their group."""
    for start, end in pairwise([0, *np.flatnonzero(group[1:] != group[:-1]) + 1, len(group)]):
        for at in range(start, end, _PATTERNS_AT_ONCE):
            yield slice(at, min(at + _PATTERNS_AT_ONCE, end))
