"""The Mantel-Haenszel test on a purified score, with its ordinal and generalised forms.

It has no continuity correction, which would make it reject too seldom in small samples.
"""

from dataclasses import astuple
from statistics import NormalDist

import numpy as np
from scipy.special import chdtrc

from irtstudy.estimators.dif import stratified
from irtstudy.estimators.dif.matching import Matching
from irtstudy.estimators.dif.result import DifFit, given_anchors
from irtstudy.estimators.faults import Cause, Fault, Status
from irtstudy.estimators.result import PValues, Runtime
from irtstudy.estimators.settings import Dif
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses

# Of the tests that purify the score and that decide an item's class.
_LEVEL = 0.05
_MOST_ROUNDS = 10
_LEAST_ANSWERS = 5
_DELTA_PER_LOGIT = -2.35


def mantel_haenszel(
    responses: Responses,
    model: IrtModel,
    settings: Dif,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> DifFit:
    """Anchors that were given are not tested."""
    population, top = model.population, model.n_categories - 1
    assert population is not None and population.reference is not None
    group, reference = population.group, population.reference
    is_shared = (population.n_answered(responses.values) > 0).sum(axis=0) > 1
    matching = Matching(np.where(is_shared, responses.values, np.nan), top, group)
    if (given := given_anchors(settings, model.n_items)) is None:
        is_anchor, counts = _purified(matching, group, is_shared)
    else:
        is_anchor = given & is_shared
        counts = _counts(matching, group, is_anchor)
        counts[given] = 0
    statistic, df = stratified.chi_square(counts)
    p_values = chdtrc(df, statistic)

    others = [g for g in range(population.n_groups) if g != reference]
    effects = {g: stratified.mean_difference(counts[:, :, [reference, g]]) for g in others}
    sizes = np.nan_to_num(np.abs([effect.value for effect in effects.values()]), nan=-1)
    furthest = counts[np.arange(model.n_items), :, np.take(others, sizes.argmax(axis=0))]
    pair = np.stack([counts[:, :, reference], furthest], axis=2)
    runtime.progress(1)
    return DifFit(
        Status.OK,
        model=model,
        tests={"dif": PValues(p_values)},
        statistic=statistic,
        df=df,
        is_anchor=is_anchor,
        effects=effects,
        columns=_columns(pair, p_values, is_ordered=top > 1),
    ).with_fault(Fault(Cause.NOT_IDENTIFIED) if np.isnan(p_values).all() else None)


def _counts(matching: Matching, group: np.ndarray, is_anchor: np.ndarray) -> np.ndarray:
    """The tables, without the groups that say too little of an item for a chi-square to hold.

    A group needs a few answers, whose total has a variance of at least the item's top score.
    """
    counts = stratified.tabulate(matching.strata(is_anchor), group, matching.scores)
    variances = stratified.excess_scores(counts)[1].diagonal(axis1=1, axis2=2)
    is_enough = (variances >= matching.top[:, None]) & (counts.sum(axis=(1, 3)) >= _LEAST_ANSWERS)
    is_enough &= is_enough.sum(axis=1, keepdims=True) > 1
    return counts * is_enough[:, None, :, None]


def _purified(
    matching: Matching, group: np.ndarray, is_shared: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The anchors and their tables. Significant items leave the score, until a set recurs.

    At most half of the items leave, because in a large sample nearly all may be significant.
    """
    tried, is_anchor = set(), is_shared
    while True:
        tried.add(is_anchor.tobytes())
        counts = _counts(matching, group, is_anchor)
        statistic, df = stratified.chi_square(counts)
        # P-values that underflow are ranked by their statistics.
        worst = np.lexsort((-statistic, p_values := chdtrc(df, statistic)))[: is_shared.sum() // 2]
        kept = is_shared.copy()
        kept[worst[p_values[worst] < _LEVEL]] = False
        if kept.tobytes() in tried or len(tried) == _MOST_ROUNDS:
            return is_anchor, counts
        is_anchor = kept


@np.errstate(divide="ignore", invalid="ignore")
def _columns(
    pair: np.ndarray, p_values: np.ndarray, is_ordered: np.ndarray
) -> dict[str, np.ndarray]:
    """The odds ratio, its delta and the ETS class, which is empty where it cannot be told."""
    log_ratio, sd, lower, upper = astuple(stratified.log_odds_ratio(pair))
    is_significant = (p_values < _LEVEL) & (chdtrc(1, stratified.chi_square(pair)[0]) < _LEVEL)

    delta = _DELTA_PER_LOGIT * log_ratio
    least = abs(delta) - NormalDist().inv_cdf(1 - _LEVEL) * abs(_DELTA_PER_LOGIT) * sd
    binary = np.select(
        [np.isnan(delta), ~is_significant | (abs(delta) < 1), (abs(delta) >= 1.5) & (least > 1)],
        ["", "A", "C"],
        "B",
    )
    item_sd = np.sqrt(stratified.moments(pair.sum(axis=(1, 2)))[1])
    size = abs(stratified.mean_difference(pair).value) / item_sd
    ordered = np.select(
        [np.isnan(size), ~is_significant | (size <= 0.17), size > 0.25], ["", "AA", "CC"], "BB"
    )
    return {
        "odds_ratio": np.exp(log_ratio),
        "odds_ratio_lower": np.exp(lower),
        "odds_ratio_upper": np.exp(upper),
        "delta": delta,
        "ets_class": np.where(is_ordered, ordered, binary),
    }
