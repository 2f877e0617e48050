"""From the cells that were read to what is fitted: items, categories, persons and their groups."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from irtstudy.calibration.booklets import unequal_booklets
from irtstudy.calibration.categories import (
    RIGHT_OR_WRONG,
    Scale,
    as_categories,
    find_scales,
    with_turns,
)
from irtstudy.calibration.checks.design import check_design, check_links, check_method
from irtstudy.calibration.checks.strange_codes import refuse_codes_for_no_answer, refuse_other_codes
from irtstudy.calibration.groups.grouping import Groups
from irtstudy.calibration.groups.own_answers import refuse_own_answers
from irtstudy.calibration.item_table import items_not_to_fit
from irtstudy.calibration.linking.bank import Bank
from irtstudy.calibration.request import Request
from irtstudy.calibration.tuning import DEFAULT_METHOD, NORMAL_SLOPES
from irtstudy.errors import listed
from irtstudy.estimators.item_choice import is_adaptive
from irtstudy.estimators.methods import find_method
from irtstudy.models.irt import IrtModel
from irtstudy.models.items.two_pl import TWO_PL
from irtstudy.models.responses import Responses
from irtstudy.names import as_ranges
from irtstudy.reading.reader import ResponseReader


@dataclass(frozen=True)
class Sample:
    # The items that are left out, each with its flag, and the names and scales of the rest.
    unfit: dict[str, str]
    names: list[str]
    scales: list[Scale]
    # Everybody's answers to those, as codes and as categories.
    answers: np.ndarray
    everyone: np.ndarray
    # Who has any. What follows covers only them.
    has_answers: np.ndarray
    data: Responses
    groups: Groups
    model: IrtModel
    is_adaptive: bool
    # The one that the user named or that the design calls for.
    method: str | None
    bank: Bank | None
    notes: list[str]
    warnings: list[str]


def sample_of(
    frame: pd.DataFrame, reader: ResponseReader, request: Request, rows: np.ndarray | bool = True
) -> Sample:
    """Of all persons, or those of the mask `rows`. It refuses what cannot be fitted."""
    spec, method, bank = request.spec, request.method, request.bank
    answers = frame.to_numpy()
    unfit = items_not_to_fit(answers if rows is True else answers[rows], reader.items)
    is_fitted = [name not in unfit for name in reader.items]
    names, answers = list(compress(reader.items, is_fitted)), answers[:, is_fitted]
    is_blank = np.isnan(answers)
    has_answers = ~is_blank.all(axis=1) & rows
    given, has_gaps = answers[has_answers], bool(is_blank[has_answers].any())
    is_bayesian = find_method(method or DEFAULT_METHOD).is_bayesian
    warnings = check_design(given, names, is_bayesian or bool(bank), spec.is_ordered)
    groups = request.grouping.of(reader, frame.index, has_answers)
    declared = groups.group if len(groups.names) > 1 else None
    adaptive, notes = has_gaps and is_adaptive(given, declared), []
    if bank and spec.is_ordered:
        longer = [x.ends[0] for x in find_scales(answers, _declared(reader)) if x != RIGHT_OR_WRONG]
        bank = bank.counting_from(min(longer, default=0))

    def method_for(adaptive: bool) -> str | None:
        return method or (("mml" if spec.has_one_slope else NORMAL_SLOPES) if adaptive else None)

    def scales_for(adaptive: bool) -> list[Scale]:
        if not spec.is_ordered:
            return [RIGHT_OR_WRONG] * len(names)
        return _scales(
            answers, frame.index, names, reader, request, bank, method_for(adaptive), adaptive
        )

    everyone = as_categories(answers, scales := scales_for(adaptive))
    if not groups.is_plain:
        refuse_own_answers(everyone[has_answers], groups)
    booklet = unequal_booklets(everyone[has_answers], declared) if has_gaps else None
    if booklet is not None:
        notes = [_described(booklet, given, names, as_groups=declared is None)]
        cells = np.unique(groups.group * (booklet.max() + 1) + booklet, return_inverse=True)[1]
        groups = groups.with_booklets(booklet)
        if adaptive and not (adaptive := is_adaptive(given, cells)):
            everyone = as_categories(answers, scales := scales_for(adaptive))
    if method:
        check_method(method, given, names, adaptive, booklet is not None)
    if turned := [name for name, scale in zip(names, scales, strict=True) if scale.is_turned]:
        notes.append(f"Turned round, as worded in reverse: {listed(turned, len(turned))}.")
    data = Responses(everyone, np.array([len(s.codes) for s in scales])).of_persons(has_answers)
    model = spec.build(data.declared).within(groups.population(is_anchored=bool(bank)))
    if model.population and has_gaps:
        is_known = np.array([item is not None for item in bank.find(names)]) if bank else None
        check_links(model.population, groups.names, given, is_known)
    return Sample(
        unfit=unfit,
        names=names,
        scales=scales,
        answers=answers,
        everyone=everyone,
        has_answers=has_answers,
        data=data,
        groups=groups,
        model=model,
        is_adaptive=adaptive,
        method=method_for(adaptive),
        bank=bank,
        notes=notes,
        warnings=warnings + groups.warnings(),
    )


def _declared(reader: ResponseReader) -> range | None:
    return range(1, len(reader.categories) + 1) if reader.categories else None


def _scales(
    answers: np.ndarray,
    ids: pd.Index,
    names: list[str],
    reader: ResponseReader,
    request: Request,
    bank: Bank | None,
    method: str | None,
    adaptive: bool,
) -> list[Scale]:
    spec, declared = request.spec, _declared(reader)
    # Without a prior, a category that nobody chose has no finite estimate.
    may_drop = method == "mml" and not spec.own
    # An item left with two categories is a 2PL item, and must not be taken for one with guessing.
    scales = find_scales(
        answers, declared, (2 + (spec.first.binary != TWO_PL)) if may_drop else np.inf
    )
    known = bank.find(names) if bank else [None] * len(names)
    scales = [
        item.scale.within(scale) if item else scale
        for item, scale in zip(known, scales, strict=True)
    ]
    refuse_other_codes(answers, scales, ids, names)
    if not (declared or adaptive):
        refuse_codes_for_no_answer(answers, ids, names, reader.missing)
    if spec.turns_items and not adaptive:
        is_settled = np.array([item is not None for item in known])
        return with_turns(as_categories(answers, scales), scales, is_settled)
    return scales


def _described(booklet: np.ndarray, answers: np.ndarray, names: list[str], as_groups: bool) -> str:
    parts = []
    for number in range(booklet.max() + 1):
        items = np.flatnonzero((~np.isnan(answers[booklet == number])).mean(axis=0) > 0.5)
        parts.append(
            f"booklet {number + 1} has {listed(as_ranges(items.tolist(), names).split(','), 4)}"
        )
    role = "are fitted as groups" if as_groups else "enter as covariates"
    return f"The booklets' takers differ in ability, so the booklets {role}: {'; '.join(parts)}."
