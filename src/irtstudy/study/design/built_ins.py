"""Matching a built-in method to what a generator gives."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from irtstudy.errors import InputError
from irtstudy.estimators.methods import find_method
from irtstudy.estimators.settings import Settings
from irtstudy.models.irt import IrtModel, two_pl_model
from irtstudy.models.responses import Responses
from irtstudy.study.dataset import DataSet
from irtstudy.study.record import StudyMethod
from irtstudy.validation import validate

if TYPE_CHECKING:
    from irtstudy.models.factor import FactorModel


class Problem(NamedTuple):
    """What `run_method` takes after the method's name."""

    responses: Responses
    model: "IrtModel | FactorModel"
    settings: Settings


def built_in_settings(method: StudyMethod, data: DataSet) -> Settings:
    """A built-in's settings for this data set, which it must be able to fit."""
    entry = find_method(method.use)
    if pattern := method.settings.get("pattern") or data.given.get("pattern"):
        if not entry.fits_factor_models:
            raise InputError(f"{method.use} fits the 2PL, and the generator gives a factor model.")
        return validate(entry.settings, method.settings | {"pattern": pattern})
    if len(strays := Responses.right_or_wrong(data.responses).undeclared()):
        raise InputError(
            f"{method.use} fits the 2PL to answers of 0, 1 or NaN, "
            f"and the generator gives {strays[0]:g}."
        )
    return entry.settings(**method.settings)


def problem_of(method: StudyMethod, data: DataSet) -> Problem:
    settings = built_in_settings(method, data)
    if pattern := getattr(settings, "pattern", None):
        from irtstudy.models.factor import FactorModel  # loads SciPy

        return Problem(Responses(data.responses), FactorModel(np.array(pattern)), settings)
    responses = Responses.right_or_wrong(data.responses)
    return Problem(responses, two_pl_model(responses.n_items), settings)
