"""What cells that are no answers probably are, and what to do about them."""

import re
from collections import Counter

import numpy as np

from irtstudy.errors import listed
from irtstudy.names import joined
from irtstudy.numerics.seriation import label_scores
from irtstudy.reading.cells import MISSING_CODE, Coding, as_number, canonical
from irtstudy.reading.columns import Profile
from irtstudy.reading.table import UNCALCULATED, Table

Places = dict[str, tuple[int, int]]  # by cell, its first record and column
Fix = dict[str, str]
_COMMON, _MOST_TOLD = 0.15, 8
_LIKE_AN_ANSWER = re.compile(r"[a-j+y]|yes|no|right|wrong|(in)?correct|.*(agree|\d).*|.{30,}")
_MEANS_NO_ANSWER = re.compile(
    rf"{MISSING_CODE.pattern}|(do.*t know|prefer not|no answer|not appl).*"
)
_LOW_LABEL = re.compile(r"\b(dis|in|un|never|not?\b|wrong)")


def explain(
    table: Table, coding: Coding, items: dict[int, Profile], strays: Places, apart: Places
) -> tuple[list[str], Fix]:
    """Sentences, and the options that are safe to add. `apart` has the codes off the scale."""
    counts, places = sum((p.counts for p in items.values()), Counter[str]()), strays | apart
    codes = {cell for cell in places if _MEANS_NO_ANSWER.fullmatch(canonical(cell))} | {*apart}
    plain = {canonical(cell) for cell in places.keys() - codes - {UNCALCULATED}}
    faults, fix, told = _whole_columns(table, coding, items, plain)
    missing = list(filter(None, coding.missing))
    cells = sorted((cell for cell in places if canonical(cell) not in told), key=places.__getitem__)
    for cell in cells[:_MOST_TOLD]:
        number = as_number(cell)
        is_rare = counts[canonical(cell)] <= max(2, _COMMON * counts.total())
        is_word = number is None and not (coding.codes or _LIKE_AN_ANSWER.fullmatch(cell.lower()))
        fault, advice = f"is not {coding.expectation(items[places[cell][1]].points)}", "Correct it."
        if cell == UNCALCULATED:
            fault, advice = "stands for a formula", "Open the file in a spreadsheet, and save it."
        elif cell in codes and items[places[cell][1]].counts.keys() == {"0", canonical(cell)}:
            advice = f"If the item is worth that many points, end its name with /{cell}."
        elif is_rare and (cell in codes or is_word):
            fix["missing"] = joined(missing := [*missing, cell])
            advice = "Correct it, or if it means no answer, add it to --missing."
        elif cell in codes or number is None:
            advice = "Correct it, or declare it as a category, an option or a code for no answer."
        elif coding.options and number in (0, 1):
            advice = "If cells already hold 1 for right and 0 for wrong, give --key ''."
        if cell in apart:
            fault = "lies apart from the scale"
            advice += " If it belongs, give --missing ''."
        faults.append(f"{table.place(*places[cell])}: '{cell[:60]}' {fault}. {advice}")
    return faults + ["More values are no answers."] * (len(cells) > _MOST_TOLD), fix


def _whole_columns(
    table: Table, coding: Coding, items: dict[int, Profile], strays: set[str]
) -> tuple[list[str], Fix, set[str]]:
    """Strays that recur in a column are answers of another kind. Also gives those explained."""
    own = {i: strays - {p.points or "1"} for i, p in items.items() if p.is_few}
    used = {i: sum(items[i].counts[cell] for cell in own[i]) for i in own}
    columns = [i for i in used if used[i] > max(2, 0.02 * items[i].filled)]
    cells = {c for i in columns for c in items[i].counts if not MISSING_CODE.fullmatch(c)}
    found, fix = sorted(cell for cell in cells if as_number(cell) is not None), Fix()
    if len(found) > 1 and coding.is_points and strays.intersection(found):
        advice = "If these are the options chosen, give --key. For ratings, give --model graded."
        if "0" in found:
            advice = "They are partial-credit items, and this model takes only wrong and right. "
            advice += "Give --model gpcm for points, or --model graded for ratings."
        elif len(found) == 2:
            advice = "If the lower is wrong and the higher right, list them in --categories."
    elif columns := [
        i for i in columns if not (items[i].answers or coding.codes or coding.options)
    ]:
        found = _in_order([items[i] for i in columns], strays)
        advice = "Give --key for options, or --categories for wrong and right. "
        advice += "For ratings, give --model graded."
        if coding.ordinal or (len(found) == 2 and _LOW_LABEL.search(found[0].lower())):
            fix["categories"] = joined(found)
            advice = "List them in --categories, lowest first. Check the order: it is a guess."
    else:
        return [], fix, set()
    names = listed([table.names[i] for i in columns], 8)
    return (
        [f"{table.label}: {names} hold {listed(found, 30)}. {advice}"],
        fix,
        set(map(canonical, found)),
    )


def _in_order(items: list[Profile], strays: set[str]) -> list[str]:
    spelt = {canonical(cell): cell for p in items for cell in p.cells if canonical(cell) in strays}
    cells = np.array([np.array(list(map(canonical, p.cells)))[p.index] for p in items[:40]]).T
    scores = label_scores(cells, list(spelt))
    direction = -scores @ [bool(_LOW_LABEL.search(label)) for label in spelt] or 1
    return [list(spelt.values())[i] for i in np.argsort(scores * direction)]
