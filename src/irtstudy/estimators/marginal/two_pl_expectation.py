"""The E-step of the 2PL in closed form, which is exact and several times faster than the general.

At node t, a person's score for item i is r_i (t, 1), with r_i = right_i - answered_i P_i(t). The
gradient sums its posterior mean over persons, and the missing information its covariance.
"""

from collections.abc import Iterable

import numpy as np

from irtstudy.estimators.marginal.expectation import Expectation, ItemScores
from irtstudy.estimators.marginal.patterns import Posterior


def two_pl_expectation(scores: ItemScores, posteriors: Iterable[Posterior]) -> Expectation:
    rule, nodes, k = scores.rule, scores.rule.nodes, scores.model.n_items
    powers = np.array([nodes**2, nodes, np.ones(len(nodes))])
    p = np.exp(rule.log_probabilities[1, 0].T, order="C")
    p_by_power = (powers[:, None] * p).reshape(3 * k, -1)
    log_likelihood, gradient = 0.0, np.zeros(2 * k)
    expected_answers = np.zeros_like(p)
    # Sums over persons of E[t^2 r r'], E[t r r'] and E[r r'], and of the mean score's square.
    moments, squared_mean = np.zeros((3, k, k)), np.zeros((2 * k, 2 * k))
    without_gaps, with_gaps = np.zeros(len(nodes)), []
    for batch, _, posterior, part in posteriors:
        right, booklets, booklet = batch.answers
        log_likelihood += part
        fitted = (p_by_power @ posterior).reshape(3, k, -1)
        if booklets is None:
            without_gaps += posterior.sum(axis=1)
        else:
            by_booklet = np.add.reduceat(posterior, batch.booklet_starts, axis=1).T
            expected_answers += booklets @ by_booklet
            fitted *= booklets[:, booklet]
            with_gaps.append((booklets.T, by_booklet))
        half_observed = (powers @ posterior / 2)[:, None] * right
        fitted -= half_observed
        cross = (fitted.reshape(3 * k, -1) @ right.T).reshape(3, k, k)
        moments -= cross + cross.transpose(0, 2, 1)
        half_observed -= fitted
        mean = half_observed[1:].reshape(2 * k, -1)
        gradient += mean.sum(axis=1)
        mean /= np.sqrt(batch.count)
        squared_mean += mean @ mean.T

    moments += ((p_by_power * without_gaps) @ p.T).reshape(3, k, k)
    if with_gaps:
        asked, by_booklet = map(np.vstack, zip(*with_gaps, strict=True))
        for node in np.flatnonzero(by_booklet.any(axis=0)):
            present = np.flatnonzero(by_booklet[:, node])
            rows = asked[present] * np.sqrt(by_booklet[present, node, None]) * p[:, node]
            moments += powers[:, node, None, None] * (rows.T @ rows)
    weights = powers @ ((expected_answers + without_gaps) * p * (1 - p)).T
    complete = _two_by_two(weights[:, :, None] * np.eye(k))
    missing = _two_by_two(moments) - squared_mean
    return Expectation(log_likelihood, gradient, lambda most_terms: (complete, missing))


def _two_by_two(parts: np.ndarray) -> np.ndarray:
    """Slopes and intercepts by slopes and intercepts, from the parts in t^2, t and 1."""
    k = parts.shape[1]
    result = np.empty((2 * k, 2 * k))
    result[:k, :k], result[k:, k:] = parts[0], parts[2]
    result[:k, k:] = result[k:, :k] = parts[1]
    return result
