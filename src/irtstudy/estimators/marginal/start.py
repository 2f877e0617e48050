"""Where marginal maximum likelihood starts: at normal-ogive items that have the right margins."""

import numpy as np
from scipy.special import ndtri

from irtstudy.estimators.item_choice import is_adaptive, placement
from irtstudy.estimators.marginal.climb import CLOSE, Peak, maximise
from irtstudy.estimators.marginal.surface import Surface
from irtstudy.numerics.starts import PROBIT_TO_LOGIT, first_order_correlations, principal_axis


def highest_peak(
    surface: Surface, answers: np.ndarray, together: np.ndarray, close: float = CLOSE
) -> Peak:
    """`together` is items x items: how many answered both."""
    model, margins = surface.model, np.sum([part.margins for part in surface.patterns], axis=0)
    if not surface.n_item_rows:
        return maximise(surface, np.zeros(surface.table.n_free), close)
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
    peak = maximise(surface, _free(surface, start), close)
    slope = surface.table.expand(peak.free)[: model.n_items]
    # Gaps can turn the correlations round, and lead to a lower peak with many slopes mirrored.
    if has_answer.all() or not 0.05 < np.mean(slope < 0) < 0.95:
        return peak
    places = placement(answers) if is_adaptive(answers) else 0
    start = model.start(np.ones(model.n_items), PROBIT_TO_LOGIT * thresholds - places)
    other = maximise(surface, _free(surface, start), close)
    return max(peak, other, key=lambda found: found.at.log_likelihood)


def _free(surface: Surface, working: np.ndarray) -> np.ndarray:
    rows = np.zeros(len(surface.table.places))
    rows[: surface.n_item_rows] = np.tile(working[surface.model.exists], len(surface.patterns))
    return surface.table.nearest(rows)
