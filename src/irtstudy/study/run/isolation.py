"""Running a method on many data sets. Users' code runs in a process that may hang or die."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from irtstudy.estimators.result import Fit, Status
from irtstudy.study.dataset import DataSet
from irtstudy.study.record import StudyMethod
from irtstudy.study.run.attempt import Outcome, attempt
from irtstudy.study.run.lifetime import end_now, end_with
from irtstudy.study.store.layout import StudyFolder
from irtstudy.study.user_code.methods import load_code

Fitter = Callable[[DataSet, np.random.SeedSequence], Outcome]


@contextmanager
def fitter(folder: StudyFolder, method: StudyMethod) -> Iterator[Fitter]:
    fit = partial(attempt, method, code_folder=folder.code_folder)
    if method.is_built_in:
        yield fit
        return

    from pebble import ProcessExpired, ProcessPool

    limit = folder.study.config["time_limit"]
    context = multiprocessing.get_context("spawn")
    start = partial(_start_worker, os.getpid(), method, folder.code_folder)
    pool = ProcessPool(1, context=context, initializer=start)

    def isolated(data: DataSet, seed: np.random.SeedSequence) -> Outcome:
        try:
            return pool.schedule(fit, [data, seed], timeout=limit).result()
        except TimeoutError:
            failure = Fit(Status.FAILED, f"time limit: no result after {limit:g} s")
            return Outcome(failure, limit, timed_out=True)
        except ProcessExpired as error:
            return Outcome(Fit(Status.FAILED, f"crashed: exit code {error.exitcode}"), np.nan)

    try:
        yield isolated
    finally:
        pool.stop()
        pool.join()


def _start_worker(parent: int, method: StudyMethod, code_folder: Path) -> None:
    end_with(parent)
    # The pool sends this at the time limit. A program that the method started must go too.
    signal.signal(signal.SIGTERM, end_now)
    # Loading is no part of a fit's time. If it fails, so does the fit, which says why.
    with suppress(Exception):
        load_code(method, code_folder)
