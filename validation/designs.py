"""Tests of known items, given out in the ways that real tests are."""

import numpy as np
from scipy.special import expit, log_expit

from irtstudy import DataSet

_NODES = np.linspace(-4, 4, 41)


def simulate_test(
    design: str, n_persons: int, n_items: int, slopes: tuple[float, float], seed: int
) -> DataSet:
    """Slopes are log-uniform between two bounds, and difficulties and abilities standard normal."""
    rng = np.random.default_rng(seed)
    alpha = np.exp(rng.uniform(*np.log(slopes), n_items))
    beta, theta = rng.standard_normal(n_items), rng.standard_normal(n_persons)
    answers = (rng.random((n_persons, n_items)) < expit(alpha * (theta[:, None] - beta))) * 1.0
    asked = DESIGNS[design](answers, alpha, beta, rng)
    return DataSet(np.where(asked, answers, np.nan), {"alpha": alpha, "beta": beta, "theta": theta})


def _complete(answers, alpha, beta, rng):
    return np.ones(answers.shape, bool)


def _scattered(answers, alpha, beta, rng):
    return rng.random(answers.shape) > 0.3


def _booklets(answers, alpha, beta, rng):
    """Five clusters of items; each person gets two neighbours at random."""
    return (np.arange(len(alpha)) - rng.integers(5, size=(len(answers), 1))) % 5 < 2


def _two_stage(answers, alpha, beta, rng):
    """A third of the items for all, then the easier or the harder half of the rest."""
    is_first = np.arange(len(alpha)) % 3 == 0
    score = answers[:, is_first].sum(axis=1, keepdims=True)
    return is_first | ((score > np.median(score)) == (beta > np.median(beta[~is_first])))


def _one_by_one(answers, alpha, beta, rng, merit):
    """A quarter of the items (from 3 to 40), each one of the best three at the current score."""
    persons = np.arange(len(answers))
    asked = np.zeros(answers.shape, bool)
    log_posterior = np.tile(-(_NODES**2) / 2, (len(answers), 1))
    for _ in range(np.clip(len(alpha) // 4, 3, 40)):
        weight = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
        score = weight @ _NODES / weight.sum(axis=1)
        rank = np.where(asked, np.inf, -merit(score[:, None] - beta))
        best = np.argpartition(rank, 2)[:, :3]
        item = best[persons, rng.integers(3, size=len(persons))]
        asked[persons, item] = True
        sign = 2 * answers[persons, item] - 1
        log_posterior += log_expit((sign * alpha[item])[:, None] * (_NODES - beta[item, None]))
    return asked


def _adaptive(answers, alpha, beta, rng):
    """The items nearest in difficulty."""
    return _one_by_one(answers, alpha, beta, rng, lambda gap: -np.abs(gap))


def _most_informative(answers, alpha, beta, rng):
    return _one_by_one(answers, alpha, beta, rng, lambda gap: alpha / np.cosh(alpha * gap / 2))


DESIGNS = {
    "complete": _complete,
    "scattered blanks": _scattered,
    "booklets": _booklets,
    "two-stage": _two_stage,
    "adaptive": _adaptive,
    "adaptive, by information": _most_informative,
}
