"""From columns of facts about persons to the terms of a regression."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irtstudy.calibration.groups.labels import levels
from irtstudy.errors import InputError
from irtstudy.models.population import centred_within
from irtstudy.reading.cells import MISSING_CODE

MAX_TERMS = 100
# A column with this share of numbers is taken for numbers, and the rest for slips.
_MOSTLY = 0.8
_FAR_OUT = 5  # SDs


class Term(NamedTuple):
    name: str
    values: np.ndarray


def terms_of(cells: pd.Series, ids: pd.Index) -> list[Term]:
    """Numbers enter as they are, and text as a 0 or 1 for each label but the first.

    A missing number counts as the mean, and a further term tells those persons from the rest.
    """
    name, is_given = str(cells.name), (cells != "").to_numpy()
    plain = cells.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
    numbers = pd.to_numeric(plain, errors="coerce").to_numpy(float, na_value=np.nan)
    is_number = np.isfinite(numbers)
    if is_number.sum() <= _MOSTLY * is_given.sum():
        labels, codes = levels(cells)
        if len(labels) > MAX_TERMS:
            raise InputError(
                f"--covariates: {name} has {len(labels):,} different labels, and the limit is "
                f"{MAX_TERMS}. Join some, or leave it out."
            )
        return indicators(name, labels, codes)
    for row in np.flatnonzero(is_given & ~is_number)[:1]:
        raise InputError(
            f"--covariates: {name} holds numbers, but '{cells.iloc[row]}' for the person "
            f"'{ids[row]}'. Write a number there, or leave the cell empty."
        )
    _refuse_misread(name, cells[is_given], numbers[is_given])
    filled = Term(name, np.where(is_given, numbers, numbers[is_given].mean()))
    return [filled] if is_given.all() else [filled, Term(f"{name} is missing", 1.0 * ~is_given)]


def _refuse_misread(name: str, cells: pd.Series, numbers: np.ndarray) -> None:
    commas = cells[cells.str.contains(",")]
    if len(commas) and commas.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
        raise InputError(
            f"--covariates: in {name}, the comma of '{commas.iloc[0]}' may mark thousands or "
            "decimals. Write the numbers without it, or with a decimal point."
        )
    for end in (numbers.min(), numbers.max()):
        rest = numbers[numbers != end]
        may_be_code = MISSING_CODE.fullmatch(f"{end:.15g}") and len(rest) > len(numbers) / 2
        if may_be_code and np.abs(rest - end).min() > _FAR_OUT * rest.std() > 0:
            raise InputError(
                f"--covariates: {name} has {end:.15g}, far from all its other numbers. If that "
                "means no answer, leave those cells empty."
            )


def indicators(name: str, labels: list[str], codes: np.ndarray) -> list[Term]:
    return [
        Term(f"{name}: {label} against {labels[0]}", 1.0 * (codes == code))
        for code, label in enumerate(labels[1:], 1)
    ]


def with_new_terms(terms: list[Term], more: list[Term], group: np.ndarray) -> list[Term]:
    """`terms`, and those of `more` that do not follow from the groups and the terms before them."""
    kept = list(terms)
    basis = np.empty((len(terms) + len(more), len(group)))
    size = 0
    for number, term in enumerate([*terms, *more]):
        rest = centred_within(group, term.values)
        rest -= (basis[:size] @ rest) @ basis[:size]
        if (length := np.linalg.norm(rest)) > 1e-12 * np.linalg.norm(term.values):
            basis[size], size = rest / length, size + 1
            kept += [term] * (number >= len(terms))
    return kept
