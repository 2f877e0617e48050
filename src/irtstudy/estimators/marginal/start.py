"""Where marginal maximum likelihood starts: at normal-ogive items that have the right margins."""

import numpy as np
from scipy.special import ndtri

from irtstudy.estimators.item_choice import is_adaptive, placement
from irtstudy.estimators.marginal.climb import CLOSE, Peak, maximise
from irtstudy.estimators.marginal.surface import Surface
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import Move
from irtstudy.numerics.starts import PROBIT_TO_LOGIT, first_order_correlations, principal_axis


def highest_peak(
    surface: Surface,
    answers: np.ndarray,
    together: np.ndarray,
    close: float = CLOSE,
    known: np.ndarray | None = None,
) -> Peak:
    """`together` is items x items: how many answered both.

    `known` has the values of anchors that are not fixed, and NaN for the other items.
    """
    model, margins = surface.model, np.sum([part.margins for part in surface.patterns], axis=0)
    if not surface.n_item_rows:
        return maximise(surface, start_for_fixed_items(model, answers), close)
    # A category that nobody chose starts as a narrow one.
    margins = np.where(np.arange(len(margins))[:, None] < model.n_categories, margins.clip(0.5), 0)
    thresholds = ndtri(margins[:0:-1].cumsum(axis=0)[::-1] / margins.sum(axis=0))
    mean = np.arange(len(margins)) @ margins / margins.sum(axis=0)
    density = np.exp(-(thresholds**2) / 2).sum(axis=0) / np.sqrt(2 * np.pi)
    scores = np.where(has_answer := answers == answers, answers - mean, 0)
    loading = principal_axis(first_order_correlations(scores.T @ scores, together, density), 0.85)
    # The plain 2PL is as good mirrored, and is turned round at the end.
    if not model.is_plain_two_pl and loading.sum() < 0:
        loading = -loading
    scale = PROBIT_TO_LOGIT / np.sqrt(1 - loading**2)
    start = model.start(scale * loading, scale * thresholds)
    peak = maximise(surface, _free(surface, answers, start, known), close)
    slope = surface.table.expand(peak.free)[: model.n_items]
    # Gaps can turn the correlations round, and lead to a lower peak with many slopes mirrored.
    if has_answer.all() or not 0.05 < np.mean(slope < 0) < 0.95:
        return peak
    places = placement(answers) if is_adaptive(answers) else 0
    start = model.start(np.ones(model.n_items), PROBIT_TO_LOGIT * thresholds - places)
    other = maximise(surface, _free(surface, answers, start, known), close)
    return max(peak, other, key=lambda found: found.at.log_likelihood)


def start_for_fixed_items(model: IrtModel, answers: np.ndarray) -> np.ndarray:
    return _population_values(model, answers, model.fixed_values)


def _free(
    surface: Surface, answers: np.ndarray, working: np.ndarray, known: np.ndarray | None
) -> np.ndarray:
    """From working values on the scale on which the whole sample is standard."""
    model, own = surface.model, np.zeros(0)
    if population := model.population:
        # Items that no person links to most others have no loading, and 0 is a saddle point.
        working[0] = np.where(np.abs(working[0]) < 1e-6, 1, working[0])
        values = model.from_working(working)
        if population.is_anchored:
            own = _population_values(model, answers, model.fixed_values if known is None else known)
            move = Move(np.mean(population.normal(own).mean), np.ones(()))
        else:
            own = _population_values(model, answers, values)
            log_sd = np.log(max(1 - np.var(population.normal(own).mean), 0.2)) / 2
            own[population.kinds == 1], mean = log_sd, own[population.sizes.argmax()]
            move, stretch = population.standardising(own), np.exp(-log_sd)
            own = population.moved(own, Move(-mean * stretch, stretch))[population.is_free]
        working = model.to_working(model.moved(values, move))
    rows = np.append(np.tile(working[model.exists], len(surface.patterns)), own)
    return surface.table.nearest(rows)


def _population_values(model: IrtModel, answers: np.ndarray, values: np.ndarray) -> np.ndarray:
    """With SDs of 1, as if the score of each item that has values were a straight line in theta."""
    population, is_known = model.population, model.is_known(values)
    assert population
    low, middle, high = model.expected_scores(model.tamed(values), np.c_[[-1.0, 0, 1]])
    rise, has_answer = (high - low) / 2 * is_known, (answers == answers) & is_known
    weights = has_answer @ rise**2
    sums = np.where(has_answer, answers - middle.astype(answers.dtype), 0) @ rise.astype(
        answers.dtype
    )
    # The last term keeps a group without such answers at 0.
    means = np.bincount(population.group, sums) / (np.bincount(population.group, weights) + 0.1)
    x = population.covariates
    coefficients = np.linalg.solve(
        x.T * (weights + 1e-3) @ x, (sums - weights * means[population.group]) @ x
    )
    return np.concatenate([means, 0 * means, coefficients]).clip(-3, 3)
