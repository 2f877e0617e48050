"""The workflow as users run it."""

import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml
from click.testing import CliRunner

from irtstudy import load_results
from irtstudy.cli import main
from tests.studies import ROOT, TINY, run, run_here, tables


def snakemake(folder, *options):
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", *options]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def fit_files(root):
    return {path: path.stat().st_mtime_ns for path in root.glob("results/*/fits/*/*/*.parquet")}


def test_lint_is_clean_and_the_default_is_the_paper(tmp_path):
    snakemake(tmp_path, "--lint")
    assert "= 13,200 fits" in snakemake(tmp_path, "--dry-run", "--quiet")
    assert not (tmp_path / "results").exists()


def test_plain_snakemake_reads_yaml_1_2(tmp_path):
    text = "name: a\ndesign: {n_persons: 050, n_items: 5}\nmethods: {mml: }"
    (tmp_path / "c.yaml").write_text(text)
    options = "--configfile", "c.yaml", "--config", "design={n_items: 010}"
    assert "data/n50-k10-" in snakemake(tmp_path, "--dry-run", *options)


def test_a_mistake_in_the_config_stops_the_run_without_a_traceback(tmp_path):
    output = run(tmp_path, {"methods": {"wlsvm": None}}, succeeds=False)
    assert "Did you mean 'wlsmv'" in output
    assert "Traceback" not in output


def test_a_whole_run_equals_one_in_other_batches_on_one_core(tmp_path):
    root = tmp_path / "a folder's näme"
    output = run(root, {"batch_size": 3}, "--cores", "2")
    assert "= 8 fits, 8 still to run" in output
    assert "Report: results/tiny/report.html" in output
    assert len(fit_files(root)) == 4
    assert tables(root / "results/tiny") == tables(run_here(tmp_path).path)
    assert list(load_results(root / "results/tiny").config["methods"]) == list(TINY["methods"])

    run(root, {"batch_size": 3}, "--report", "snakemake.zip")
    assert any("figure4.png" in name for name in zipfile.ZipFile(root / "snakemake.zip").namelist())

    (root / "results/tiny/tables/performance.csv").unlink()
    output = run(root, {}, "--dry-run")
    assert "0 still to run" in output
    assert "rule summarise" in output
    assert "rule fit_" not in output


def test_a_study_grows_and_shrinks_without_redoing_a_fit(tmp_path):
    study, only_mml = tmp_path / "results/tiny", {"methods": {"mml": None}}
    run(tmp_path, only_mml | {"replications": 2})
    first_fits, first_tables = fit_files(tmp_path), tables(study)

    # As in results copied from elsewhere.
    shutil.rmtree(tmp_path / ".snakemake")
    shutil.rmtree(study / "data")
    larger = {"design": {"n_persons": [60, 70], "n_items": 6}}
    assert "= 16 fits, 14 still to run" in run(tmp_path, larger)
    grown = fit_files(tmp_path)
    assert first_fits.items() < grown.items()
    (tmp_path / "fresh").mkdir()
    assert tables(study) == tables(run_here(tmp_path / "fresh", **larger).path)

    run(tmp_path, only_mml | {"replications": 2})
    assert (fit_files(tmp_path), tables(study)) == (grown, first_tables)

    changed = {"methods": {"noncentered_cauchy": {"scale": 2}, "renamed": {"use": "mml"}}}
    assert "= 8 fits, 4 still to run" in run(tmp_path, changed, "--dry-run")


@pytest.mark.parametrize(
    ("options", "passed_on"),
    [("", "--cores all"), ("--cores all", "--cores all"), ("-c1", "--cores 1"), ("-j 1", "-j 1")],
)
def test_run_keeps_to_the_cores_asked_for(monkeypatch, options, passed_on):
    commands = []
    monkeypatch.setattr("os.execv", lambda _, command: commands.append(" ".join(command)))
    assert CliRunner().invoke(main, ["run", "quick", *options.split()]).exit_code == 0
    assert commands[0].endswith(f"profiles/default {passed_on}")


def test_status_counts_what_is_on_disk(tmp_path):
    folder = run_here(tmp_path, methods={"mml": None, "wlsmv": None})
    statuses = load_results(folder.path).fits.query("method == 'mml'")["status"].tolist()
    shutil.rmtree(folder.fits(folder.study.cells[0], folder.study.methods["wlsmv"]).folder)
    output = CliRunner().invoke(main, ["status", str(folder.path)]).output
    rows = {line.split()[0]: line.split()[1:] for line in output.splitlines() if line}
    counts = [statuses.count(s) for s in ("ok", "not_converged", "inadmissible", "failed")]
    assert rows["mml"] == [str(n) for n in (4, *counts, 0)]
    assert rows["wlsmv"] == ["0"] * 5 + ["4"]
    assert "Stopped before the end" in output
    assert "Time left" in output


@pytest.mark.usefixtures("cmdstan")
def test_the_quick_study_runs_on_stan_and_semopy(tmp_path):
    quick = ROOT / "config/quick.yaml"
    smaller = "replications=1", "design={n_persons: 100, n_items: 8}"
    smaller += ("mcmc={chains: 2, warmup: 100, iterations: 100}",)
    engines = "engine=stan", "sem_engine=semopy"
    snakemake(tmp_path, "summarise", "-c2", "--configfile", quick, "--config", *engines, *smaller)
    results = load_results(tmp_path / "results/quick")
    assert results.fits["method"].tolist() == list(yaml.safe_load(quick.read_text())["methods"])
    assert "failed" not in results.fits["status"].tolist()
    assert results.config["methods"]["centered_cauchy"]["engine"] == "stan"
    assert results.config["methods"]["wlsmv"]["sem_engine"] == "semopy"
    assert results.parameters.query("parameter == 'beta'")["correlation"].min() > 0.6
