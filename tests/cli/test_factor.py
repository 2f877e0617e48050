import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from irtstudy import factor
from irtstudy.cli import main
from irtstudy.paths import BUNDLE
from tests.estimators.factor_data import ordinal
from tests.factor_analysis.surveys import survey

NAMES = ["<script>alert(1)</script>", "=SUM(A1)", "$x^$", *"defghi"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, shlex.split(line))


def save(answers, scales):
    frame = pd.DataFrame(answers, columns=NAMES).rename(index="{:04}".format)
    frame.to_csv("survey.csv", sep=";", decimal=",", index_label="id")
    pd.DataFrame({"scale": scales, "item": NAMES}).to_csv("key.csv", index=False)


def test_names_stay_text_and_nothing_is_overwritten(run, tmp_path):
    save(ordinal(), np.repeat(["<b>", "@g", "h"], 3))
    line = "factor survey.csv --model key.csv --out out --estimator wlsmv"
    assert "600 persons, 9 items" in run(f"{line} --scores").output
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "<script>alert" not in page
    assert "&lt;script&gt;alert" in page
    assert page.count("<img") == 3
    assert pd.read_csv("out/parameters.csv")["rhs"][1] == "'=SUM(A1)"
    assert pd.read_csv("out/scores.csv", dtype=str)["id"][7] == "0007"
    assert "--force" in run(line).output
    assert run(f"{line} --force --no-se --factors h").exit_code == 0
    assert not (tmp_path / "out/scores.csv").exists()


def test_a_boundary_solution_is_marked_in_every_file(run, tmp_path):
    answers = ordinal()
    answers[:, 5] = answers[:, 2]
    save(answers, "f")
    result = run("factor survey.csv --model key.csv --out out --estimator ulsmv")
    assert result.exit_code == 1
    assert "beyond 0.99 among $x^$, f" in result.output
    assert set(pd.read_csv("out/parameters.csv")["status"]) == {"inadmissible"}
    assert json.loads((tmp_path / "out/summary.json").read_text())["status"] == "inadmissible"
    assert "Do not use these estimates" in (tmp_path / "out/report.html").read_text("utf-8")


def test_the_manuals_examples_run(run, tmp_path):
    manual = (BUNDLE / "docs/factor.md").read_text("utf-8")
    for code in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(code, {})
    lines = re.findall(r"^irtstudy (factor .*)$", manual, re.MULTILINE)
    assert [run(line).exit_code for line in lines] == [0]
    assert json.loads((tmp_path / "survey/summary.json").read_text())["format_version"] == 1


def test_python_warns_of_what_the_command_does(run):
    answers = ordinal()
    answers[:, 5] = answers[:, 2]
    save(answers, "f")
    with pytest.warns(RuntimeWarning) as raised:
        factor("survey.csv", "key.csv")
    output = run("factor survey.csv --model key.csv --out out").output
    assert [output.count(str(warning.message)) for warning in raised] == [1]
    assert "Warning" not in output


def test_advice_that_names_an_option_is_printed_once(run):
    random = np.random.default_rng(0)
    shared = random.normal(size=(1000, 1)) + np.tile(random.normal(size=(1000, 3)), 3)
    save((shared + random.normal(size=(1000, 9)) > 0).astype(int), np.repeat(list("xyz"), 3))
    output = run("factor survey.csv --model key.csv --out out").output
    assert output.count("Merge them") == 1
    assert "(--factors)" in output


def test_an_empty_missing_option_accepts_a_code_that_is_out_of_order(run):
    data, model = survey(400, [0.7] * 6)
    data.mask(np.random.default_rng(0).random(data.shape) < 0.1, 0).to_csv("s.csv", index=False)
    line = f"factor s.csv --model '{model}' --out out --no-se"
    assert "--missing 0" in run(line).output
    assert run(f"{line} --missing ''").exit_code == 0
