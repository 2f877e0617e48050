"""The groups that a generator declares, and their estimates under the names of their truth."""

from dataclasses import astuple, replace

import numpy as np

from irtstudy.errors import InputError
from irtstudy.estimators.result import Estimate, Fit
from irtstudy.models.population import MEANS, SDS, Population
from irtstudy.study.dataset import FOCAL_NAMES, DataSet

_PLACE = "The generator's given['group']"


def declared_population(data: DataSet) -> Population | None:
    """None for one group. Group 0 is the reference."""
    if (labels := data.given.get("group")) is None:
        return None
    if not isinstance(labels, list) or len(labels) != len(data.responses):
        raise InputError(f"{_PLACE} must have one value for each of {len(data.responses)} persons.")
    for person, label in enumerate(labels, 1):
        if not (isinstance(label, int | float) and label >= 0 and label % 1 == 0):
            raise InputError(
                f"{_PLACE} is {label!r} for person {person}. "
                "Number the groups from 0, which is the reference."
            )
    numbers = set(labels)
    if empty := set(range(len(numbers))) - numbers:
        raise InputError(
            f"{_PLACE} puts nobody in group {min(empty)}. Number the groups from 0, without gaps."
        )
    return Population.of(np.array(labels, int), reference=0) if len(numbers) > 1 else None


def with_focal_groups(fit: Fit) -> Fit:
    """The reference's mean and SD are fixed, and would dilute bias and coverage."""
    estimates, draws = dict(fit.estimates), dict(fit.draws)
    for name, focal in zip((MEANS, SDS), FOCAL_NAMES, strict=True):
        if name in estimates:
            estimates[focal] = Estimate(*(part[1:] for part in astuple(estimates.pop(name))))
        if name in draws:
            draws[focal] = draws.pop(name)[..., 1:]
    return replace(fit, estimates=estimates, draws=draws)
