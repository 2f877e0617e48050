"""The E-step for any item family: the log likelihood, its gradient and both informations.

The gradient and the complete-data information follow from the expected count of each answer at each
node. The missing information (Louis, 1982) sums each person's posterior covariance of their score,
which is a smooth function of theta. With q_1, q_2, ... the orthonormal polynomials of that
posterior, the covariance is the sum of E[q_m score] E[q_m score]', and a few terms give it.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from irtstudy.estimators.marginal.patterns import Batch, Patterns
from irtstudy.estimators.marginal.quadrature import Quadrature
from irtstudy.models.irt import IrtModel

# The sum ends with two terms that each add less than this share to every variance.
_NEGLIGIBLE_TERM = 1e-3
_MOST_TERMS = 12


class Expectation(NamedTuple):
    """By the rows of the model's table."""

    log_likelihood: float
    gradient: np.ndarray
    complete_information: np.ndarray
    missing_information: np.ndarray


def expectation(
    patterns: Patterns, model: IrtModel, working: np.ndarray, nodes: np.ndarray
) -> Expectation:
    rule = Quadrature(model, model.from_working(working)[:, None], nodes)
    n_codes, n_items = patterns.margins.shape
    rows = model.exists.cumsum().reshape(model.exists.shape) - 1
    items = np.nonzero(model.exists)[1]
    # Rows x answers x nodes. The last answer is none.
    scores = np.zeros((len(items), n_codes + 1, len(nodes)))
    for family, own, names in model.blocks:
        found = family.scores(working[np.ix_(names, own)], nodes[:, None])
        scores[rows[np.ix_(names, own)], : family.n_categories] = found.transpose(0, 3, 1, 2)

    log_likelihood, counts = 0.0, np.zeros((n_codes, n_items, len(nodes)))
    missing = np.zeros((len(items), len(items)))
    for batch, posterior, part in patterns.posteriors(rule):
        log_likelihood += part
        codes = _codes(batch, n_codes)
        counts += (codes == np.arange(n_codes)[:, None, None]) @ posterior.T
        missing += _score_covariance(scores, codes[items], batch.count, posterior, nodes)

    complete = np.zeros_like(missing)
    for family, own, names in model.blocks:
        theirs = counts[: family.n_categories, own].transpose(0, 2, 1)
        places = rows[np.ix_(names, own)]
        complete[places[:, None], places] = family.curvatures(
            working[np.ix_(names, own)], nodes[:, None], theirs
        )
    gradient = np.einsum("rct,crt->r", scores[:, :-1], counts[:, items])
    return Expectation(log_likelihood, gradient, complete, missing)


def _codes(batch: Batch, n_codes: int) -> np.ndarray:
    """Items x patterns, with `n_codes` for no answer."""
    chosen, booklets, booklet = batch.answers
    codes = np.tensordot(np.arange(1, n_codes), chosen.reshape(n_codes - 1, -1, chosen.shape[1]), 1)
    if booklets is not None:
        codes += n_codes * (1 - booklets[:, booklet])
    return codes.astype(np.intp)


def _score_covariance(
    scores: np.ndarray,
    codes: np.ndarray,
    count: np.ndarray,
    posterior: np.ndarray,
    nodes: np.ndarray,
) -> np.ndarray:
    n_rows, n_answers, n_nodes = scores.shape
    places = (np.arange(n_rows)[:, None] * n_answers + codes) * len(count) + np.arange(len(count))
    total, n_small = np.zeros((n_rows, n_rows)), 0
    for polynomial in islice(_orthonormal(posterior / count, nodes), _MOST_TERMS):
        every_answer = scores.reshape(-1, n_nodes) @ (polynomial * posterior / np.sqrt(count))
        coefficients = every_answer.ravel()[places]
        term = coefficients @ coefficients.T
        total += term
        n_small += bool((term.diagonal() <= _NEGLIGIBLE_TERM * total.diagonal()).all())
        if n_small == 2:
            break
    return total


def _orthonormal(weights: np.ndarray, nodes: np.ndarray) -> Iterator[np.ndarray]:
    """Each column's polynomials of degree 1, 2, ... at the nodes, by Stieltjes's recurrence."""
    before, now, norm = np.zeros_like(weights), np.ones_like(weights), np.zeros(weights.shape[1])
    while True:
        following = (nodes[:, None] - nodes @ (weights * now**2)) * now - norm * before
        norm = np.sqrt(np.einsum("tp,tp->p", weights, following**2))
        before, now = now, following / np.maximum(norm, 1e-8)
        yield now
