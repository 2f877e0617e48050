"""Users' own methods: Python functions and Stan programs."""

from collections.abc import Mapping
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from irtstudy.estimators.bayes.summary import summarise
from irtstudy.estimators.result import Estimate, Fit, PValues, Runtime, Status
from irtstudy.estimators.settings import Mcmc
from irtstudy.functions import arguments_model, load_function
from irtstudy.models.irt import two_pl_model
from irtstudy.study.dataset import DataSet
from irtstudy.study.record import StudyMethod
from irtstudy.study.user_code.scores import with_scores

# Stored fits of users' methods are reused until this changes, so raise it whenever they do.
REVISION = 2


class StanProgram(Mcmc):
    """The settings of a method whose `use` is a .stan file."""

    data: dict[str, Any] = Field({}, description="passed to the program beside the responses")

    def identity(self) -> dict[str, Any]:
        return super().identity() | self.model_dump(mode="json", include={"data"})


def load_code(method: StudyMethod, folder: Path) -> None:
    if method.kind == "function":
        load_function(method.use, folder)


def run_function(
    method: StudyMethod, data: DataSet, seed: np.random.SeedSequence, folder: Path
) -> Fit:
    function = load_function(method.use, folder)
    model = arguments_model(function, ("responses", "rng"))
    with chdir(folder):
        settings = dict(model(**data.arguments(model.model_fields) | method.settings))
        result = function(data.responses.copy(), np.random.default_rng(seed), **settings)
    return with_scores(_as_fit(result), data)


def run_stan(method: StudyMethod, data: DataSet, seed: np.random.SeedSequence, folder: Path) -> Fit:
    from irtstudy.estimators.bayes import stan_engine

    settings = StanProgram(**method.settings)
    given = {key: value for key, value in data.given.items() if not isinstance(value, str)}
    inputs = stan_engine.response_data(data.responses) | given | settings.data
    executable = stan_executable(method, folder)
    sample = partial(stan_engine.sample, executable, inputs, settings, seed, Runtime())
    model = two_pl_model(data.responses.shape[1])
    return with_scores(summarise(sample, model, is_foreign=True), data)


def stan_executable(method: StudyMethod, folder: Path) -> Path:
    from irtstudy.estimators.bayes.stan_compiler import compile_program

    return compile_program(folder / method.use)


def _as_fit(result: Any) -> Fit:
    if isinstance(result, Mapping):
        result = Fit(Status.OK, estimates=dict(result))
    if not isinstance(result, Fit):
        raise TypeError(f"a method returns a dict of estimates or a Fit, not {type(result)}")
    if result.status == Status.OK and not (result.estimates or result.tests):
        raise ValueError("the method returned no estimates")
    tests = {name: x for name, x in result.estimates.items() if isinstance(x, PValues)}
    estimates = {name: x for name, x in result.estimates.items() if name not in tests}
    for name in (*result.estimates, *result.tests, *result.diagnostics):
        if not str(name).isidentifier() or name == "fit":
            raise ValueError(f"{name!r} cannot name a parameter, test or diagnostic")
    return replace(
        result,
        status=Status(result.status),
        reason=str(result.reason),
        estimates={name: _as_estimate(name, value) for name, value in estimates.items()},
        tests={name: _as_p_values(name, x) for name, x in (tests | result.tests).items()},
        diagnostics={name: float(value) for name, value in result.diagnostics.items()},
    )


def _as_p_values(name: str, given: Any) -> PValues:
    try:
        values = np.asarray(given.values if isinstance(given, PValues) else given, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"the p-values of {name} are not an array of numbers") from None
    if not values.size:
        raise ValueError(f"{name} has no p-values. NaN stands for a test that was not made")
    return PValues(values.ravel())


def _as_estimate(name: str, given: Any) -> Estimate:
    if isinstance(given, Estimate):
        parts = [given.value, given.sd, given.lower, given.upper]
    else:
        parts = [given, *[np.full(np.shape(given), np.nan)] * 3]
    arrays = [np.asarray(part, dtype=float).ravel() for part in parts]
    if len({len(array) for array in arrays}) > 1:
        raise ValueError(f"the estimates, SDs and intervals of {name} differ in length")
    return Estimate(*arrays)
