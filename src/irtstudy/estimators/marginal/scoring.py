"""Person scores from a fit of any item response model.

Item parameters are shaped (names, sets, items), as `Fit.item_values` and `Fit.item_draws` are.
"""

import numpy as np

from irtstudy.estimators.marginal.posterior import posterior_moments
from irtstudy.estimators.result import Estimate, Fit
from irtstudy.models.irt import IrtModel

IMPUTATIONS = 20
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def eap_scores(responses: np.ndarray, model: IrtModel, values: np.ndarray) -> Estimate:
    """Posterior means and SDs. One set is taken as known; several are pooled by Rubin's rules.

    Rubin's further between / m is for the chance error of the mean of m imputations, which
    `choose_imputations` has removed.
    """
    score, variance = np.empty((2, len(responses)))
    for rows, means, within in posterior_moments(responses, model, values):
        score[rows] = means.mean(axis=0)
        between = means.var(axis=0, ddof=1) if len(means) > 1 else 0
        variance[rows] = within.mean(axis=0) + between
    return Estimate.normal(score, np.sqrt(variance))


@np.errstate(all="ignore")
def choose_imputations(
    model: IrtModel, draws: np.ndarray, estimated: np.ndarray
) -> np.ndarray | None:
    """`IMPUTATIONS` of the joint draws of the `estimated` items, or None if there are too few.

    So few draws, taken at random, would shift everybody's score by chance. Most calibration error
    is common to all items: where the scale lies, and how wide it is. The draws are spread evenly
    over both, and then moved to have the mean working parameters of all the draws.
    """
    working = model.to_working(draws).swapaxes(1, 2)  # names x items x draws
    location = working[model.is_intercept & estimated].sum(axis=0)
    width = working[0, estimated].sum(axis=0)
    usable = np.flatnonzero(np.isfinite(location + width))
    size = len(usable) // IMPUTATIONS
    if not size:
        return None
    usable = usable[: size * IMPUTATIONS]
    ordered = usable[location[usable].argsort()]
    strata, index = ordered.reshape(IMPUTATIONS, size), np.arange(IMPUTATIONS)
    ranks = ((index + 0.5) * _GOLDEN_RATIO % 1 * size).astype(int)
    chosen = strata[index, width[strata].argsort(axis=1)[index, ranks]]
    moved = [x[chosen] - x[chosen].mean(axis=0) + x[usable].mean(axis=0) for x in working.mT]
    return np.where(estimated, model.from_working(np.array(moved)).astype(float), np.nan)


def person_scores(responses: np.ndarray, fit: Fit) -> dict[str, Estimate]:
    """`theta` if the fit estimated any item, and `theta_imputed` if it has draws as well."""
    model = fit.model
    if not isinstance(model, IrtModel) or not fit.estimates.keys() >= set(model.names):
        return {}
    values = fit.item_values
    if not (estimated := model.is_known(values[:, 0])).any():
        return {}
    scores = {"theta": eap_scores(responses, model, values)}
    if (imputations := choose_imputations(model, fit.item_draws(), estimated)) is not None:
        scores["theta_imputed"] = eap_scores(responses, model, imputations)
    return scores
