import numpy as np
import psutil
import pytest
import yaml
from click.testing import CliRunner

from irtstudy import InputError, load_results
from irtstudy.cli import main
from irtstudy.toolchains import find_rscript
from tests.studies import run, run_here

UNRULY = """
import os, pathlib, signal, subprocess, sys
import numpy as np

def fit(responses, rng):
    counter = pathlib.Path("calls")
    with counter.open("a") as file:
        file.write("x")
    match len(counter.read_text()):
        case 2: raise ZeroDivisionError("no luck")
        case 3: return {"alpha": np.full(6, np.nan)}
        case 4: return {"alpha": np.ones(5)}
        case 5:
            child = subprocess.Popen(["sleep", "600"])
            pathlib.Path("child").write_text(str(child.pid))
            child.wait()
        case 6: os.kill(os.getpid(), signal.SIGSEGV)
        case 7: sys.exit(3)
        case 8: return None
    return {"alpha": np.ones(6), "beta": np.zeros(6)}

def broken(responses, rng):
    return responses.no_such_attribute
"""


def test_a_bad_fit_costs_only_itself(tmp_path):
    (tmp_path / "unruly.py").write_text(UNRULY)
    folder = run_here(tmp_path, methods={"unruly:fit": None}, replications=9, time_limit=2)
    results = load_results(folder.path)
    assert results.fits["status"].tolist() == ["ok", *["failed"] * 7, "ok"]
    assert [reason.partition(":")[0] for reason in results.fits["reason"][1:-1]] == [
        *("raised ZeroDivisionError", "estimate is not finite", "wrong shape", "time limit"),
        *("crashed", "raised SystemExit", "raised TypeError"),
    ]
    row = results.performance.query("parameter == 'theta' and measure == 'rmse'").iloc[0]
    assert (row["n_used"], row["n_total"]) == (2, 9)
    child = int((tmp_path / "child").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_a_method_that_always_fails_stops_the_study_early(tmp_path):
    (tmp_path / "unruly.py").write_text(UNRULY)
    changes = {"methods": {"mine": {"use": "unruly:broken"}}, "replications": 500}
    output = run(tmp_path, changes, succeeds=False)
    assert "Method 'mine' failed on each of the 20 data sets tried" in output
    assert "return responses.no_such_attribute" in output
    assert not list(tmp_path.rglob("*.parquet"))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Runs one cell of the examples, with the lines for Stan and R uncommented."""
    folder = tmp_path_factory.mktemp("an example")
    assert CliRunner().invoke(main, ["init", str(folder), "--examples"]).exit_code == 0
    config = yaml.safe_load(
        (folder / "config.yaml")
        .read_text()
        .replace("# three_pl", "three_pl")
        .replace("# mirt", "mirt")
    )

    def run_example(label, n_persons, **changes):
        methods = {label: config["methods"][label], "mml": None}
        design = {"n_persons": n_persons, "n_items": 8}
        changes |= {"name": label, "replications": 1, "design": design, "methods": methods}
        results = load_results(run_here(folder, **config | changes).path)
        return results, *(results.estimates(m, "beta")["estimate"].to_numpy() for m in methods)

    return run_example


def test_the_python_example_is_near_maximum_likelihood(example):
    _, classical, mml = example("classical", 3000)
    assert np.corrcoef(classical, mml)[0, 1] > 0.98


def test_the_stan_example_reports_its_own_parameter(example, cmdstan):
    results, three_pl, mml = example("three_pl", 120, keep_draws=True)
    assert np.corrcoef(three_pl, mml)[0, 1] > 0.8
    guessing = results.estimates("three_pl", "guessing")["estimate"].item()
    [path] = results.folder.glob("draws/*/three_pl*/1.npz")
    assert 0 < guessing == pytest.approx(np.load(path)["guessing"].mean(), rel=1e-5)


def test_the_r_example_equals_mml(example):
    try:
        find_rscript()
    except InputError as error:
        pytest.skip(str(error))
    _, mirt, mml = example("mirt", 1000)
    np.testing.assert_allclose(mirt, mml, atol=0.01)
