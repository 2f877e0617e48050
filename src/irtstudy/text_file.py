"""Opening a text file that a user saved, and checking its bytes."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from irtstudy.errors import InputError

_SAMPLE_BYTES, _MARK = 1 << 20, ord('"')


def encoding_of(path: Path) -> str:
    """That of its byte-order mark, or UTF-8 if that fits, or else Western Windows."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)
    if start.isascii():
        return "utf-8"
    from bs4 import UnicodeDammit

    start += bytes(len(start) % 2)  # UTF-16 has two bytes to a line break
    found = UnicodeDammit(start, user_encodings=["utf-8", "cp1252"]).original_encoding or "utf-8"
    return found.removesuffix("le").removesuffix("be")


def is_well_quoted(path: Path, separator: str, width: int) -> bool:
    """Whether quotation marks stand only around cells, none of which holds a row of `width`."""
    edges = list(f'{separator}\r\n"'.encode())
    with path.open("rb") as file:
        file.seek(3 * (file.read(3) == codecs.BOM_UTF8))
        while block := file.read(_SAMPLE_BYTES) + file.readline():
            if b'"' not in block:
                continue
            if np.count_nonzero(np.frombuffer(block, np.uint8) == _MARK) % 2:
                block += b"".join(_through_odd_line(file))  # the rest of a cell
            text = np.frombuffer(b"\n" + block + b"\n", np.uint8)
            marks = np.flatnonzero(text == _MARK)
            opening, closing = marks[::2], marks[1::2]
            if (
                len(marks) % 2
                or not np.isin(text[np.append(opening - 1, closing + 1)], edges).all()
            ):
                return False
            is_inner = opening[1:] == closing[:-1] + 1  # two marks in a row stand for one
            opening, closing = (
                opening[np.append(True, ~is_inner)],
                closing[np.append(~is_inner, True)],
            )
            is_long = closing - opening > width - 1
            spans = zip(opening[is_long], closing[is_long], strict=True)
            if any(
                block.count(separator.encode(), start, end) >= width - 1 for start, end in spans
            ):
                return False
    return True


def _through_odd_line(file: BinaryIO) -> Iterator[bytes]:
    for line in islice(file, 100):
        yield line
        if line.count(b'"') % 2:
            return


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise InputError(f"--encoding: '{encoding}' is not an encoding. Try cp1252.") from None
    try:
        with path.open(encoding=codec, newline="") as file:
            yield file
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding} text. Save it as UTF-8, or give a file of answers "
            "its --encoding, such as cp1252 for Western Windows."
        ) from None
