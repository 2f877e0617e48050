"""Matching a built-in method to what a generator gives."""

import numpy as np

from irtstudy.errors import InputError
from irtstudy.estimators.methods import find_method
from irtstudy.estimators.settings import Settings
from irtstudy.study.dataset import DataSet
from irtstudy.study.record import StudyMethod
from irtstudy.validation import validate


def built_in_settings(method: StudyMethod, data: DataSet) -> Settings:
    """A built-in's settings for this data set, which it must be able to fit."""
    model = find_method(method.use).settings
    if pattern := method.settings.get("pattern") or data.given.get("pattern"):
        if "pattern" not in model.model_fields:
            raise InputError(f"{method.use} fits the 2PL, and the generator gives a factor model.")
        return validate(model, method.settings | {"pattern": pattern})
    answers = data.responses[~np.isnan(data.responses)]
    if len(strays := answers[(answers != 0) & (answers != 1)]):
        raise InputError(
            f"{method.use} fits the 2PL to answers of 0, 1 or NaN, "
            f"and the generator gives {strays[0]:g}."
        )
    return model(**method.settings)
