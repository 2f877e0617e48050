"""Classical item statistics, which need no model and so can show where the model is wrong."""

import numpy as np


def item_rest_correlations(responses: np.ndarray) -> np.ndarray:
    """Each item with the mean of a person's other answers, each taken relative to its item's mean.

    With complete data that is the usual correlation with the rest score; with booklets it does
    not confuse an easy booklet with an able person.
    """
    answered = ~np.isnan(responses)
    deviations = np.where(answered, responses - np.nanmean(responses, axis=0), 0)
    totals, counts = deviations.sum(axis=1), answered.sum(axis=1)
    correlations = np.full(responses.shape[1], np.nan)
    for item, (own, has_answer) in enumerate(zip(deviations.T, answered.T, strict=True)):
        rows = has_answer & (counts > 1)
        rest = (totals[rows] - own[rows]) / (counts[rows] - 1)
        if len(rest) > 2 and np.ptp(own[rows]) and np.ptp(rest) > 1e-6:
            correlations[item] = np.corrcoef(own[rows], rest)[0, 1]
    return correlations


def cronbach_alpha(responses: np.ndarray) -> float:
    """KR-20; NaN if any answer is missing or all totals are equal."""
    k, spread = responses.shape[1], responses.sum(axis=1).var()
    return float(k / (k - 1) * (1 - responses.var(axis=0).sum() / spread)) if spread else np.nan
