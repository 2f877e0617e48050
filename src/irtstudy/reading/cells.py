"""What a cell means: a response, no answer, or something that does not belong."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import numpy as np

from irtstudy.reading.table import folded

STRAY = math.inf
CATEGORIES = range(-10, 21)

_NO_ANSWER = {"", ".", "na", "n/a", "#n/a", "<na>", "nan", "null"}
# As spreadsheets write them in their main languages.
_TRUE = "true wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda истина"
_FALSE = "false falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda ложь"
_TRUTH = dict.fromkeys(_TRUE.split(), 1.0) | dict.fromkeys(_FALSE.split(), 0.0)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_OPTION_SETS = [set("abcdefghij"), {"1", "2", "3", "4", "5", "6"}, {"t", "f"}, {"0", "1"}]
_USUAL_MISSING_CODES = {7, 8, 9}


def as_number(cell: str) -> float | None:
    text = folded(cell)
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else _TRUTH.get(text)


@lru_cache(maxsize=4096)
def canonical(cell: str) -> str:
    """One spelling for all that mean the same: 1, 1.0, '1,0' and TRUE, or A and a."""
    number = as_number(cell)
    return folded(cell) if number is None else f"{number + 0:.15g}"


@dataclass
class Coding:
    """How the cells of one data set stand for responses."""

    ordinal: bool
    missing: Iterable[str]
    # The right answers, in any order.
    key: Iterable[str] = ()
    notes: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._missing = _NO_ANSWER | set(map(canonical, self.missing))
        right = set(map(canonical, self.key))
        self._options = right.union(*(options for options in _OPTION_SETS if right <= options))
        self._has_key = bool(right)
        self.trusts_codes = "" in self.missing

    def values(self, cells: Iterable[str], right_answer: str | None = None) -> np.ndarray:
        """For each cell its response, NaN for no answer, or STRAY."""
        right = right_answer and canonical(right_answer)
        values = [self._value(canonical(cell), right) if cell else math.nan for cell in cells]
        return np.array(values, np.float32)

    def _value(self, cell: str, right: str | None) -> float:
        if cell in self._missing:
            return math.nan
        if self._has_key:
            if cell == "m" and cell not in self._options:  # ConQuest's and Winsteps' custom
                self.notes.add("Took the letter M as no answer.")
                return math.nan
            if cell not in self._options:
                return STRAY
            return 1 if cell == right else -1 - sorted(self._options).index(cell)
        number = as_number(cell)
        valid = CATEGORIES if self.ordinal else (0, 1)
        return number if number is not None and number in valid else STRAY

    def complaint(self, cell: str) -> str:
        """Why a cell is STRAY, and what to do about it."""
        number = as_number(cell)
        if self._has_key:
            expected = f"one of the options {', '.join(sorted(self._options)).upper()}"
        elif self.ordinal:
            expected = f"a whole number from {CATEGORIES[0]} to {CATEGORIES[-1]}"
        else:
            expected = "0 or 1"
        fix = f"Correct it, or give --missing '{cell}' if it means no answer."
        if number is not None and not number.is_integer():
            fix = "Correct it, or delete the row if it holds means."
        elif self._has_key and number in (0, 1):
            fix += " If cells already hold 1 for right and 0 for wrong, give --key ''."
        elif len(cell) == 1 and not self._has_key and not self.ordinal and number != 9:
            fix += " If cells hold the options chosen, give --key."
        return f"'{cell[:60]}' is not {expected}. {fix}"


def doubtful_code(categories: Iterable[int]) -> int | None:
    """A code that is likelier a slip or a mark for no answer, as 9 or -1 is beside 1 to 5."""
    codes = sorted(categories)
    gaps = [i + 1 for i, (a, b) in enumerate(pairwise(codes)) if b - a > 1]
    if gaps and -codes[-1] not in codes:
        scale, outer = codes[: gaps[-1]], codes[gaps[-1] :]
        is_far = len(gaps) == 1 and len(scale) > max(2, len(outer)) and outer[0] - scale[-1] > 3
        if is_far or set(outer) <= _USUAL_MISSING_CODES:
            return codes[-1]
    negative, positive = sum(code < 0 for code in codes), sum(code > 0 for code in codes)
    is_symmetric = not negative or (codes[0] == -codes[-1] and 2 * negative > positive)
    return codes[0] if positive and not is_symmetric else None
