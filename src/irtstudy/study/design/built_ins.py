"""Matching a built-in method to what a generator gives."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from irtstudy.errors import InputError
from irtstudy.estimators.methods import check_fits, find_method
from irtstudy.estimators.settings import Dif, Settings
from irtstudy.models.catalogue import find_model
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses
from irtstudy.study.dataset import DataSet
from irtstudy.study.design.groups import declared_population
from irtstudy.study.record import StudyMethod
from irtstudy.validation import validate

if TYPE_CHECKING:
    from irtstudy.models.factor import FactorModel


class Problem(NamedTuple):
    """What `run_method` takes after the method's name."""

    responses: Responses
    model: "IrtModel | FactorModel"
    settings: Settings


def problem_of(method: StudyMethod, data: DataSet, folder: Path) -> Problem:
    """A built-in's task on this data set, which it must be able to fit."""
    entry, answers = find_method(method.use), data.responses
    population = declared_population(data)
    if population and entry.fits_factor_models:
        raise InputError(
            f"{method.use} cannot fit groups, and the generator gives {population.n_groups}. "
            "Remove the method, or the groups."
        )
    if pattern := method.settings.get("pattern") or data.given.get("pattern"):
        if not entry.fits_factor_models:
            raise InputError(
                f"{method.use} fits an item model, and the generator gives a factor model."
            )
        from irtstudy.models.factor import FactorModel  # loads SciPy

        settings = validate(entry.settings, method.settings | {"pattern": pattern})
        return Problem(Responses(answers), FactorModel(np.array(pattern)), settings)
    name = (
        None
        if entry.fits_factor_models
        else method.settings.get("model") or data.given.get("model")
    )
    spec = find_model(name, folder)
    check_fits(method.use, spec)
    responses = Responses.right_or_wrong(answers)
    if spec.is_ordered:
        declared = data.given.get("n_categories") or np.fmax.reduce(answers, initial=1) + 1
        responses = Responses(answers, np.broadcast_to(declared, answers.shape[1]).astype(int))
    if len(strays := responses.undeclared()):
        codes = "whole numbers from 0, within n_categories," if spec.is_ordered else "0, 1 or NaN,"
        raise InputError(
            f"{method.use} fits {spec.name} to answers of {codes} "
            f"and the generator gives {strays[0]:g}."
        )
    model = spec.build(responses.declared).within(population)
    if isinstance(settings := entry.settings(**method.settings), Dif):
        _check_dif(method.use, model, settings)
    return Problem(responses, model, settings)


def _check_dif(name: str, model: IrtModel, settings: Dif) -> None:
    if model.population is None:
        raise InputError(
            f"{name} compares groups, and the data have only one. Use the generator irt with "
            "n_focal, or one of your own that gives a `group`."
        )
    anchors = set(settings.anchors or ())
    if (last := max(anchors, default=0)) > model.n_items:
        raise InputError(f"anchors has item {last}, and the items run from 1 to {model.n_items}.")
    if len(anchors) == model.n_items:
        raise InputError(f"anchors has all {model.n_items} items. Leave out those to be tested.")
