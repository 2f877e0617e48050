"""Finding the anchors that no longer behave as their stored values say."""

from typing import NamedTuple

import numpy as np

from irtstudy.calibration.linking.anchor_tests import AnchorTest, AnchorTests
from irtstudy.calibration.linking.scale_error import centre_of
from irtstudy.models.irt import IrtModel

# Among fewer anchors, none can be outvoted.
FEWEST_TO_TEST = 3
# The expected share of sound anchors among those that are freed.
_FALSE_DISCOVERIES = 0.05
# A smaller departure, as a shift in theta, is let be however sure it is.
NOTABLE = 0.2
# A larger one has bent the fit that the other anchors were tested from, which is then made anew.
_GROSS = 1.0
# Ways in which anchors may drift, all as likely: the share that do, and the SD of their shifts.
_WAYS = np.array([(0, 0), (0.05, 0.6), (0.15, 0.6), (0.3, 0.6), (1, 0.1), (1, 0.2)])


class Drift(NamedTuple):
    # By each anchor that is freed: about how much harder it has become.
    freed: dict[int, float]
    # The error in the scale's zero from drift that is too small to single out.
    link_error: float
    # The items' values, given the bank and the new answers too.
    values: np.ndarray
    # Whether half of the anchors or more disagree, so that no majority holds the scale.
    is_lost: bool = False


def find_drift(
    answers: np.ndarray, model: IrtModel, draws: np.ndarray, is_known: np.ndarray
) -> Drift:
    """Free the worst anchor in turn, until none stands out or only a bare majority is left."""
    total, freed = int(is_known.sum()), dict[int, float]()
    if total < FEWEST_TO_TEST:
        return Drift({}, 0.0, centre_of(model, draws))
    anchors = AnchorTests(answers, model, draws, is_known)
    while True:
        tests = anchors.tests()
        notable = [item for item, test in tests.items() if test.size > NOTABLE]
        worst = min(notable, key=lambda i: (tests[i].p_value, -tests[i].size), default=None)
        if worst is None or tests[worst].p_value > _FALSE_DISCOVERIES * (len(freed) + 1) / total:
            return Drift(freed, _link_error(list(tests.values())), anchors.values())
        if 2 * (len(freed) + 1) >= total:
            return Drift(freed, _link_error(list(tests.values())), anchors.values(), is_lost=True)
        freed[worst] = tests[worst].shift
        if tests[worst].size < _GROSS:
            anchors.free(worst)
        else:
            anchors = AnchorTests(
                answers, model, draws, is_known & ~np.isin(range(model.n_items), list(freed))
            )


def _link_error(tests: list[AnchorTest]) -> float:
    """What not knowing whether these anchors drifted adds to the mean square error of the zero."""
    shifts, weights = np.array([(test.shift, test.precision) for test in tests]).T
    offsets = np.linspace(-6, 6, 241) * np.sqrt(1 / weights.sum() + 0.04 / len(tests))
    gaps, (shares, sds) = shifts - offsets[:, None], _WAYS.T[:, :, None, None]
    sound, drifted = (
        np.exp(-(gaps**2) / variance / 2) / np.sqrt(variance)
        for variance in (1 / weights, 1 / weights + sds**2)
    )
    heights = np.log((1 - shares) * sound + shares * drifted + 1e-300).sum(axis=2)
    posterior = np.exp(heights - heights.max()).sum(axis=0)
    return float(np.sqrt(max(posterior @ offsets**2 / posterior.sum() - 1 / weights.sum(), 0)))
