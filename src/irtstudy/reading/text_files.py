"""Delimited and fixed-width text."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from irtstudy.errors import InputError
from irtstudy.reading.header import HEAD_ROWS, find_header, skipped_note
from irtstudy.reading.table import BATCH_CELLS, MAX_COLUMNS, Batch, Table

_LONGEST_LINE = 1 << 20


def delimited(path: Path, encoding: str, has_key: bool) -> Table:
    with _opened(path, encoding) as file:
        lines = [file.readline(_LONGEST_LINE) for _ in range(HEAD_ROWS)]
        if any("\0" in line for line in lines):
            raise UnicodeError
        if max(map(len, lines)) == _LONGEST_LINE:
            raise InputError(f"{path.name} has a line of over {_LONGEST_LINE:,} characters.")
        lines = list(filter(None, lines))
        separator = max(",;\t|", key=lambda candidate: _regularity(lines, candidate))
        head = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    header = find_header(path.name, head, has_key)
    names = head[header]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    lines_above = next(reader.line_num for index, _ in enumerate(reader) if index == header)

    def records() -> Iterator[tuple[int, list[str]]]:
        """The same records as `batches` gives, slowly but with their row numbers."""
        with _opened(path, encoding) as file:
            rows = enumerate(csv.reader(file, delimiter=separator), 1)
            for number, row in islice(rows, header + 1, None):
                if len(row) == len(names):
                    yield number, row
                elif "".join(row).strip():
                    raise InputError(
                        f"{path.name}, row {number}: the header has {len(names)} cells and this "
                        f"row has {len(row)}, so column {min(len(row), len(names)) + 1} is "
                        f"{'missing' if len(row) < len(names) else 'one too many'}. "
                        "Correct or delete the row."
                    )

    def batches() -> Iterator[Batch]:
        labels = list(map(str, range(len(names))))
        reading = pyarrow.csv.ReadOptions(
            column_names=labels, skip_rows=lines_above, encoding=encoding, block_size=BATCH_CELLS
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            invalid_row_handler=lambda row: (
                "error" if row.text.strip(f"{separator} \t") else "skip"
            ),
        )
        as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(labels, pa.string()))
        try:
            with pyarrow.csv.open_csv(path, reading, parsing, as_text) as stream:
                spans_lines = False
                for batch in stream:
                    spans_lines |= pc.any(
                        pc.match_substring(batch.columns[-1], "\n"), min_count=0
                    ).as_py()
                    yield batch.columns
            if spans_lines:  # perhaps a comment whose open quotation mark took in the rows below
                _refuse_open_quotation(path, encoding, separator)
        except (pa.ArrowInvalid, UnicodeError) as error:
            # Arrow cannot say where the fault is; reading again row by row does.
            if sum(1 for _ in records()):
                raise InputError(f"{path.name} cannot be read as a table: {error}") from error

    def row_number(record: int) -> int:
        return next(islice(records(), record, None))[0]

    notes = skipped_note(head[:header])
    return Table(path.name, names, batches, row_number, is_sheet=True, notes=notes)


def _refuse_open_quotation(path: Path, encoding: str, separator: str) -> None:
    whole_rows = 0
    with _opened(path, encoding) as file:
        try:
            for _ in csv.reader(file, delimiter=separator, strict=True):
                whole_rows += 1
        except csv.Error:
            raise InputError(
                f"{path.name}, row {whole_rows + 1}: a quotation mark is never closed. Delete it."
            ) from None


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """How many rows this separator cuts into the same number of cells, and that number."""
    widths = Counter(map(len, csv.reader(lines, delimiter=separator)))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def fixed_width(path: Path, encoding: str, layout: str) -> Table:
    """`layout` is like 'id=1-8,items=10-34', counted from 1. Each item takes one character."""
    identifier: list[range] = []
    items: list[range] = []
    for part in layout.split(","):
        match = re.fullmatch(
            r"(?:(id|items)=)?([1-9]\d*)(?:-(\d+))?", part.replace(" ", "").lower()
        )
        span = range(int(match[2]) - 1, int(match[3] or match[2])) if match else range(0)
        if not match or not 0 < len(span) <= MAX_COLUMNS:
            raise InputError(f"--columns: '{part}' is not a range, as in 'id=1-8,items=10-34'.")
        (identifier if match[1] == "id" else items).append(span)
    taken = [position for span in identifier + items for position in span]
    if len(identifier) > 1 or not items or len(set(taken)) < len(taken):
        raise InputError(f"--columns: '{layout}' needs items, at most one id, and no overlap.")
    spans = identifier + [range(start, start + 1) for span in items for start in span]
    names = ["id"] * len(identifier) + item_names(len(spans) - len(identifier))

    def lines() -> Iterator[tuple[int, str]]:
        with _opened(path, encoding) as file:
            yield from ((n, line.rstrip()) for n, line in enumerate(file, 1) if line.strip())

    def batches() -> Iterator[Batch]:
        remaining, longest = lines(), 0
        while block := [line for _, line in islice(remaining, BATCH_CELLS // len(spans))]:
            longest = max(longest, *map(len, block))
            text = pa.array(block)
            yield [pc.utf8_slice_codeunits(text, span.start, span.stop) for span in spans]
        if 0 < longest <= max(taken):
            raise InputError(f"--columns: no line of {path.name} goes past character {longest}.")

    return Table(path.name, names, batches, lambda record: next(islice(lines(), record, None))[0])


def item_names(count: int) -> list[str]:
    """For data that has no names of its own."""
    return [f"item{number}" for number in range(1, count + 1)]


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with path.open(encoding=codec, newline="") as file:
            yield file
    except LookupError as error:
        raise InputError(f"--encoding: '{encoding}' is not an encoding. Try cp1252.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {encoding} text. Save it as 'CSV UTF-8' or xlsx, or give its "
            "--encoding: cp1252 for Western Windows, utf-16 for Excel's 'Unicode Text'."
        ) from error
    except csv.Error as error:
        raise InputError(f"{path.name} has a quotation mark that is never closed.") from error
