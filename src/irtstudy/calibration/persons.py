"""Scoring people against a calibration."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from irtstudy.calibration.categories import as_categories, points
from irtstudy.calibration.checks.strange_codes import refuse_other_codes
from irtstudy.calibration.groups.file_population import with_population
from irtstudy.calibration.groups.grouping import Grouping, in_order_of
from irtstudy.calibration.item_table import estimate_columns
from irtstudy.calibration.storage.stored import StoredCalibration, load_calibration
from irtstudy.errors import InputError, check_seed, listed
from irtstudy.estimators.marginal.scoring import eap_scores
from irtstudy.models.irt import IrtModel
from irtstudy.names import words
from irtstudy.reading.formats import Source
from irtstudy.reading.reader import ResponseReader, Words

if TYPE_CHECKING:
    from irtstudy.calibration.result import Calibration

MAX_PLAUSIBLE_VALUES = 100


def score(
    calibration: "Calibration | str | os.PathLike[str]",
    responses: Source,
    *,
    fixed_items: bool = False,
    plausible_values: int = 0,
    group: Any = None,
    covariates: Words = None,
    seed: int = 0,
    **reading: Any,
) -> pd.DataFrame:
    """Score new people against the result of `calibrate`, or the folder that it was saved in.

    Items are matched by name (an array's, by position). Errors include the calibration's own,
    unless `fixed_items`. `plausible_values` adds that many draws of theta, as pv1, pv2, ...
    They come from the population that the file shows, by the column `group` and by `covariates`.
    With any of these three, `attrs["groups"]` and `attrs["regression"]` have its tables' rows.
    Other keywords are those of `read_responses`; `attrs["summary"]` says what was read.
    """
    if not 0 <= plausible_values <= MAX_PLAUSIBLE_VALUES:
        raise InputError(f"--plausible-values must be from 0 to {MAX_PLAUSIBLE_VALUES}.")
    if isinstance(calibration, str | os.PathLike):
        stored = load_calibration(Path(calibration))
    else:
        stored = calibration.stored.trusted()
    grouping = Grouping(in_order_of(responses, group), None, covariates)
    reader = _matching_reader(stored, responses, reading | {"facts": grouping.facts})
    model, items = (
        stored.irt_model(reader.items),
        stored.values(reader.items, imputed=not fixed_items),
    )
    check_seed(seed)
    parts, kept, scales = [], [], stored.scales(reader.items)
    for ids, answers in reader.chunks():
        if stored.spec.is_ordered:
            refuse_other_codes(answers, scales, ids, reader.items)
        values = as_categories(answers, scales)
        columns = person_columns(ids, values, points(answers, scales), model, items)
        parts.append(pd.DataFrame(columns, copy=False))
        kept += [values.astype(np.float16)] if plausible_values or grouping.is_given else []
    scores = pd.concat(parts, ignore_index=True)
    absent = f"\nNot in the data, so unanswered: {listed(reader.absent)}." if reader.absent else ""
    scores.attrs["summary"] = f"{reader.summary}{absent}"
    if not kept:
        return scores
    groups = grouping.of(reader, pd.Index(scores["id"]), np.ones(len(scores), bool))
    scores = scores if group is None else scores.assign(group=groups.labels)
    rng = np.random.default_rng(seed)
    return with_population(
        scores, np.concatenate(kept), model, items, groups, plausible_values, rng
    )


def person_columns(
    ids: pd.Index, responses: np.ndarray, n_right: np.ndarray, model: IrtModel, items: np.ndarray
) -> dict[str, Any]:
    n_answered = (responses == responses).sum(axis=1, dtype=np.int32)
    theta = estimate_columns("theta", eap_scores(responses, model, items))
    return {
        "id": ids,
        **theta,
        "n_answered": n_answered,
        "n_right": n_right,
        "scored": n_answered > 0,
    }


def _stored_key(
    stored: StoredCalibration, responses: Source, reading: dict[str, Any]
) -> dict[str, str]:
    """A bank may hold a keyed form beside one that came as 0 and 1, to which no key applies."""
    key = {item.name: item.key for item in stored.items if item.key}
    if key and (others := [item.name for item in stored.estimated if not item.key]):
        return {} if ResponseReader(responses, expected=others, **reading).items else key
    return key


def _matching_reader(
    stored: StoredCalibration, responses: Source, reading: dict[str, Any]
) -> ResponseReader:
    names = [item.name for item in stored.items]
    if isinstance(responses, np.ndarray | list):
        if np.shape(responses)[1:] != (len(names),):
            raise InputError(
                f"An array must have one column for each of the calibration's {len(names)} items, "
                f"but its shape is {np.shape(responses)}. A DataFrame's items are matched by name."
            )
        responses = pd.DataFrame(responses, columns=names, copy=False)
    already_scored = isinstance(responses, pd.DataFrame) and "summary" in responses.attrs
    if reading.get("key") is None and not already_scored:
        reading = reading | {"key": _stored_key(stored, responses, reading)}
    expected = {item.name: item.points for item in stored.estimated}
    if is_ordered := stored.spec.is_ordered:
        # The calibration knows which codes belong, as a few new persons cannot.
        reading = reading | {"missing": [*words(reading.get("missing")), ""]}
        if reading.get("categories") is None and not already_scored:
            reading["categories"] = stored.categories
        labels, (low, high) = (
            words(reading.get("categories")),
            max(i.scale.ends for i in stored.items),
        )
        if labels and (low, high) != (1, len(labels)):
            raise InputError(
                f"--categories lists {len(labels)} labels, which count from 1, and the "
                f"calibration's codes are {low} to {high}. List a label for each of them."
            )
    reader = ResponseReader(responses, expected=expected, ordinal=is_ordered, **reading)
    if not reader.items:
        raise InputError(
            f"None of the calibration's items ({listed(names, 6)}) is among the columns "
            f"({listed(reader.names, 6)}). Give the items the same names."
        )
    unknown = [name for name in reader.unexpected if name not in names]
    if reader.absent and unknown and reading.get("items") is None:
        raise InputError(
            f"The data lack the calibration's {listed(reader.absent, 6)}, but have "
            f"{listed(unknown, 6)}. If those are the same items, give them the same names; "
            "if not, say which items to score with --items."
        )
    return reader
