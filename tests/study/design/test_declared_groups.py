from pathlib import Path

import numpy as np
import pytest

from irtstudy import DataSet, InputError, load_results, simulate
from irtstudy.study.design.built_ins import problem_of
from irtstudy.study.design.groups import declared_population
from irtstudy.study.record import StudyMethod
from tests.studies import planned, run_here

DESIGN = {"n_persons": 400, "n_focal": 400, "n_items": 12, "impact": -0.5, "focal_sd": 1.3}
CODE = """
import numpy as np
from irtstudy import DataSet, simulate

def three(rng):
    data = simulate(n_persons=400, n_focal=800, n_items=12, impact=1, seed=rng.integers(10**9))
    truth = {"impact": [1, 1], "focal_sd": [1, 1]}
    return DataSet(data.responses, truth, {"group": np.arange(1200) // 400})

def sizes(responses, rng, group):
    return {"size": len(responses[group == 2])}
"""


def test_the_focal_group_alone_is_measured_and_tests_score_nobody(tmp_path):
    methods = {"mml": None, "dif_likelihood_ratio": None}
    folder = run_here(tmp_path, generator="irt", design=DESIGN, methods=methods, replications=10)
    results = load_results(folder.path)
    names = results.parameters.groupby("method")["parameter"].agg(set)
    assert names["dif_likelihood_ratio"] == {"impact", "focal_sd"}
    assert {"impact", "focal_sd", "theta"} <= names["mml"] and "mu_theta" not in names["mml"]
    for name in ("impact", "focal_sd"):
        estimates = results.estimates("mml", name)
        assert estimates["truth"].tolist() == [DESIGN[name]] * 10
        assert estimates["estimate"].mean() == pytest.approx(DESIGN[name], abs=0.1)


def test_a_generator_of_one_s_own_declares_groups_to_every_method(tmp_path):
    (tmp_path / "grouped.py").write_text(CODE)
    methods = {"mml": None, "sizes": {"use": "grouped:sizes"}}
    folder = run_here(tmp_path, generator="grouped:three", design={}, methods=methods)
    results = load_results(folder.path)
    means = results.estimates("mml", "impact").groupby("index")["estimate"].mean()
    np.testing.assert_allclose(means, [1, 1], atol=0.15)
    assert set(results.estimates("sizes")["estimate"]) == {400}


def test_booklets_are_no_groups():
    data = simulate(n_persons=300, n_items=12, booklets=3, seed=1)
    method = StudyMethod(key="", kind="frequentist", use="mml", settings={})
    assert problem_of(method, data, Path()).model.population is None


@pytest.mark.parametrize(
    ("group", "message"),
    [
        ([0, 1], "one value for each of 3 persons"),
        (1, "one value for each of 3 persons"),
        (["a", "b", "a"], "is 'a' for person 1"),
        ([0, np.nan, 1], "is nan for person 2"),
        ([0, 1, 0.5], "is 0.5 for person 3"),
        ([1, 2, 1], "nobody in group 0"),
    ],
)
def test_bad_groups_are_refused(group, message):
    with pytest.raises(InputError, match=message):
        declared_population(DataSet(np.zeros((3, 2)), {}, {"group": group}))


@pytest.mark.parametrize(
    ("design", "methods", "message"),
    [
        ({"n_focal": [None, 20]}, {"wlsmv": None}, "methods.wlsmv: wlsmv cannot fit groups"),
        ({"n_focal": [20, None]}, {"dif_likelihood_ratio": None}, "the data have only one"),
        ({"n_items": [9, 5]}, {"dif_mantel_haenszel": {"anchors": [1, 6]}}, "run from 1 to 5"),
        ({"n_items": 2}, {"dif_hierarchical": {"anchors": [1, 2]}}, "has all 2 items"),
    ],
)
def test_a_method_that_does_not_suit_some_cell_is_refused_at_once(
    tmp_path, design, methods, message
):
    design = {"n_persons": 20, "n_focal": 20, "n_items": 5} | design
    with pytest.raises(InputError, match=message):
        planned(tmp_path, generator="irt", design=design, methods=methods)
