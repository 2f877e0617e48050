"""Names as users type them: in any letter case, and in lists, ranges and patterns."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

import numpy as np

from irtstudy.errors import InputError, listed, offer_nearest


def folded(name: str) -> str:
    """The form in which names and codes are compared: letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words(value: Any) -> list[str]:
    """A list, from a list, one value, or text with commas between the values, as in CSV."""
    if value is None:
        return []
    if isinstance(value, str):
        value = next(csv.reader([" ".join(value.split())], skipinitialspace=True)) or [""]
    return [str(part).strip() for part in np.atleast_1d(value)]


def joined(parts: Iterable[str]) -> str:
    """The text that `words` reads as these."""
    quoted = ('"' + x.replace('"', '""') + '"' if "," in x or '"' in x else x for x in parts)
    return ",".join(quoted)


def find_name(name: str, names: Sequence[str], option: str) -> int:
    for index, candidate in enumerate(names):
        if folded(candidate) == folded(name):
            return index
    offer = offer_nearest(name, names)
    raise InputError(f"{option}: there is no '{name}'. {offer} The names are {listed(names)}.")


def select(wanted: Sequence[str] | str, names: Sequence[str], option: str) -> list[int]:
    """The places of names, ranges (first:last) and patterns (M*), in the order wanted."""
    keys, chosen = list(map(folded, names)), []
    for part in [wanted] if isinstance(wanted, str) and folded(wanted) in keys else words(wanted):
        key = folded(part)
        ends = [(key[:i].strip(), key[i + 1 :].strip()) for i, c in enumerate(key) if c == ":"]
        if key and key in keys:
            chosen.append(keys.index(key))
        elif matches := [i for i, name in enumerate(keys) if name and fnmatchcase(name, key)]:
            chosen += matches
        elif key:
            pair = max(ends, key=lambda pair: sum(e in keys for e in pair)) if ends else (part,) * 2
            first, last = sorted(find_name(end, names, option) for end in pair)
            chosen += range(first, last + 1)
    if not chosen:
        raise InputError(f"{option} is empty. Give names, a range (q1:q20) or a pattern (q*).")
    return list(dict.fromkeys(chosen))


def as_ranges(places: list[int], names: Sequence[str]) -> str:
    """The text that `select` reads as these places."""
    runs = ([c for _, c in run] for _, run in groupby(enumerate(places), lambda p: p[1] - p[0]))
    return joined(":".join(dict.fromkeys((names[run[0]], names[run[-1]]))) for run in runs)


def are_in_natural_order(names: Sequence[str]) -> bool:
    """As q1, q2 and q10 are."""
    keys = list(map(natural_key, names))
    return keys == sorted(keys)


def natural_key(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), folded(name))
