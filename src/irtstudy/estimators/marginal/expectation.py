"""The E-step for any item family: the log likelihood, its gradient and both informations.

The gradient and the complete-data information follow from the expected count of each answer at each
node. The missing information (Louis, 1982) sums each person's posterior covariance of their score,
which is a smooth function of theta. With q_1, q_2, ... the orthonormal polynomials of that
posterior, the covariance is the sum of E[q_m score] E[q_m score]', and a few terms give it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from irtstudy.estimators.marginal.patterns import Batch, Posterior
from irtstudy.estimators.marginal.quadrature import Quadrature
from irtstudy.models.irt import IrtModel

# The sum ends at a term below this share of the complete information.
_NEGLIGIBLE_TERM = 2e-4
ALL_TERMS = 16


class Expectation(NamedTuple):
    """By the rows of the model's table."""

    log_likelihood: float
    gradient: np.ndarray
    # (most_terms) -> the complete and the missing information, which cost the most.
    informations: Callable[[int], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class ItemScores:
    """The derivatives of the log probabilities at the rule's nodes, by the working values."""

    model: IrtModel
    working: np.ndarray
    rule: Quadrature

    @cached_property
    def values(self) -> np.ndarray:
        """Names x answers x items x nodes."""
        model, nodes = self.model, self.rule.nodes
        scores = np.zeros((len(self.working), model.n_categories.max(), model.n_items, len(nodes)))
        for family, own, names in model.blocks:
            found = family.scores(self.working[names[:, None], own], nodes[:, None])
            scores[names[:, None], : family.n_categories, own] = found.transpose(0, 3, 1, 2)
        return scores

    def summed(self, counts: np.ndarray) -> np.ndarray:
        """By row, over counts shaped (answers, items, nodes)."""
        return np.einsum("ncit,cit->ni", self.values, counts)[self.model.exists]


def expectation(scores: ItemScores, posteriors: Iterable[Posterior]) -> Expectation:
    model, working, nodes = scores.model, scores.working, scores.rule.nodes
    counts, kept = np.zeros(scores.values.shape[1:]), []
    for posterior in posteriors:
        counts += posterior.batch.counts(posterior.weights)
        kept.append(posterior)

    def informations(most_terms: int) -> tuple[np.ndarray, np.ndarray]:
        complete = np.zeros((model.exists.sum(),) * 2)
        for family, own, names in model.blocks:
            theirs, rows = counts[: family.n_categories, own], model.table_rows[names[:, None], own]
            complete[rows[:, None], rows] = family.curvatures(
                working[names[:, None], own], nodes[:, None], theirs.transpose(0, 2, 1)
            )
        missing, single = np.zeros_like(complete), scores.values.astype(np.float32)
        allowed = _NEGLIGIBLE_TERM * np.abs(complete.diagonal()) / len(kept)
        for batch, _, weights, _ in kept:
            for term in islice(_terms(single, model.exists, batch, weights, nodes), most_terms):
                missing += term
                if (term.diagonal() <= allowed).all():
                    break
        return complete, missing

    log_likelihood = sum(posterior.log_likelihood for posterior in kept)
    return Expectation(log_likelihood, scores.summed(counts), informations)


def _terms(
    scores: np.ndarray, exists: np.ndarray, batch: Batch, posterior: np.ndarray, nodes: np.ndarray
) -> Iterator[np.ndarray]:
    """Of the sum of the batch's covariances. Single precision serves, and halves the time."""
    weights, root = (
        (posterior / batch.count).astype(np.float32),
        np.sqrt(batch.count, dtype=np.float32),
    )
    for weighted in _orthonormal(weights, nodes.astype(np.float32)):
        every_answer = scores.reshape(-1, len(nodes)) @ (weighted * root)
        own = np.einsum("ncip,cip->nip", every_answer.reshape(*scores.shape[:3], -1), batch.one_hot)
        coefficients = own.reshape(-1, len(root)) if exists.all() else own[exists]
        yield coefficients @ coefficients.T


def _orthonormal(weights: np.ndarray, nodes: np.ndarray) -> Iterator[np.ndarray]:
    """Each column's polynomials of degree 1, 2, ... times its weights, as Stieltjes found them."""
    before, now, weighted, norm = np.float32(0), np.float32(1), weights, np.float32(0)
    while True:
        following = (nodes[:, None] - nodes @ (weighted * now)) * now - norm * before
        weighted = weights * following
        norm = np.sqrt(np.einsum("tp,tp->p", weighted, following)).clip(1e-4)
        before, now, weighted = now, following / norm, weighted / norm
        yield weighted
