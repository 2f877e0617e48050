"""Whether stored estimates belong to their draws, in a file that has no offsets.

The draws were centred on the mean slope and intercept of all draws, after capping the slopes. So
they pin an estimate down only where the cap is out of reach and the posterior has no long tail.
"""

import numpy as np

from irtstudy.estimators.methods import METHODS

# Leaves room for a JSON tool that keeps four decimals.
ROUNDING = 2e-3
_NEAR_THE_CAP = 9


@np.errstate(all="ignore")
def disagreeing(method: str, estimates: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each item. Both hold alpha and then beta, shaped (items) and (draws, items)."""
    (alpha, beta), (alphas, betas) = estimates[:, 0], draws
    slope, spread, products = alphas.mean(axis=0), alphas.std(axis=0), alphas * betas
    is_uncapped = slope + 4 * spread < _NEAR_THE_CAP
    if method in METHODS and not METHODS[method].is_bayesian:
        # The mean of 500 normal draws has an error of a twentieth of their SD.
        room = 0.4 * products.std(axis=0) + ROUNDING * abs(beta)
        wrong_beta = _far(alpha * beta, products.mean(axis=0), room)
        return is_uncapped & (_far(alpha, slope, 0.4 * spread) | wrong_beta)

    # With vague slopes, a rare draw in the thousands can decide any item's posterior mean.
    vagueness = spread / abs(slope)
    has_short_tails = np.median(vagueness) < (0.5 if alphas.max() < _NEAR_THE_CAP else 0.3)
    # A mean of ratios differs from the ratio of means by at most SD(beta) x vagueness.
    ratio = products.mean(axis=0) / slope
    room = (0.6 + 4 * vagueness) * (products - ratio * alphas).std(axis=0) / slope
    # Where a slope can reach 0, its difficulty has no stable mean.
    wrong_beta = _far(beta, ratio, room) & (vagueness < 0.4) & (method != "normal_slopes")
    return has_short_tails & is_uncapped & (_far(alpha, slope, spread) | wrong_beta)


def _far(value: np.ndarray, centre: np.ndarray, room: np.ndarray) -> np.ndarray:
    return abs(value - centre) > room + ROUNDING
