"""Person scores under the 2PL and theta ~ N(0, 1). Responses are 1, 0 or NaN (missing)."""

import numpy as np

from irtstudy.estimators.result import Estimate, Fit
from irtstudy.numerics.trait_posterior import posterior_moments

IMPUTATIONS = 20
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def two_stage_scores(responses: np.ndarray, alpha: np.ndarray, beta: np.ndarray) -> Estimate:
    """EAP scores and posterior SDs, with the item parameters taken as known."""
    return imputed_scores(responses, alpha[None], beta[None])


def imputed_scores(responses: np.ndarray, alpha: np.ndarray, beta: np.ndarray) -> Estimate:
    """EAP scores pooled by Rubin's rules over item parameters shaped (imputations, items).

    Rubin's further between / m is for the chance error of the mean of m imputations, which
    `choose_imputations` has removed.
    """
    score, variance = np.empty((2, len(responses)))
    for rows, means, within in posterior_moments(responses, alpha, beta):
        score[rows] = means.mean(axis=0)
        between = means.var(axis=0, ddof=1) if len(means) > 1 else 0
        variance[rows] = within.mean(axis=0) + between
    return Estimate.normal(score, np.sqrt(variance))


def item_draws(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Alpha and beta shaped (draws, items). A fit without draws gives its estimates as one."""
    if not {"alpha", "beta"} <= fit.draws.keys():
        return fit.estimates["alpha"].value[None], fit.estimates["beta"].value[None]
    return np.concatenate(fit.draws["alpha"]), np.concatenate(fit.draws["beta"])


def choose_imputations(fit: Fit) -> tuple[np.ndarray, np.ndarray] | None:
    """`IMPUTATIONS` of a fit's joint draws of alpha and beta, or None if it has too few.

    So few draws, taken at random, would shift everybody's score by chance. Most calibration error
    is common to all items: where the scale lies, and how wide it is. The draws are spread evenly
    over both, and then moved to have the mean slopes and intercepts of all the draws.
    """
    estimated = _estimated_items(fit)
    alpha, beta = item_draws(fit)
    with np.errstate(all="ignore"):
        slopes = alpha[:, estimated]
        intercepts = -slopes * beta[:, estimated]
        location, width = intercepts.sum(axis=1), slopes.sum(axis=1)
        usable = np.flatnonzero(np.isfinite(location))
        size = len(usable) // IMPUTATIONS
        if not size:
            return None
        usable = usable[: size * IMPUTATIONS]
        ordered = usable[location[usable].argsort()]
        strata, index = ordered.reshape(IMPUTATIONS, size), np.arange(IMPUTATIONS)
        ranks = ((index + 0.5) * _GOLDEN_RATIO % 1 * size).astype(int)
        chosen = strata[index, width[strata].argsort(axis=1)[index, ranks]]
        slopes, intercepts = (
            x[chosen] - x[chosen].mean(axis=0) + x[usable].mean(axis=0)
            for x in (slopes, intercepts)
        )
        alpha, beta = np.full((2, IMPUTATIONS, len(estimated)), np.nan)
        alpha[:, estimated], beta[:, estimated] = slopes, -intercepts / slopes
    return alpha, beta


def person_scores(responses: np.ndarray, fit: Fit) -> dict[str, Estimate]:
    """`theta` if the fit estimated any item, and `theta_imputed` if it has draws as well."""
    if not {"alpha", "beta"} <= fit.estimates.keys() or not _estimated_items(fit).any():
        return {}
    alpha, beta = fit.estimates["alpha"].value, fit.estimates["beta"].value
    scores = {"theta": two_stage_scores(responses, alpha, beta)}
    if imputations := choose_imputations(fit):
        scores["theta_imputed"] = imputed_scores(responses, *imputations)
    return scores


def _estimated_items(fit: Fit) -> np.ndarray:
    return np.isfinite(fit.estimates["alpha"].value) & np.isfinite(fit.estimates["beta"].value)
