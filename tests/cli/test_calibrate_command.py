import json
import re
import shlex
import signal
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import irtstudy
from irtstudy.cli import main
from irtstudy.paths import BUNDLE


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path):
    with chdir(tmp_path):
        yield


def run(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def write_exam(n_persons=150, names=None, **changes):
    answers = pd.DataFrame(irtstudy.simulate(n_persons=n_persons, n_items=6, seed=0).responses)
    answers.columns = names or list("abcdef")
    answers.assign(**changes).to_csv("exam.csv", index=False)


def test_the_tutorial_runs_as_written():
    page = (BUNDLE / "docs/tutorial.md").read_text("utf-8")
    sessions = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    steps = re.findall(r"^\$ irtstudy (.*)\n((?:[^$].*\n)*)", sessions, re.MULTILINE)
    assert len(steps) == sessions.count("$ ") >= 4
    for command, shown in steps:
        result = run(command)
        assert result.exit_code == shown.startswith("Error"), result.output
        for line in shown.splitlines():
            # The sampler's figures differ from one processor to another.
            if line.startswith(("Method", "Reliability")):
                assert re.sub(r"[\d.]+", "#", line) in re.sub(r"[\d.]+", "#", result.output)
            else:
                assert line in result.output
    assert pd.read_csv("scores.csv", dtype=str)["id"][0] == "08070"
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, {})


def test_names_stay_text_in_the_report_and_in_a_spreadsheet():
    names = ["<script>alert(1)</script>", "=SUM(A1)", '"><img src=x>', "$\\frac$", "問題", "f"]
    write_exam(names=names, id=[f"=B{row}" for row in range(150)])
    assert run("calibrate exam.csv --out exam --method mml").exit_code == 0
    page = Path("exam/report.html").read_text("utf-8")
    assert "<script>alert" not in page and "<img src=x" not in page
    assert "&lt;script&gt;alert(1)" in page and page.count("<svg") == 6
    assert list(pd.read_csv("exam/items.csv")["item"]) == [names[0], "'=SUM(A1)", *names[2:]]
    assert run("score exam exam.csv --out scores.csv").exit_code == 0
    for table in map(pd.read_csv, ("exam/persons.csv", "scores.csv")):
        assert table["id"][0] == "'=B0" and (table["n_answered"] == 6).all()


def test_force_replaces_the_command_s_own_results_and_nothing_else():
    write_exam()
    calibrate = "calibrate exam.csv --out exam --method mml --draws"
    score = "score exam exam.csv --plausible-values 2 --out"
    for command, made in [(calibrate, Path("exam/items.csv")), (f"{score} s.csv", Path("s.csv"))]:
        assert run(command).exit_code == 0
        written = made.read_bytes()
        pd.read_csv(made).to_csv(made, sep=";", decimal=",", index=False, encoding="utf-8-sig")
        assert "--force" in run(command).output and made.read_bytes() != written
        assert run(f"{command} --force").exit_code == 0 and made.read_bytes() == written

        pd.read_csv(made).assign(notes="mine").to_csv(made, index=False)
        refusal = run(f"{command} --force")
        assert refusal.exit_code == 1 and f"{made} would be replaced" in refusal.output
        assert "mine" in made.read_text()
        made.write_bytes(written)

    before = {path: path.read_bytes() for path in Path("exam").iterdir()}
    for path in before:
        assert "would be replaced" in run(f"{score} {path} --force").output
    assert "summary.json" in run("factor exam.csv --model f=~a --out exam --force").output
    assert {path: path.read_bytes() for path in Path("exam").iterdir()} == before
    assert "itself" in run("score exam exam.csv --out exam.csv --force").output


def test_a_failed_fit_exits_non_zero_and_is_marked_in_every_file():
    import xarray

    write_exam()
    result = run("calibrate exam.csv --out exam --warmup 20 --iterations 8 --draws")
    assert result.exit_code == 1 and "Do not use these results" in result.output
    for name in ("items.csv", "persons.csv"):
        assert set(pd.read_csv(f"exam/{name}")["fit_status"]) == {"not_converged"}
    for name in ("summary.json", "calibration.json"):
        assert json.loads(Path("exam", name).read_text())["status"] == "not_converged"
    assert "Do not use these results" in Path("exam/report.html").read_text("utf-8")
    with xarray.open_datatree("exam/draws.nc") as draws:
        assert draws.attrs["status"] == "not_converged"
        assert draws.posterior["theta"].shape == (4, 8, 150)
    assert "cannot be used" in run("score exam exam.csv --out scores.csv").output


@pytest.mark.parametrize("method", ["mml", "wlsmv", "pairwise"])
def test_an_inadmissible_fit_still_gets_its_report(method):
    write_exam(g=lambda answers: answers.sum(axis=1) > 3)
    result = run(f"calibrate exam.csv --out exam --method {method}")
    assert result.exit_code == 1 and re.search("inadmissible: .*: g", result.output)
    assert "inadmissible" in Path("exam/report.html").read_text("utf-8")


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing(interruption):
    write_exam(1000)
    command = shlex.split("-um irtstudy calibrate exam.csv --out exam --iterations 500000")
    with subprocess.Popen(
        [sys.executable, *command],
        stdout=subprocess.PIPE,
        # Tests started in a shell's background inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert b"1,000 persons" in process.stdout.readline()
        process.send_signal(interruption)
    assert process.returncode and [path.name for path in Path().iterdir()] == ["exam.csv"]
