"""The work of the rules `prepare` and `fit_*`."""

import itertools
from typing import Any

import numpy as np

from irtstudy.atomic import atomic_path
from irtstudy.errors import InputError
from irtstudy.estimators.result import Status
from irtstudy.study.record import Cell, StudyMethod
from irtstudy.study.run.attempt import attempt, shortened, to_row
from irtstudy.study.run.generation import generate_replication
from irtstudy.study.run.isolation import fitter
from irtstudy.study.store.data_files import read_data
from irtstudy.study.store.fit_files import write_fits
from irtstudy.study.store.layout import StudyFolder
from irtstudy.study.user_code.methods import stan_executable
from irtstudy.study.user_code.source import check_unedited

_TRIALS = 20
_TRIALS_THAT_MAY_HANG = 3


def try_method(folder: StudyFolder, method: StudyMethod) -> None:
    """Compile a method before the jobs that share it, and stop the study if it always fails."""
    study = folder.study
    by_size = sorted(study.cells, key=lambda cell: cell.shape[0] * cell.shape[1])
    cells = [by_size[i] for i in np.unique(np.linspace(0, len(by_size) - 1, _TRIALS).astype(int))]
    trials = itertools.islice(itertools.product(study.replications, cells), _TRIALS)
    if method.kind == "stan":
        stan_executable(method, folder.code_folder)  # outside any fit's time limit
    failures = []
    with fitter(folder, shortened(method)) as fit:
        for replication, cell in trials:
            data = generate_replication(folder, cell, replication)
            outcome = fit(data, cell.seed(replication, method.use))
            if outcome.fit.status != Status.FAILED:
                return
            failures.append(outcome)
            if sum(failure.timed_out for failure in failures) == _TRIALS_THAT_MAY_HANG:
                break
    label = next(label for label, other in study.methods.items() if other.key == method.key)
    raise InputError(
        f"Method '{label}' failed on each of the {len(failures)} data sets tried, so the study "
        f"stops. The first failure: {failures[0].fit.reason}\n{failures[0].traceback}"
    )


def fit_batch(folder: StudyFolder, cell: Cell, method: StudyMethod, batch: range) -> None:
    own_code = method.use, str(method.settings.get("model")), str(cell.arguments.get("model"))
    check_unedited(folder, *own_code)
    rows = []
    with fitter(folder, method) as fit:
        for replication, data in read_data(folder, cell, batch):
            if method.is_built_in and replication == batch.start:
                # Loading code is no part of the first fit's seconds.
                attempt(shortened(method), data, cell.seed(0), folder.code_folder)
            outcome = fit(data, cell.seed(replication, method.use))
            rows.append(to_row(outcome, data, replication))
            if folder.study.config["keep_draws"] and outcome.fit.draws:
                arrays: dict[str, Any] = {f"sampler/{k}": v for k, v in outcome.fit.sampler.items()}
                arrays |= outcome.fit.draws
                with atomic_path(folder.draws(cell, method, replication)) as temporary:
                    np.savez(temporary, **arrays)
    check_unedited(folder, *own_code)
    write_fits(rows, folder.fits(cell, method).path(batch))
