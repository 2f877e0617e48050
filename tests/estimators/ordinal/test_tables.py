import numpy as np
import pandas as pd
from scipy.stats import norm

from irtstudy.estimators.ordinal.tables import PairTables, as_bytes
from tests.estimators.factor_data import ordinal


def test_counts_equal_cross_tabulation_however_the_persons_are_split():
    responses = ordinal(9000, missing=0.1) * 3 - 2
    tables = PairTables([as_bytes(part) for part in np.split(responses, [1, 65, 700])])
    frame = pd.DataFrame(responses).fillna(99)
    for i, j in [(0, 1), (2, 8), (5, 5), (7, 3)]:
        rows, columns = (slice(*tables.starts[item : item + 2]) for item in (i, j))
        np.testing.assert_array_equal(tables.counts[rows, columns], pd.crosstab(frame[i], frame[j]))
    assert tables.n_persons == 9000
    assert tables.categories[1].tolist() == [-2, 1, 4]


def test_thresholds_are_quantiles_of_the_observed_categories():
    responses = np.array([[1, 0], [1, 1], [4, 1], [5, 1], [np.nan, 1]])
    thresholds = PairTables([as_bytes(responses)]).thresholds
    np.testing.assert_allclose(thresholds, norm.ppf([0.5, 0.75, 0.2]))


def test_pairs_that_nobody_answered_together_are_left_out():
    responses = ordinal(100)[:, :3]
    responses[:50, 0] = responses[50:, 2] = np.nan
    assert PairTables([as_bytes(responses)]).pairs.tolist() == [[0, 1], [1, 2]]
