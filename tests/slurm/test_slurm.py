"""Run by `make test-slurm`, beside the private cluster of cluster.sh."""

import os
import subprocess

import yaml

from tests.studies import IS_LONG, ROOT, run_here, start, tables, wait_until


def running_fit():
    listing = ["squeue", "--noheader", "--states=RUNNING", "--format=%i %k"]
    lines = subprocess.check_output(listing, text=True).splitlines()
    return next((line.split()[0] for line in lines if "fit_bayesian" in line), None)


def test_the_quick_study_gives_the_local_tables_though_a_job_is_cancelled(tmp_path):
    assert os.environ.get("IRTSTUDY_TEST_CLUSTER"), "this would use the machine's own Slurm"
    quick = yaml.safe_load((ROOT / "config/quick.yaml").read_text("utf-8"))
    if not IS_LONG:
        quick["design"] |= {"n_persons": 100, "n_items": 25}
        quick["methods"] = {"centered_cauchy": None, "wlsmv": None}
    expected = tables(run_here(tmp_path, **quick).path)

    root = tmp_path / "cluster"
    eager = "--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"
    process = start(root, quick, "--profile", "slurm", *eager)
    cancelled = wait_until(lambda: process.poll() is not None or running_fit(), 300)
    assert process.poll() is None, process.stdout.read()
    subprocess.run(["scancel", cancelled], check=True)
    output, _ = process.communicate(timeout=1800)

    assert process.returncode == 0, output
    assert tables(root / "results/quick") == expected
    assert (root / "results/quick/report.html").exists()
    assert f"SLURM-job '{cancelled}' failed" in output
    if not IS_LONG:  # Slurm forgets a job after five minutes
        listing = ["squeue", "--noheader", "--states=all", "--sort=i", "--format=%k %m"]
        jobs = subprocess.check_output(listing, text=True).splitlines()
        first, retry = (int(job.split()[-1][:-1]) for job in jobs if "fit_bayesian" in job)
        assert retry == 2 * first
