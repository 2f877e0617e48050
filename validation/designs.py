"""Tests of known items, given out in the ways that real tests are."""

import numpy as np
from scipy.special import expit, log_expit

from irtstudy import DataSet, simulate
from irtstudy.models.catalogue import find_model

_NODES = np.linspace(-4, 4, 41)


def simulate_test(
    design: str,
    n_persons: int,
    n_items: int,
    slopes: tuple[float, float],
    seed: int,
    model: str = "2pl",
) -> DataSet:
    """Slopes are log-uniform between two bounds, and difficulties and abilities standard normal."""
    rng = np.random.default_rng(seed)
    alpha = np.exp(rng.uniform(*np.log(slopes), n_items))
    beta, theta = rng.standard_normal(n_items), rng.standard_normal(n_persons)
    if model != "2pl":
        data = _other_items(model, n_persons, alpha, beta, rng)
        is_high = data.responses > (np.array(data.given["n_categories"]) - 1) / 2
        asked = DESIGNS[design](is_high * 1.0, data.truth["alpha"], beta, rng)
        return DataSet(np.where(asked, data.responses, np.nan), data.truth)
    answers = (rng.random((n_persons, n_items)) < expit(alpha * (theta[:, None] - beta))) * 1.0
    asked = DESIGNS[design](answers, alpha, beta, rng)
    return DataSet(np.where(asked, answers, np.nan), {"alpha": alpha, "beta": beta, "theta": theta})


def _other_items(model, n_persons, alpha, beta, rng):
    """Three to five categories, with uniform spacings and guessing."""
    spec, k = find_model(model), len(alpha)
    counts = np.resize((2, 3, 2, 5) if spec.is_mixed else (3, 4, 5) if spec.is_ordered else 2, k)
    betas = np.where(
        np.arange(4)[:, None] < counts - 1, rng.uniform(0.3, 1.3, (4, k)).cumsum(0), np.nan
    )
    betas += beta - np.nanmean(betas, axis=0)
    items = {"alpha": np.full(k, alpha[0]) if spec.first.has_one_slope else alpha, "beta": beta}
    items |= {"guessing": rng.uniform(0.1, 0.3, k)} | {
        f"beta_{n}": x for n, x in enumerate(betas, 1)
    }
    names = {"beta", *spec.build(counts).names}
    columns = {n: [None if np.isnan(v) else v for v in x] for n, x in items.items() if n in names}
    return simulate(model=model, n_persons=n_persons, items=columns, seed=int(rng.integers(2**31)))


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
