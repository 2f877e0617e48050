"""Whether a score on the items that two groups share chose between them.

Where two cohorts take different booklets, the odds of the abler one's booklet rise gently with the
score, at the rate that two overlapping bell curves give. Under routing they jump at a cut, and are
flat on either side of it. The likelihoods of these two curves tell which it is.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from irtstudy.calibration.booklets.gaps import loadings_and_sds
from irtstudy.estimators.item_choice import asked_and_deviations, members

FEWEST_LINKS = 3  # shared items
_MOST_PAIRS, _MOST_PERSONS, _MOST_PREDICTORS = 100, 3000, 40
# The distance between the groups' mean scores, in SDs within them, is the slope of cohorts' log
# odds. Routing gives a distance of 2.6, or 1.7 if a fifth go at random, and a steeper slope.
_CLOSE, _STEEP = 0.75, 4.5
_SLIPS = np.array([[0.002], [0.02], [0.06], [0.12]])  # shares of persons who go against the cut
# Margins of log likelihood. In a large sample, neither curve's slight misfit may decide.
_FOR_COHORTS, _FOR_ROUTING, _PER_PERSON = 3, 7, 0.02


class Pair(NamedTuple):
    """Two groups. Where the evidence is weak, neither verdict holds."""

    places: tuple[int, int]
    is_routed: bool
    are_cohorts: bool


class _Score(NamedTuple):
    values: np.ndarray
    least_variance: float  # within a cohort, which is that of unrelated answers
    cost: float = 0  # the log likelihood that it gains by being chosen to fit


def compare_pairs(responses: np.ndarray, group: np.ndarray, forms: np.ndarray) -> Iterator[Pair]:
    """Those that share the most items come first, as the paths that part at a last stage do."""
    loadings, sds = loadings_and_sds([asked_and_deviations(responses, np.float32)])
    rows = {group[own[0]]: own for own in members(group)}
    n_shared = np.triu(forms.astype(np.float32) @ forms.T, 1)
    n_pairs = min(_MOST_PAIRS, int(np.count_nonzero(n_shared)))
    for at in np.argsort(-n_shared, None, "stable")[:n_pairs]:
        a, b = divmod(int(at), len(forms))
        step = 1 + (len(rows[a]) + len(rows[b])) // _MOST_PERSONS
        first, second, shared = rows[a][::step], rows[b][::step], forms[a] & forms[b]
        answers = responses[np.r_[first, second]][:, shared]
        is_second = np.arange(len(answers)) >= len(first)
        n_leading = int(shared[: (forms[a] ^ forms[b]).argmax()].sum())
        scores = _scores(answers, is_second, (loadings / sds)[shared], n_leading)
        gain = _gain_by_routing(scores, is_second)
        clear = _FOR_ROUTING + np.log(n_pairs) + _PER_PERSON * 2 * min(len(first), len(second))
        # One or two items cannot show a curve's shape, only that they leave no doubt of the group.
        if shared.sum() < FEWEST_LINKS and not _has_gate(answers, is_second):
            clear = np.inf
        yield Pair((a, b), bool(gain > clear), bool(gain < -_FOR_COHORTS))


def _has_gate(answers: np.ndarray, is_second: np.ndarray) -> bool:
    """Whether on some item every answer of one group is above every answer of the other."""
    a, b = answers[~is_second], answers[is_second]
    return any(any(np.fmin.reduce(x) > np.fmax.reduce(y)) for x, y in ((a, b), (b, a)))


def _scores(
    answers: np.ndarray, is_second: np.ndarray, weights: np.ndarray, n_leading: int
) -> Iterator[_Score]:
    """Those that may have routed. The leading items come before any that is not shared."""
    n_persons, n_items = answers.shape
    deviations = asked_and_deviations(answers)[1]
    variances = deviations.var(axis=0)
    points = answers * np.where(weights < 0, -1.0, 1.0)
    points = np.nan_to_num(points - np.fmin.reduce(points))  # none for an omitted item
    for n in {n_leading or n_items, n_items}:
        yield _Score(points[:, :n].sum(axis=1), points[:, :n].var(axis=0).sum())
        yield _Score(deviations[:, :n] @ weights[:n], variances[:n] @ weights[:n] ** 2)
    gaps = np.abs(is_second @ deviations) / np.sqrt(variances.clip(1e-9))
    best = np.argsort(-gaps)[:_MOST_PREDICTORS]
    yield _Score(points[:, best[0]], points[:, best[0]].var(), np.log(n_items))
    if n_persons > 6 * len(best):
        weights = _logistic_regression(deviations[:, best], is_second)
        yield _Score(deviations[:, best] @ weights, variances[best] @ weights**2, len(best))


def _logistic_regression(predictors: np.ndarray, is_second: np.ndarray) -> np.ndarray:
    """Newton's steps, few and with a slight ridge, since under routing there is no maximum."""
    x = np.c_[predictors, np.ones(len(predictors))]
    weights, ridge = np.zeros(x.shape[1]), 0.01 * np.eye(x.shape[1])
    for _ in range(7):
        p = expit(x @ weights)
        gradient = (is_second - p) @ x - ridge @ weights
        weights += np.linalg.solve(x.T * (p * (1 - p)) @ x + ridge, gradient)
    return weights[:-1]


def _gain_by_routing(scores: Iterator[_Score], is_second: np.ndarray) -> float:
    """The log likelihood ratio of the two curves, each on the score that suits it best."""
    found = []
    for values, least_variance, cost in scores:
        low, high = values[~is_second].mean(), values[is_second].mean()
        within = np.mean((values - np.where(is_second, high, low)) ** 2)
        sd = np.sqrt(max(within, least_variance, 1e-9))
        standard = (values - (low + high) / 2) / sd * np.sign(high - low)
        found.append((standard, abs(high - low) / sd, cost))
    routed = [_as_routed(x, is_second, d) - cost for x, d, cost in found if d > _CLOSE]
    if not routed:
        return -np.inf
    # The gentle curve gains less from a score that was chosen to fit.
    return max(routed) - max(_as_cohorts(x, is_second, d) - cost / 2 for x, d, cost in found)


def _as_cohorts(score: np.ndarray, is_second: np.ndarray, distance: float) -> float:
    """Floors and ceilings bend the bell curves, so the curve may be shifted, or less steep."""
    log_odds = np.outer([0.5, 0.75, 1], distance * score)
    log_odds += np.log(is_second.sum() / (~is_second).sum())
    for _ in range(3):
        p = expit(log_odds)
        step = (is_second - p).sum(axis=1) / ((p * (1 - p)).sum(axis=1) + 1e-9)
        log_odds += step.clip(-1, 1)[:, None]
    return -np.logaddexp(0, np.where(is_second, -log_odds, log_odds)).sum(axis=1).min()


def _as_routed(score: np.ndarray, is_second: np.ndarray, distance: float) -> float:
    """The cut is where the fewest go against it. It is blurred if the score is not the true one."""
    order = score.argsort()
    score, side = score[order], 2 * is_second[order] - 1
    cuts = np.flatnonzero(np.diff(score) > 1e-9)
    at = cuts[side.cumsum()[cuts].argmin()]
    beyond = side * (score - score[at : at + 2].mean())
    slope = max(_STEEP, 1.5 * distance)
    curves = np.tanh(np.outer([slope, 2 * slope, 1e9], beyond) / 2)
    return np.log(0.5 + (0.5 - _SLIPS) * curves[:, None]).sum(axis=-1).max()
