"""Which columns are items, and which one identifies the persons, as the first rows show it."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from irtstudy.names import folded
from irtstudy.reading.cells import MISSING_CODE, Coding, as_number, canonical
from irtstudy.reading.table import UNCALCULATED
from irtstudy.reading.vocabulary import distinct

ID_NAME = re.compile(
    r"|id|id[ _.-]?(stud|pers|no|num).*|.*[ _.-]id|matri[ck].*|e-?mail( address)?|(\w+[ _]?)?name"
    r"|(person|student|subject|respondent|participant|candidate|examinee|pupil|case|user)"
    r"[ _.-]?(id|no\.?|nr\.?|number)?|(response|record)id"
)
SUMMARY_NAME = re.compile(  # of a column, or of a row
    r"((grand|item|column|row|raw|class|group|overall|question) )?(total[se]?|totaal|sum(me|a)?"
    r"|somme|gesamt|means?|median|average|avg|mittelwert|durchschnitt|moyenne|promedio"
    r"|percent(age)?|%|p.?values?)( correct| score)?:?"
)
# Facts about persons, which are often coded like answers.
_FACT_NAME = re.compile(
    r"(is[ _.]?)?(sex|sexe|sexo|gender|geschlecht|male|female|girl|boy|man|woman|age|group|grp"
    r"|class|cohort|condition|treat|treated|treatment|control|form|version|booklet|school|country"
    r"|language|native|minority|weight|wgt|pass|passed|fail|failed|absent|present|consent|retake"
    r"|score|points|marks?|grade|cov_.*|duration.*)"
)
_PERSON = "^id|stud|pers|subj|resp|partic|cand|pupil|matri|user"
_DATE = re.compile(r".*(\d:\d\d|\d\d[-/.]\d\d?[-/.]\d\d).*")
_SAMPLE_ROWS, _FEW_VALUES = 2000, 14


class Profile:
    def __init__(self, name: str, column: pa.Array, coding: Coding) -> None:
        self.name, self.has_digit = folded(name), any(map(str.isdigit, name))
        self.stem = re.sub(r"[\d\W_]", "", self.name)
        self.cells, self.index = distinct(column[:_SAMPLE_ROWS])
        # The cells that are not empty or a missing code, with how often each occurs.
        self.counts: Counter[str] = Counter()
        for cell, count in zip(self.cells, np.bincount(self.index).tolist(), strict=False):
            if count and cell and (plain := canonical(cell)) not in coding.no_answer:
                self.counts[plain] += count
        self.is_few = len(self.counts) <= _FEW_VALUES
        self.points = self._points() if coding.is_points and self.is_few else None
        self.values = coding.values(self.cells, self.points)[self.index]
        self.filled, self.answers = self.counts.total(), int(np.isfinite(self.values).sum())
        self.has_role = any(x.fullmatch(self.name) for x in (ID_NAME, SUMMARY_NAME, _FACT_NAME))

    def _points(self) -> str | None:
        """The commonest number beside 0, which stands for a right answer."""
        stated = set(map(canonical, re.findall(r"[/(] ?([\d.,]+)", self.name)))  # as in Q1 /8.00
        numbers = (cell for cell, _ in self.counts.most_common() if (as_number(cell) or 0) > 0)
        best = next((x for x in numbers if x in stated or not MISSING_CODE.fullmatch(x)), "1")
        is_sole = self.counts["1"] < min(2, self.counts[best])
        return best if is_sole and ("0" in self.counts or best in stated) else None

    def numbers(self) -> np.ndarray:
        return np.array([as_number(cell.rstrip("% ")) for cell in self.cells], float)[self.index]


def find_items(profiles: dict[int, Profile], is_whole: bool) -> tuple[list[int], list[int]]:
    """The columns that are items, and those that may be. The rest hold no answers."""
    core = [i for i, p in profiles.items() if 2 * p.answers >= p.filled > 0 and not p.has_role]
    numbered = [i for i in core if profiles[i].has_digit]
    is_numbered = len(numbered) >= max(4, 0.75 * len(core))
    core = numbered if is_numbered else core
    totals = _totals([profiles[i] for i in core])
    rows = np.isfinite(totals) if core else slice(None)
    stems = Counter(profiles[i].stem for i in core if len(profiles[i].counts) > 1)
    has_series = is_numbered and 2 * max(stems.values(), default=0) > stems.total()
    is_scored = any("0" in profiles[i].counts for i in core)
    items, doubtful, labelled = [], [], []
    for i, p in profiles.items():
        is_odd = p.has_role or (is_numbered and not p.has_digit)
        is_sibling = is_numbered and p.has_digit and stems[p.stem] > 1
        is_odd |= has_series and not is_sibling and (len(p.counts) == 1 or bool(p.points))
        has_zero, own = "0" in p.counts, p.values[rows]
        may_hide_answers = UNCALCULATED in p.counts or all(map(MISSING_CODE.fullmatch, p.counts))
        if not np.isinf(own).any():
            is_inside = not is_numbered or core[0] < i < core[-1]  # words may name items too
            if not is_odd or not (p.filled or is_whole or p.has_role):
                items.append(i)
            elif len(np.unique(own[np.isfinite(own)])) > 1 and (is_inside or not p.has_role):
                doubtful.append(i)
        elif p.has_role or _follows(p, totals):
            continue
        elif 2 * p.answers >= p.filled or (p.is_few and p.answers) or may_hide_answers:
            is_code = is_scored and not (has_zero or is_sibling) and 0 < p.answers < 0.9 * p.filled
            if has_zero or not is_odd:
                (doubtful if is_odd or is_code else items).append(i)
        elif is_sibling and (p.answers or (p.is_few and 2 * len(p.counts) < p.filled)):
            (items if p.is_few else doubtful).append(i)
        elif p.is_few:
            labelled.append(i)
    # Many columns of the same few labels are answers that an option has yet to explain.
    shared = Counter(cell for i in labelled for cell in profiles[i].counts)
    labelled = [i for i in labelled if any(shared[x] > 1 for x in profiles[i].counts)]
    if len(labelled) > max(1, 2 * sum(len(profiles[i].counts) > 1 for i in items)):
        return labelled, []
    return items, doubtful


def find_id(others: dict[int, Profile], items: list[Profile], may_guess: bool) -> int | None:
    """The best of the columns that are named like an id, or else the first that looks like one."""
    most, ranked = max((p.filled for p in (*others.values(), *items)), default=0), []
    for i, p in others.items():
        variety = len(set(p.cells) - {""}) / p.filled if 2 * p.filled >= most and p.filled else 0
        if p.name and ID_NAME.fullmatch(p.name):
            # Repeats in an id are reported. Those in a part of a name are no fault.
            is_part = bool(re.match("(first|last|given|family|sur).?name", p.name))
            if variety >= 1 or (variety > 0.5 and not is_part) or (variety and p.name == "id"):
                is_faulty = (variety < 1 and p.name != "id") or p.filled < 0.9 * most
                is_vague = p.name.endswith("name") or not re.search(_PERSON, p.name)
                ranked.append((is_faulty + is_vague / 2 + 3 * is_part, i))
        elif may_guess and variety >= (0.9 if len(others) == 1 else 1) and p.filled > 0.7 * most:
            ranked += [(2, i)] * _may_be_id(p, items)
    return min(ranked)[-1] if ranked else None


def _may_be_id(p: Profile, items: list[Profile]) -> bool:
    """Answers, totals, weights and times can all differ too."""
    if p.name and (p.has_role or 2 * p.answers >= p.filled or _follows(p, _totals(items))):
        return False
    return not (np.nan_to_num(p.numbers() % 1).any() or any(map(_DATE.fullmatch, p.cells[:9])))


def _totals(items: list[Profile]) -> np.ndarray:
    """Each row's points, or NaN where it holds more strays than answers."""
    values = np.array([p.values for p in items] or [np.array([np.inf])])
    points = np.array([float(p.points or 1) for p in items] or [1]) @ (values == 1)
    return np.where(np.isinf(values).sum(0) > np.isfinite(values).sum(0), np.nan, points)


def _follows(p: Profile, totals: np.ndarray) -> bool:
    known = np.isfinite((numbers := p.numbers()) + totals)
    with np.errstate(all="ignore"):
        return known.sum() > 2 and abs(np.corrcoef(numbers[known], totals[known])[0, 1]) > 0.97
