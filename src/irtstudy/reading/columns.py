"""Which columns are items, and which one identifies the persons."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby

import numpy as np
import pyarrow as pa

from irtstudy.errors import InputError, listed
from irtstudy.reading.cells import STRAY, Coding, as_number
from irtstudy.reading.table import Table, find_name, folded
from irtstudy.reading.vocabulary import distinct

ID_NAME = re.compile(
    r"|id|id[ _.-]?(stud|pers|no|num).*|.*[ _.-]id|matri[ck].*|e-?mail|(\w+[ _])?name"
    r"|(person|student|subject|respondent|participant|candidate|examinee|pupil|case|user)"
    r"[ _.-]?(id|no\.?|nr\.?|number)?"
)
TOTAL_NAME = re.compile(
    r"(grand |item |column |row |raw )?(totals?|totale|totaal|sum|summe|suma|somme|gesamt|means?"
    r"|average|avg|mittelwert|moyenne|promedio|percent|percentage|%|p.?values?)( correct| score)?:?"
)
# Facts about persons, which are often coded like answers.
_BACKGROUND_NAME = re.compile(
    r"(is[ _.]?)?(sex|sexe|sexo|gender|geschlecht|male|female|girl|boy|man|woman|age|group|grp"
    r"|class|cohort|condition|treat|treated|treatment|control|form|version|booklet|school|country"
    r"|language|native|minority|weight|wgt|pass|passed|fail|failed|absent|present|consent|retake"
    r"|score|points|marks?|grade|cov_.*)"
)
_HALF_NAME = re.compile(r"(first|last|given|family)[ _]name")
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Profile:
    """What the first rows show of a column."""

    name: str
    cells: list[str]  # the distinct ones
    index: np.ndarray  # each row's place in `cells`
    values: np.ndarray  # each row's response, NaN or STRAY

    @classmethod
    def of(cls, name: str, column: pa.Array, coding: Coding) -> "Profile":
        cells, index = distinct(column[:_SAMPLE_ROWS])
        # Ids and weights are known by their variety, without parsing each of them.
        values = coding.values(cells) if len(cells) <= 200 else np.full(len(cells), STRAY)
        if len(cells) > 200 and "" in cells:
            values[cells.index("")] = np.nan
        return cls(folded(name), cells, index, values[index])

    @property
    def filled(self) -> int:
        return int((~np.isnan(self.values)).sum())

    @property
    def is_blank(self) -> bool:
        return not self.name and not self.filled

    @property
    def has_responses(self) -> bool:
        return 2 * np.isfinite(self.values).sum() >= self.filled

    @property
    def is_item(self) -> bool:
        patterns = (ID_NAME, TOTAL_NAME, _BACKGROUND_NAME)
        return self.has_responses and not any(p.fullmatch(self.name) for p in patterns)


def select(wanted: Sequence[str] | str, names: Sequence[str]) -> list[int]:
    """The places of names, ranges (first:last) and patterns (M*), in the order wanted."""
    keys = list(map(folded, names))
    if isinstance(wanted, str):
        wanted = [wanted] if folded(wanted) in keys else wanted.split(",")
    chosen: list[int] = []
    for part in map(str, wanted):
        key = folded(part)
        ends = [(key[:i].strip(), key[i + 1 :].strip()) for i, c in enumerate(key) if c == ":"]
        if key and key in keys:
            chosen.append(keys.index(key))
        elif matches := [i for i, name in enumerate(keys) if name and fnmatchcase(name, key)]:
            chosen += matches
        elif key:
            pair = max(ends, key=lambda pair: sum(e in keys for e in pair)) if ends else (part,) * 2
            first, last = sorted(find_name(end, names, "--items") for end in pair)
            chosen += range(first, last + 1)
    if not chosen:
        raise InputError("--items is empty. Give names, a range (q1:q20) or a pattern (q*).")
    return list(dict.fromkeys(chosen))


def find_id(profiles: list[Profile], items: list[int]) -> int | None:
    """The first other column that is named like an id, or else the first that looks like one."""
    others = {i: p for i, p in enumerate(profiles) if i not in set(items) and p.filled}
    variety = {i: len(set(p.cells) - {""}) / p.filled for i, p in others.items()}
    named = [i for i, p in others.items() if ID_NAME.fullmatch(p.name) and p.name]
    named.sort(key=lambda i: others[i].name.endswith("name"))  # a number serves better
    unique = [i for i in others if variety[i] >= 1]
    candidates = [i for i in named if i in unique or others[i].name == "id"]
    # So that its repeats are reported. Those of a first or last name are no fault.
    candidates += [i for i in named if variety[i] > 0.5 and not _HALF_NAME.match(others[i].name)]
    candidates += [
        i
        for i, profile in others.items()
        if variety[i] >= (0.9 if len(others) == 1 else 1)
        and not (profile.name and profile.has_responses)
        and 2 * profile.filled >= max(p.filled for p in profiles)
        and not _is_measurement(profile, [profiles[item] for item in items])
    ]
    return next(iter(candidates), None)


def _is_measurement(profile: Profile, items: list[Profile]) -> bool:
    """Whether a column whose cells all differ is a weight or a total, and so no id."""
    if TOTAL_NAME.fullmatch(profile.name) or _BACKGROUND_NAME.fullmatch(profile.name):
        return True
    numbers = np.array([as_number(cell.rstrip("%")) for cell in profile.cells], float)[
        profile.index
    ]
    known = np.isfinite(numbers)
    if not known.any() or not items:
        return False
    totals = np.sum([item.values == 1 for item in items], axis=0)[known]
    with np.errstate(all="ignore"):
        follows_totals = known.sum() > 2 and np.corrcoef(numbers[known], totals)[0, 1] > 0.99
    return bool(follows_totals or (numbers[known] % 1).any())


def refuse_others(
    table: Table, profiles: list[Profile], items: list[int], used: int | None
) -> None:
    """Ask for --items if there is a column that is neither an item nor the id."""
    others = [i for i, p in enumerate(profiles) if i not in {*items, used} and not p.is_blank]
    if not others:
        return
    described = [f"{table.title(i)} ({_example(profiles[i])})" for i in others]
    message = f"{table.label} has columns that do not look like items or one id: "
    message += f"{listed(described, 6)}. "
    if "item" in map(folded, table.names):
        raise InputError(
            message + "If each row is one answer, name three of the columns with --long "
            f"ID,ITEM,RESPONSE; otherwise give --items. The columns are {listed(table.names)}."
        )
    if len(items) < len(others):
        message += "If cells hold the options chosen, give --key; for no answer, give --missing. "
    example = f", as in --items {shlex.quote(_as_ranges(items, table.names))}" if items else ""
    raise InputError(f"{message}Say which columns are items with --items{example}.")


def _example(profile: Profile) -> str:
    return f"holds {listed([cell[:20] for cell in profile.cells if cell][:3]) or 'nothing'}"


def _as_ranges(columns: list[int], names: list[str]) -> str:
    runs = ([c for _, c in run] for _, run in groupby(enumerate(columns), lambda p: p[1] - p[0]))
    return ",".join(":".join(dict.fromkeys((names[run[0]], names[run[-1]]))) for run in runs)


def refuse_repeated_names(table: Table, columns: list[int]) -> None:
    keys = list(map(folded, table.names))
    for column in columns:
        if not keys[column]:
            raise InputError(f"{table.label}, header: column {column + 1} has no name. Add one.")
        if keys.count(keys[column]) > 1:
            first, second, *_ = (i + 1 for i, key in enumerate(keys) if key == keys[column])
            raise InputError(
                f"{table.label}, header row: columns {first} and {second} are both named "
                f"'{table.names[column]}'. Rename or delete one."
            )
