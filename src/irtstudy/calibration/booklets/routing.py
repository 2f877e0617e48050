"""Whether a score on the items that two groups share chose between them.

Where two cohorts take different booklets, the odds of the abler one's booklet rise gently with the
score, at the rate that two overlapping bell curves give. Under routing they jump at a cut, and are
flat on either side of it. The likelihoods of these two curves tell which it is.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from irtstudy.calibration.booklets.collapse import has_collapsed
from irtstudy.calibration.booklets.gaps import loadings_and_sds
from irtstudy.estimators.item_choice import asked_and_deviations
from irtstudy.models.population import members

FEWEST_LINKS = 3  # shared items
_MOST_PAIRS, _MOST_PREDICTORS = 100, 40
_FEWEST_PERSONS, _MOST_PERSONS = 6, 3000  # of a group, and of a pair
# The distance between the groups' mean scores, in SDs within them, is the slope of cohorts' log
# odds. Routing gives a distance of 2.6, or 1.7 if a fifth go at random, and a steeper slope.
_CLOSE, _STEEP = 0.75, 4.5
_SLIPS = np.array([[0.002], [0.02], [0.06], [0.12]])  # shares of persons who go against the cut
_PILED = 0.6  # the share of a group with the lowest or the highest sum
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


def compare_pairs(
    responses: np.ndarray, group: np.ndarray, forms: np.ndarray, may_be_biased: bool = False
) -> Iterator[Pair]:
    """Those that share the most items come first, as the paths that part at a last stage do.

    Where items may be biased, single items show routing only if they part the groups completely.
    """
    loadings, sds = loadings_and_sds([asked_and_deviations(responses, np.float32)])
    weights = loadings / sds
    rows = {group[own[0]]: own for own in members(group) if len(own) >= _FEWEST_PERSONS}
    largest = sorted(rows, key=lambda code: -len(rows[code]))[:_MOST_PAIRS]
    n_shared = np.triu(forms[largest].astype(np.float32) @ forms[largest].T, 1)
    n_pairs = min(_MOST_PAIRS, int(np.count_nonzero(n_shared)))
    for at in np.argsort(-n_shared, None, "stable")[:n_pairs]:
        a, b = (largest[place] for place in divmod(int(at), len(largest)))
        step = 1 + (len(rows[a]) + len(rows[b])) // _MOST_PERSONS
        step = min(step, len(rows[b]) // _FEWEST_PERSONS)
        first, second = responses[rows[a][::step]], responses[rows[b][::step]]
        gain, are_cohorts = _evidence(first, second, forms[[a, b]], weights, may_be_biased)
        clear = _FOR_ROUTING + np.log(n_pairs) + _PER_PERSON * 2 * len(second)
        yield Pair((a, b), bool(gain > clear), are_cohorts)


def _evidence(
    first: np.ndarray,
    second: np.ndarray,
    forms: np.ndarray,
    weights: np.ndarray,
    may_be_biased: bool,
) -> tuple[float, bool]:
    """The log likelihood ratio for routing, and whether the two groups are clearly cohorts."""
    shared = forms[0] & forms[1]
    answers = np.concatenate([first[:, shared], second[:, shared]])
    is_second = np.arange(len(answers)) >= len(first)
    points = answers * np.where(weights[shared] < 0, -1.0, 1.0)
    points = np.nan_to_num(points - np.fmin.reduce(points))  # none for an omitted item
    n_leading = int(shared[: (forms[0] ^ forms[1]).argmax()].sum())
    deviations = asked_and_deviations(answers)[1]
    scores = _sums(deviations, points, weights[shared], n_leading)
    if not may_be_biased or _is_parted(points, is_second):
        scores = chain(scores, _fitted_scores(deviations, points, is_second))
    if (gain := _gain_by_routing(scores, is_second)) == -np.inf:
        return gain, True
    if gain >= -_FOR_COHORTS:
        return gain * _can_show_a_cut(points, is_second), False
    weighted = zip((first * weights, second * weights), forms & ~shared, strict=True)
    return gain, not has_collapsed([(x[:, shared], x[:, own]) for x, own in weighted])


def _can_show_a_cut(points: np.ndarray, is_second: np.ndarray) -> bool:
    """Any curve is a step on one or two items, or where a group sits at the floor or the ceiling.

    Then only an item or a sum that parts the groups without exception counts.
    """
    total = points.sum(axis=1)
    ends, sides = (total.min(), total.max()), (~is_second, is_second)
    is_piled = any(np.mean(total[side] == end) > _PILED for end in ends for side in sides)
    return _is_parted(points, is_second) or (points.shape[1] >= FEWEST_LINKS and not is_piled)


def _is_parted(points: np.ndarray, is_second: np.ndarray) -> bool:
    a, b = (np.c_[points, points.sum(axis=1)][side] for side in (~is_second, is_second))
    return any(a.min(axis=0) > b.max(axis=0)) or any(b.min(axis=0) > a.max(axis=0))


def _sums(
    deviations: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    n_leading: int,
) -> Iterator[_Score]:
    """Those that may have routed. The leading items come before any that is not shared."""
    n_items, variances = deviations.shape[1], deviations.var(axis=0)
    for n in {n_leading or n_items, n_items}:
        yield _Score(points[:, :n].sum(axis=1), points[:, :n].var(axis=0).sum())
        yield _Score(deviations[:, :n] @ weights[:n], variances[:n] @ weights[:n] ** 2)
    # Near a floor or a ceiling, cohorts' odds rise evenly only with the score's logit.
    if span := np.ptp(total := deviations @ weights):
        logits = logit(((total - total.min()) / span * n_items + 0.5) / (n_items + 1))
        yield _Score(logits, variances @ weights**2 * logits.var() / total.var())


def _fitted_scores(
    deviations: np.ndarray, points: np.ndarray, is_second: np.ndarray
) -> Iterator[_Score]:
    """The single item and the weighted sum that part the groups best."""
    (n_persons, n_items), variances = deviations.shape, deviations.var(axis=0)
    gaps = np.abs(is_second @ deviations) / np.sqrt(variances.clip(1e-9))
    best = np.argsort(-gaps)[:_MOST_PREDICTORS]
    yield _Score(points[:, best[0]], points[:, best[0]].var(), np.log(n_items))
    # With few persons in either group, some weights part them by chance.
    if min(n_persons / 6, is_second.sum() / 2, (~is_second).sum() / 2) > len(best):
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
    """The log likelihood ratio of the two curves, each on the score that suits it best.

    It is minus infinity where the groups are too close for routing.
    """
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
