import numpy as np
import pandas as pd
import pytest

from irtstudy import DataSet, InputError, load_results
from irtstudy.reporting.drawing.panels import layout_of
from irtstudy.study.design.built_ins import problem_of
from irtstudy.study.design.resolve import resolve
from tests.studies import TINY, run_here

HERE = "tests.study.user_code.test_generators"


def coins(rng, wrong: int = 0):
    return DataSet(rng.choice([wrong, 1], (30, 4)), {}, {"scale": 9})


def faulty(rng, fault: str):
    return {"empty": DataSet(np.eye(0), {}), "text": DataSet([["a"]], {})}[fault]


def named(rng, shift: str):
    return coins(rng)


def scaled(responses, rng, scale: float):
    return {"scale": scale}


def config(**changes):
    return {"generator": f"{HERE}:coins", "design": {}, "replications": 1} | changes


@pytest.mark.parametrize("method", ["noncentered_cauchy", "mml", "wlsmv"])
def test_answers_that_the_2pl_cannot_take_are_refused(tmp_path, method):
    with pytest.raises(InputError, match="0, 1 or NaN, and the generator gives 2"):
        resolve(TINY | config(design={"wrong": 2}, methods={method: None}), tmp_path)


def test_what_is_given_does_not_replace_a_setting(tmp_path):
    methods = {"centered_cauchy": None, "wlsmv": {"pattern": [[1]] * 4}, "ulsmv": None}
    cauchy, *factor = resolve(TINY | config(methods=methods), tmp_path).methods.values()
    assert problem_of(cauchy, coins(np.random.default_rng(0)), tmp_path).settings.scale == 1
    two = [[1, 0], [1, 0], [0, 1], [0, 1]]
    data = DataSet(np.eye(4), {}, {"pattern": two})
    assert [problem_of(method, data, tmp_path).settings.pattern for method in factor] == [
        [[1]] * 4,
        two,
    ]


def test_a_required_argument_may_be_given_and_a_design_may_be_empty(tmp_path):
    results = load_results(run_here(tmp_path, **config(methods={f"{HERE}:scaled": None})).path)
    assert results.parameters["estimate"].tolist() == [9]
    assert (layout_of(results).along, layout_of(results).levels) == ("n_persons", [30])


def test_a_level_stays_text_in_a_spreadsheet_and_is_itself_in_python(tmp_path):
    levels = ["+1 SD", "=A1", "none"]
    study = config(generator=f"{HERE}:named", design={"shift": levels})
    folder = run_here(tmp_path, **study).path
    for name in ("performance", "contrasts"):
        written = pd.read_csv(folder / "tables" / f"{name}.csv")["shift"]
        assert list(written.unique()) == ["'+1 SD", "'=A1", "none"]
        assert list(getattr(load_results(folder), name)["shift"].unique()) == levels


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("other", r"faulty failed: KeyError: 'other', in line \d+, `return \{"),
        ("text", "in its DataSet, which needs numbers"),
        ("empty", r"persons x items responses, not \(0, 0\)"),
    ],
)
def test_a_generator_s_fault_is_named(tmp_path, fault, message):
    with pytest.raises(InputError, match=message):
        resolve(TINY | config(generator=f"{HERE}:faulty", design={"fault": fault}), tmp_path)
