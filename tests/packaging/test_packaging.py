"""Run by `make test-packaging`. It installs the last commit, so it needs a package index."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.studies import IS_LONG, ROOT

CASES = [("wheel", "3.13"), ("git", "3.11")]
if IS_LONG:
    CASES += [("wheel", "3.11"), ("git", "3.13")]
SMALLER = [
    *("--config", "replications=2", "design={n_persons: 100, n_items: 10}"),
    "mcmc={warmup: 100, iterations: 100}",
]


def call(*command, cwd):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def interpreter(version):
    """uv finds or fetches a Python by its number, but not one that pyenv keeps off the PATH."""
    return next(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"), version)


@pytest.mark.parametrize(("source", "python"), CASES)
def test_an_installed_package_runs_the_quick_study(tmp_path, source, python):
    package = f"irtstudy @ git+{ROOT.as_uri()}"
    if source == "wheel":
        call("uv", "build", "--out-dir", tmp_path / "dist", cwd=ROOT)  # by way of the sdist
        [package] = tmp_path.glob("dist/*.whl")
    call("uv", "venv", "--python", interpreter(python), "env", cwd=tmp_path)
    call("uv", "pip", "install", "--python", "env/bin/python", package, cwd=tmp_path)

    irtstudy = tmp_path / "env/bin/irtstudy"
    call(irtstudy, "init", "mine", "--examples", cwd=tmp_path)
    assert (tmp_path / "mine/three_pl.stan").exists()
    if source == "git" and not IS_LONG:  # each install compiles the estimators anew
        call(irtstudy, "run", "quick", "--until", "generate", cwd=tmp_path)
        assert len(list(tmp_path.glob("results/quick/data/*/*.npz"))) == 6
        return
    call(irtstudy, "run", "quick", *([] if IS_LONG else SMALLER), cwd=tmp_path)
    assert "Finished" in call(irtstudy, "status", "results/quick", cwd=tmp_path)
    assert (tmp_path / "results/quick/figures/figure4.pdf").exists()
