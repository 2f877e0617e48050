"""Classical item statistics, which need no model and so can show where the model is wrong."""

import numpy as np

from irtstudy.estimators.item_choice import asked_and_deviations


def item_rest_correlations(responses: np.ndarray) -> np.ndarray:
    """Each item with the mean of a person's other answers, each taken relative to its item's mean.

    With complete data that is the usual correlation with the rest score; with booklets it does
    not confuse an easy booklet with an able person.
    """
    asked, own = asked_and_deviations(responses)
    counts = asked.sum(axis=1, keepdims=True)
    rest = own.sum(axis=1, keepdims=True) - own
    rest /= np.maximum(counts - 1, 1)
    if not asked.all():
        asked *= counts > 1
        own, rest = own * asked, rest * asked
    n = asked.sum(axis=0)

    def covariance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (np.einsum("pi,pi->i", x, y) - x.sum(axis=0) * y.sum(axis=0) / n) / n

    with np.errstate(divide="ignore", invalid="ignore"):
        variances = np.array([covariance(own, own), covariance(rest, rest)])
        varies = (n > 2) & (variances > 1e-12).all(axis=0)
        return np.where(varies, covariance(own, rest) / np.sqrt(variances.prod(axis=0)), np.nan)


def cronbach_alpha(responses: np.ndarray) -> float:
    """NaN if any answer is missing or all totals are equal."""
    k, spread = responses.shape[1], responses.sum(axis=1).var()
    return float(k / (k - 1) * (1 - responses.var(axis=0).sum() / spread)) if spread else np.nan
