"""Stored fits are reused while a method's revision stands. If a value here moves, raise it."""

import pytest

from irtstudy.estimators.methods import METHODS
from tests.estimators.factor_data import binary, fit_method

# The mean estimate, the mean SD and the last draw, of alpha and then of beta.
KNOWN = {
    ("ulsmv", 3): [1.149593, 0.455771, 0.593037, 0.166256, 0.564972, 4.134303],
    ("wlsmv", 3): [1.187553, 0.426357, 0.595459, 0.161289, 0.498088, 4.208245],
    ("mml", 3): [1.234318, 0.542821, 0.089516, 0.103820, 0.555393, 23.499379],
}
SCORES = [0.897321, 0.436704, 0.852945, 0.47829]


@pytest.mark.parametrize(("method", "revision"), KNOWN)
def test_results_have_not_moved(method, revision):
    fit = fit_method(method, binary(80, 20, missing=0.05))
    found = []
    for name in ("alpha", "beta"):
        estimate = fit.estimates[name]
        found += [estimate.value.mean(), estimate.sd.mean(), fit.draws[name][0, -1, -1]]
    assert METHODS[method].revision == revision
    assert found == pytest.approx(KNOWN[method, revision], rel=2e-5)


def test_the_scores_that_every_method_stores_have_not_moved():
    """If they have, raise the revision of every method."""
    estimates = fit_method("mml", binary(80, 20, missing=0.05)).estimates
    scores = (estimates[name] for name in ("theta", "theta_imputed"))
    found = [x for score in scores for x in (score.value.std(), score.sd.mean())]
    assert found == pytest.approx(SCORES, rel=1e-4)
