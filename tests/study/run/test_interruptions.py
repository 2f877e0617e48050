"""Whatever stops a run, the same command finishes it with the same tables."""

import base64
import os
import random
import resource
import signal
import time
from contextlib import suppress

import psutil
import pytest
from click.testing import CliRunner

from irtstudy.cli import main
from irtstudy.errors import InputError
from irtstudy.study.analysis.finish import finish
from irtstudy.study.store.data_files import read_data
from irtstudy.study.store.lock import is_running
from tests.studies import IS_LONG, run, run_here, start, tables, wait_until

KILLS = 20 if IS_LONG else 2
OPTIONS = ("--cores", "2") if IS_LONG else ("--cores", "2", "summarise")
SLOW = "import time\ndef fit(responses, rng):\n    open('started', 'w')\n    time.sleep(600)"


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    root = tmp_path_factory.mktemp("undisturbed")
    expected = tables(run_here(root).path)
    process = start(root / "timed", {"batch_size": 2}, *OPTIONS)
    began = time.monotonic()
    process.communicate()
    return expected, time.monotonic() - began


@pytest.mark.parametrize("trial", range(KILLS))
def test_a_killed_run_resumes(tmp_path, undisturbed, trial):
    expected, seconds = undisturbed
    process = start(tmp_path, {"batch_size": 2}, *OPTIONS, start_new_session=True)
    # One moment from each part of the run, so that the few of a short test are spread out.
    time.sleep(0.9 * seconds * (trial + random.Random(trial).random()) / KILLS)
    with suppress(ProcessLookupError):
        (os.killpg if trial % 2 else os.kill)(process.pid, signal.SIGKILL)
    process.wait()
    process.stdout.close()
    run(tmp_path, {"batch_size": 2}, *OPTIONS)
    assert tables(tmp_path / "results/tiny") == expected


def test_a_kill_between_a_files_last_byte_and_snakemakes_note_of_it(tmp_path):
    run(tmp_path, None, "--cores", "1", "--until", "generate")
    [data] = tmp_path.glob("results/tiny/data/*/*.npz")
    marker = base64.urlsafe_b64encode(bytes(data.relative_to(tmp_path))).decode()
    (tmp_path / ".snakemake/incomplete" / marker).write_text('{"external_jobid": null}')
    run(tmp_path)
    assert (tmp_path / "results/tiny/tables/performance.csv").exists()


def test_a_second_run_is_refused_and_no_job_outlives_the_first(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    changes, study = {"methods": {"slow:fit": None}}, tmp_path / "results/tiny"
    first = start(tmp_path, changes)
    try:
        wait_until((tmp_path / "started").exists)
        jobs = psutil.Process(first.pid).children(recursive=True)
        output = run(tmp_path, changes, succeeds=False)
        assert "Another run is at work in results/tiny" in output
        assert "Traceback" not in output
        assert "Running" in CliRunner().invoke(main, ["status", str(study)]).output
    finally:
        first.kill()
        first.wait()
        first.stdout.close()

    def is_gone(job):
        with suppress(psutil.NoSuchProcess):
            return job.status() == psutil.STATUS_ZOMBIE
        return True

    assert len(jobs) >= 2
    wait_until(lambda: all(map(is_gone, jobs)), 20)
    assert not is_running(study)


def test_a_disk_that_takes_no_more_gives_a_message_and_no_table(tmp_path, undisturbed):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    output = run(tmp_path, succeeds=False, preexec_fn=limit_file_size)
    assert "Cannot write to results/tiny" in output
    assert not list(tmp_path.glob("results/tiny/tables/*"))
    run(tmp_path)
    assert tables(tmp_path / "results/tiny") == undisturbed[0]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:1500] + bytes(50) + b[1550:]],
    ids=["cut short", "empty", "overwritten"],
)
def test_a_damaged_file_is_named_and_gives_no_table(tmp_path, damage):
    folder = run_here(tmp_path, methods={"mml": None})
    for path in (*folder.path.glob("fits/*/*/*"), *folder.path.glob("data/*/*")):
        path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"1-4\.parquet is damaged"):
        finish(folder)
    assert not (folder.path / "study.json").exists()
    with pytest.raises(InputError, match=r"1-4\.npz is damaged"):
        list(read_data(folder, folder.study.cells[0], range(1, 5)))
