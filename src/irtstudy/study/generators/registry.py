"""The registry of data generators, and `simulate`."""

import json
import sys
import traceback
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from irtstudy.errors import InputError, did_you_mean
from irtstudy.functions import arguments_model, load_function
from irtstudy.study.dataset import DataSet
from irtstudy.validation import validate


@dataclass(frozen=True)
class Generator:
    # Called as function(rng, **design). Its signature is what a config is checked against.
    function: str
    # Stored data sets are reused until this changes, so raise it whenever they do.
    revision: int = 1


GENERATORS = {
    "two_pl": Generator("irtstudy.study.generators.irt:two_pl"),
    "irt": Generator("irtstudy.study.generators.irt:irt"),
    "ordinal_factor": Generator("irtstudy.study.generators.ordinal_factor:ordinal_factor"),
}


def simulate(generator: str | None = None, *, seed: int | None = None, **design: Any) -> DataSet:
    """One data set, as in `simulate(n_persons=100, n_items=25, seed=1)`.

    `design` takes what a config's design does. The result has `.responses` and `.truth`.
    The generator is `two_pl` or, if `design` has an argument such as `model` or `n_focal`, `irt`.
    """
    generator = generator or (
        "irt"
        if design.keys() & {"model", "n_focal", "booklets", "ability", "missing_by"}
        else "two_pl"
    )
    return generate(generator, design, np.random.SeedSequence(seed), Path.cwd())


def find_generator(name: str, folder: Path) -> Callable[..., Any]:
    """A built-in, or a user's `module:function` in `folder`."""
    if name not in GENERATORS and ":" not in name:
        raise InputError(
            f"There is no generator '{name}'. {did_you_mean(name, GENERATORS)} "
            "Your own is written module:function."
        )
    return load_function(GENERATORS[name].function if name in GENERATORS else name, folder)


def generate(
    name: str, design: dict[str, Any], seed: np.random.SeedSequence, folder: Path
) -> DataSet:
    function = find_generator(name, folder)
    with chdir(folder):
        arguments = validate(arguments_model(function, ("rng",)), design, "design")
        try:
            return _tidy(function(np.random.default_rng(seed), **dict(arguments)), name)
        except InputError:
            raise
        except Exception as error:
            if name in GENERATORS:
                raise
            raise InputError(f"{name} failed: {_described(error, function)}") from error


def _described(error: Exception, function: Callable[..., Any]) -> str:
    """The error, and the last line of the function's file that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    file = getattr(sys.modules.get(function.__module__), "__file__", None)
    own = [frame for frame in frames if frame.filename == file]
    place = (
        f"line {own[-1].lineno}, `{own[-1].line}`" if own else "its DataSet, which needs numbers"
    )
    return f"{type(error).__name__}: {error}, in {place}."


def _tidy(data: object, name: str) -> DataSet:
    if not isinstance(data, DataSet):
        raise InputError(f"{name} must return an irtstudy.DataSet, not {type(data).__name__}.")
    responses = np.ascontiguousarray(data.responses, dtype=float)
    if responses.ndim != 2 or not responses.size:
        raise InputError(f"{name} must give persons x items responses, not {responses.shape}.")
    truth = {key: np.asarray(value, dtype=float).ravel() for key, value in data.truth.items()}
    given = json.loads(json.dumps(data.given, default=lambda array: array.tolist()))
    return DataSet(responses, truth, given)
