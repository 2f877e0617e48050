import numpy as np
import pytest
from scipy.optimize import approx_fprime

from irtstudy.estimators.ordinal.solution import unidentified
from irtstudy.models.factor import FactorModel
from tests.estimators.factor_data import LOADINGS, PHI

MODEL = FactorModel(LOADINGS != 0, PHI != 0)


def all_pairs(n_items, offset=1):
    return np.column_stack(np.triu_indices(n_items, offset))


def test_derivatives_equal_finite_differences():
    rng = np.random.default_rng(0)
    structure, pairs = rng.uniform(-1, 1, MODEL.size), all_pairs(9, offset=0)
    weights = rng.normal(size=(9, 9))
    weights += weights.T
    for analytic, function in [
        (MODEL.jacobian(structure, pairs).toarray(), lambda s: MODEL.implied(s)[tuple(pairs.T)]),
        (MODEL.gradient(structure, weights), lambda s: np.vdot(weights, MODEL.implied(s)) / 2),
        (MODEL.curvature(structure, weights), lambda s: MODEL.gradient(s, weights)),
    ]:
        np.testing.assert_allclose(analytic, approx_fprime(structure, function), atol=1e-6)


def test_orientation_follows_the_key_and_changes_no_correlation():
    structure = MODEL.pack(LOADINGS * [-1, 1, -1], PHI)
    turned = structure * MODEL.signs(structure)
    np.testing.assert_allclose(MODEL.matrices(turned)[0], LOADINGS)
    np.testing.assert_allclose(MODEL.implied(turned), MODEL.implied(structure))
    keyed = FactorModel(np.array([[1], [-1], [-1]]))
    assert keyed.signs(np.array([0.3, -0.6, -0.6])).tolist() == [1, 1, 1]


@pytest.mark.parametrize(("correlated", "factors"), [(True, None), (False, (1,))])
def test_a_factor_of_two_items_is_identified_only_through_another(correlated, factors):
    model = FactorModel(np.eye(2)[[0, 0, 0, 1, 1]], np.full((2, 2), correlated))
    fault = unidentified(model, all_pairs(5))
    assert (fault and fault.factors) == factors
