import numpy as np
import pytest

from irtstudy.models.factor import FactorModel
from irtstudy.models.parameters import ParameterTable, labels
from irtstudy.models.responses import Responses


def plain():
    return ParameterTable.all_free(*(labels(name, item=np.arange(4)) for name in "ab"))


def test_fixed_and_tied_rows():
    table = plain().tying([1, 2]).fixing([0, 7], [5, 6]).tying([2, 3])
    assert table.expand(np.array([10.0, 20, 30, 40])).tolist() == [5, 10, 10, 10, 20, 30, 40, 6]
    assert table.free_labels[["name", "item"]].tolist() == [("a", 1), ("b", 0), ("b", 1), ("b", 2)]
    assert table.nearest(np.arange(8.0)).tolist() == [2, 4, 5, 6]
    assert table.gather(table.by_name(np.arange(4.0))).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("seed", range(20))
def test_pulling_back_is_the_transpose_of_expanding(seed):
    rng = np.random.default_rng(seed)
    order, n_fixed = rng.permutation(8), rng.integers(3)
    table = plain().fixing(order[:n_fixed], 1).tying(order[3 : 4 + rng.integers(4)])
    jacobian = table.expand(np.eye(table.n_free)) - table.expand(np.zeros(table.n_free))
    gradient, hessian = rng.normal(size=8), rng.normal(size=(8, 8))
    np.testing.assert_allclose(table.pull_back(gradient), jacobian @ gradient)
    np.testing.assert_allclose(table.pull_back(hessian), jacobian @ hessian @ jacobian.T)
    covariance = rng.normal(size=(table.n_free, table.n_free))
    np.testing.assert_allclose(
        table.expand_covariance(covariance), jacobian.T @ covariance @ jacobian
    )


def test_a_factor_model_labels_its_parameters_and_fixes_a_correlation_at_zero():
    correlated = np.array([[1, 0, 1], [0, 1, 1], [1, 1, 1]], bool)
    model = FactorModel(np.eye(3)[[2, 0, 1]], correlated)
    table = model.with_thresholds([np.array(codes) for codes in ([0, 1], [1, 2, 5], [0, 1])]).table
    assert table.free_labels[["name", "item", "category", "factor", "other_factor"]].tolist() == [
        *(("loading", item, -1, factor, -1) for factor, item in enumerate([1, 2, 0])),
        *(("correlation", -1, -1, factor, 2) for factor in (0, 1)),
        *(("threshold", item, code, -1, -1) for item, code in [(0, 1), (1, 2), (1, 5), (2, 1)]),
    ]
    assert table.expand(np.ones(9))[table.named("correlation")].tolist() == [0, 1, 1]


def test_responses_know_their_categories():
    values = np.array([[0, 2], [2, np.nan], [1, 0.5]])
    responses = Responses(values, np.array([2, 3]))
    assert responses.undeclared().tolist() == [2, 0.5]
    chosen = responses.of_persons(np.array([2, 0]))
    assert chosen.values[:, 0].tolist() == [1, 0]
