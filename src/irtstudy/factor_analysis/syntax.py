"""The part of lavaan's model syntax that we fit. Everything else is refused by name and line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irtstudy.errors import InputError, did_you_mean

_OPERATOR = re.compile(r"=\s*~|~\*~|~~|<~|:=|==|[~|<>]")
_NOT_FITTED = {
    "~*~": "a scaling factor",
    "<~": "a composite",
    ":=": "a defined parameter",
    "==": "an equality constraint",
    "<": "an inequality constraint",
    ">": "an inequality constraint",
    "~": "a regression or intercept",
    "|": "a threshold statement",
}
_FITTED = "Models are made of F =~ a + b + c and F ~~ 0*G."


class Indicator(NamedTuple):
    factor: str
    item: str
    sign: int
    place: str


class _Term(NamedTuple):
    left: str
    operator: str
    modifier: str
    right: str
    place: str


def parse_syntax(text: str, label: str) -> tuple[list[Indicator], list[tuple[str, str]]]:
    """The free loadings, and the pairs of factors whose correlation is 0."""
    terms = [term for place, words in _statements(text, label) for term in _terms(words, place)]
    factors = list(dict.fromkeys(term.left for term in terms if term.operator == "=~"))
    if not factors:
        raise InputError(f"{label} defines no factor. {_FITTED}")
    indicators = [_indicator(term, factors) for term in terms if term.operator == "=~"]
    items = {indicator.item for indicator in indicators}
    is_zero: dict[frozenset[str], bool] = {}
    for term in terms:
        if term.operator == "~~":
            zero = _is_fixed_at_zero(term, factors, items)
            if is_zero.setdefault(frozenset((term.left, term.right)), zero) != zero:
                raise InputError(f"{term.place}: {term.left} ~~ {term.right} is both free and 0.")
    return indicators, [(min(pair), max(pair)) for pair, zero in is_zero.items() if zero]


def _statements(text: str, label: str) -> Iterator[tuple[str, str]]:
    """Each statement, with the place where it starts. A + or an operator joins two lines."""
    place, words = "", ""
    for number, line in enumerate(text.splitlines(), 1):
        for part in filter(None, map(str.strip, re.split("[#!]", line)[0].split(";"))):
            if words and (words.endswith(("+", "~")) or part.startswith(("+", "=~", "~~"))):
                words += f" {part}"
                continue
            if words:
                yield place, words
            place, words = f"{label}, line {number}", part
    if words:
        yield place, words


def _terms(statement: str, place: str) -> Iterator[_Term]:
    found = _OPERATOR.findall(statement)
    if not found:
        what = "a group or level block" if ":" in statement else "not a statement"
        raise InputError(f"{place}: '{statement}' is {what}. {_FITTED}")
    operator = "".join(found[0].split())
    if operator in _NOT_FITTED:
        raise _not_fitted(place, statement, _NOT_FITTED[operator])
    sides = [[name.strip() for name in side.split("+")] for side in _OPERATOR.split(statement)]
    if len(sides) > 2 or "" in sides[0] + sides[1]:
        raise InputError(f"{place}: '{statement}' lacks a name, or has a + or operator too many.")
    for left in sides[0]:
        if "*" in left:
            raise _not_fitted(place, left, "an exploratory block")
        for right in sides[1]:
            modifier, _, name = right.rpartition("*")
            yield _Term(left, operator, modifier.strip(), name.strip(), place)


def _indicator(term: _Term, factors: list[str]) -> Indicator:
    if term.right in factors:
        raise _not_fitted(term.place, f"{term.left} =~ {term.right}", "a higher-order factor")
    if term.modifier not in ("", "NA"):
        what = "a fixed, labelled or started loading"
        raise _not_fitted(term.place, f"{term.modifier}*{term.right}", what)
    return Indicator(term.left, term.right, 1, term.place)


def _is_fixed_at_zero(term: _Term, factors: list[str], items: set[str]) -> bool:
    words = f"{term.left} ~~ {term.modifier + '*' if term.modifier else ''}{term.right}"
    for name in (term.left, term.right):
        if name in items:
            raise _not_fitted(term.place, words, "a residual variance or covariance")
        if name not in factors:
            raise InputError(
                f"{term.place}: there is no factor '{name}'. {did_you_mean(name, factors)}"
            )
    if term.left == term.right:
        if not re.fullmatch(r"1(\.0*)?", term.modifier):
            raise _not_fitted(term.place, words, "a factor variance other than 1")
        return False
    if term.modifier and not re.fullmatch(r"NA|0(\.0*)?", term.modifier):
        raise _not_fitted(term.place, words, "a correlation that is labelled, or fixed away from 0")
    return term.modifier.startswith("0")


def _not_fitted(place: str, words: str, what: str) -> InputError:
    return InputError(f"{place}: '{words}' is {what}, which is not fitted. {_FITTED}")
