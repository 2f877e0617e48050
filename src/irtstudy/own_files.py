"""Telling a command's earlier results from other files, which it must never replace or remove.

A result is known by its content, which stays with it when it is moved or saved again.
"""

import mmap
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from irtstudy.errors import InputError

# Whether the bytes of a file are those of a certain result.
Mark = Callable[[mmap.mmap], bool]
_LONGEST_HEADER = 1_000_000


def has_text(*patterns: bytes) -> Mark:
    return lambda content: all(re.search(pattern, content) for pattern in patterns)


def has_columns(pattern: str) -> Mark:
    """A table whose names, joined by commas, match. A column that a user added is their work."""

    def matches(content: mmap.mmap) -> bool:
        # Spreadsheets change the encoding, the quotes and the separator.
        text = re.sub('[\0"]', "", content[:_LONGEST_HEADER].decode("ascii", "ignore"))
        header = re.split("[\r\n]", re.sub(r"\Asep=.\s+", "", text), maxsplit=1)[0]
        return bool(re.fullmatch(pattern, re.sub("[;\t]", ",", header).rstrip(",")))

    return matches


PAGE = has_text(rb"<footer>Made by irtstudy\.")
# As `reporting.style` saves them: 256 colours with nothing but the resolution noted, and no date.
PNG = has_text(rb"(?s)\A\x89PNG.{20}\x08\x03.{11}PLTE.{0,776}pHYs.{17}IDAT")
PDF = has_text(rb"/Creator \(Matplotlib[^)]*\)\s*/Producer \([^)]*\)\s*>>")


def is_own(path: Path, mark: Mark) -> bool:
    if not (path.is_file() and path.stat().st_size):
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return mark(content)


def check_replaceable(folder: Path, marks: Mapping[str, Mark], other_way: str = "") -> None:
    """Refuse if anything but an earlier result, or an empty file, has one of these names."""
    for name, mark in marks.items():
        path = folder / name
        is_empty = path.is_file() and not path.stat().st_size
        if os.path.lexists(path) and not (is_empty or is_own(path, mark)):
            raise InputError(
                f"{path} would be replaced, but it is not a result as this command writes it. "
                f"Move or rename it{other_way and ', or '}{other_way}."
            )


def remove_own(folder: Path, marks: Mapping[str, Mark]) -> None:
    for name, mark in marks.items():
        if is_own(folder / name, mark):
            (folder / name).unlink()
