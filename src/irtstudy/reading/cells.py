"""What a cell means: a response, no answer, or something that does not belong."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from irtstudy.errors import InputError, listed
from irtstudy.names import folded

STRAY = math.inf
CATEGORIES = range(-10, 21)
MISSING_CODE = re.compile(r"-\d+|[789]|77|88|9+[789]")
NO_ANSWER = {"", ".", "-", "\N{EN DASH}", "na", "n/a", "#n/a", "<na>", "nan", "null"}

# As spreadsheets write them in their main languages.
_TRUE = "true wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda истина"
_FALSE = "false falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda ложь"
_TRUTH = dict.fromkeys(_TRUE.split(), 1.0) | dict.fromkeys(_FALSE.split(), 0.0)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_OPTION_SETS = ["abcdefghij", "123456", "tf", "01"]


@lru_cache(maxsize=4096)
def as_number(cell: str) -> float | None:
    text = folded(cell).replace("\N{MINUS SIGN}", "-").partition(" / ")[0]  # as in 1.00 / 1
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else _TRUTH.get(text)


@lru_cache(maxsize=4096)
def canonical(cell: str) -> str:
    """One spelling for all that mean the same: 1, 1.0, '1,0' and TRUE, or A and a."""
    number = as_number(cell)
    return folded(cell) if number is None else f"{number + 0:.15g}"


class Coding:
    """How the cells of one data set stand for responses. `key` has the right answers."""

    def __init__(
        self, ordinal: bool, missing: Sequence[str], key: Sequence[str], categories: Sequence[str]
    ) -> None:
        self.ordinal, self.missing, self.categories = ordinal, missing, categories
        self.codes = {canonical(label): code for code, label in enumerate(categories, ordinal)}
        most = CATEGORIES[-1] if ordinal else 2
        if categories and (key or not 2 <= len(self.codes) == len(categories) <= most):
            needed = f"2 to {most} different labels" if ordinal else "the wrong and the right label"
            raise InputError(f"--categories takes {needed}, lowest first, and no --key.")
        self.no_answer = (NO_ANSWER - self.codes.keys()) | set(map(canonical, missing))
        right = set(map(canonical, key))
        sets = [options for options in _OPTION_SETS if right & set(options)]
        self.options = sorted(right.union(*([x for x in sets if right <= set(x)] or sets)))
        self.is_points = not (ordinal or key or categories)
        self.notes: set[str] = set()

    def values(self, cells: Iterable[str], right: str | None = None) -> np.ndarray:
        """For each cell its response, NaN for no answer, or STRAY.

        `right` is the item's key or its points. Each wrong option is a negative number of its own.
        """
        right = right and canonical(right)
        values = [self._value(canonical(cell), right) if cell else math.nan for cell in cells]
        return np.array(values, np.float32)

    def expectation(self, points: str | None) -> str:
        if known := self.categories or [option.upper() for option in self.options]:
            return f"one of the {'options' if self.options else 'categories'} {listed(known, 30)}"
        whole = f"a whole number from {CATEGORIES[0]} to {CATEGORIES[-1]}"
        return whole if self.ordinal else f"0 or {points or 1}"

    def _value(self, cell: str, right: str | None) -> float:
        if cell in self.no_answer:
            return math.nan
        if cell in self.codes:
            is_missing = str(self.codes[cell]) in self.missing and as_number(cell) is None
            return math.nan if is_missing else self.codes[cell]
        if self.options:
            if cell in self.options:
                return 1 if cell == right else -1 - self.options.index(cell)
            if cell == "m":  # ConQuest's and Winsteps' custom
                self.notes.add("Took the letter M as no answer.")
            return math.nan if cell == "m" else STRAY
        if (number := as_number(cell)) is None or any(map(as_number, self.codes)):
            return STRAY
        if self.ordinal:
            return number if number in CATEGORIES else STRAY
        return {"0": 0, right or "1": 1}.get(cell, STRAY)


def codes_apart(categories: Iterable[int]) -> list[int]:
    """Codes that are likelier a slip or a mark for no answer, as 9 or -1 is beside 1 to 5."""
    codes, found = sorted(categories), list[int]()
    gaps = [i + 1 for i, (a, b) in enumerate(pairwise(codes)) if b - a > 1]
    if gaps and -codes[-1] not in codes:
        scale, outer = codes[: gaps[-1]], codes[gaps[-1] :]
        is_far = len(gaps) == 1 and len(scale) > max(2, len(outer)) and outer[0] - scale[-1] > 3
        codes, found = (scale, outer) if is_far or set(outer) <= {7, 8, 9} else (codes, [])
    negative, positive = [code for code in codes if code < 0], sum(code > 0 for code in codes)
    is_symmetric = not negative or (codes[0] == -codes[-1] and 2 * len(negative) > positive)
    return found + negative[:1] * (positive > 0 and not is_symmetric)
