"""Codes that would pass for a category of an ordered item, and are probably none."""

import numpy as np
import pandas as pd

from irtstudy.calibration.categories import Scale
from irtstudy.errors import InputError
from irtstudy.names import joined

_MOST_ITEMS, _MOST_PERSONS = 150, 20_000
# A 0 that is this many times rarer than 1, and in few items, is a slip or a blank.
_RARER = 20


def refuse_other_codes(
    answers: np.ndarray, scales: list[Scale], ids: pd.Index, names: list[str]
) -> None:
    low, high = np.transpose([scale.ends for scale in scales])
    for person, item in np.argwhere((answers < low) | (answers > high))[:1]:
        raise InputError(
            f"Person {ids[person]}, item '{names[item]}': {answers[person, item]:g} is not among "
            f"that item's codes, {low[item]} to {high[item]}. Correct it, or if it means no "
            "answer, add it to --missing."
        )


def refuse_codes_for_no_answer(
    answers: np.ndarray, ids: pd.Index, names: list[str], missing: list[str]
) -> None:
    """Next to the scale, as 0 is beside 1 to 5. `missing` has the codes that the user gave."""
    is_long = np.fmax.reduce(answers) - np.fmin.reduce(answers) > 1
    if "" in missing or not is_long.any():
        return
    is_zero = (answers == 0) & is_long
    is_rare = is_zero.sum() * _RARER < np.sum((answers == 1) & is_long)
    if is_rare and 0 < 2 * is_zero.any(axis=0).sum() < is_long.sum() and np.nanmin(answers) == 0:
        person, item = np.argwhere(is_zero)[0]
        raise InputError(
            f"Person {ids[person]}, item '{names[item]}': 0 occurs in few items, and far less "
            "often than 1. Correct it, or if it means no answer, add it to --missing. If it "
            "belongs to the scale, give --missing ''.",
            {"missing": joined([*missing, "0"])} if is_long.all() else None,
        )
    from irtstudy.estimators.ordinal.checks.missing_codes import refuse_missing_codes
    from irtstudy.estimators.ordinal.tables import PairTables, as_bytes

    sample = answers[:: 1 + len(answers) // _MOST_PERSONS]
    items = np.flatnonzero(np.fmax.reduce(sample) > np.fmin.reduce(sample))[:_MOST_ITEMS]
    if len(items) > 2:
        tables = PairTables([as_bytes(sample[:, items])])
        with np.errstate(all="ignore"):
            refuse_missing_codes(
                tables, [names[i] for i in items], np.ones((len(items), 1)), missing
            )
