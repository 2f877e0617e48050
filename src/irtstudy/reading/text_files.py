"""Delimited and fixed-width text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from irtstudy.errors import InputError
from irtstudy.reading.header import HEAD_ROWS, find_header
from irtstudy.reading.table import BATCH_CELLS, MAX_COLUMNS, Batch, Table, item_names
from irtstudy.text_file import is_well_quoted, open_text

_LONGEST_LINE, _SMALL_FILE = 1 << 20, 1 << 19
_QUOTATION = "a quotation mark is never closed, or not at the end of its cell. Delete it."


def delimited(path: Path, encoding: str, has_key: bool) -> Table:
    with open_text(path, encoding) as file:
        lines = list(filter(None, (file.readline(_LONGEST_LINE) for _ in range(HEAD_ROWS))))
        if any("\0" in line or len(line) == _LONGEST_LINE for line in lines):
            raise UnicodeError
    try:
        separator = max(",;\t|", key=lambda candidate: _regularity(lines, candidate))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        head = [(row, reader.line_num) for row in reader]
    except csv.Error:
        raise InputError(f"{path.name}, in its first {HEAD_ROWS} rows: {_QUOTATION}") from None
    header, notes = find_header(path.name, [row for row, _ in head], has_key)
    names, above = head[header]
    if len(head) > header + 1 and all(any(row[len(names) :]) for row, _ in head[header + 1 :][:9]):
        names = ["", *names]  # R leaves its row labels out of the header
    width, whole_rows = len(names), range(len(names) - 1, _LONGEST_LINE, max(len(names) - 1, 1))
    is_large = path.stat().st_size > _SMALL_FILE  # only then is Arrow, which forgives more, needed
    suits_arrow = is_large and encoding == "utf-8" and is_well_quoted(path, separator, width)

    def records() -> Iterator[tuple[int, list[str]]]:
        """Row by row: slow, but strict about quotation marks, and with the rows' numbers."""
        with open_text(path, encoding) as file, suppress(csv.Error):
            number, body, fault = header + 2, islice(file, above, None), ""
            for row in csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True):
                # Two stray quotation marks make one valid cell of all that lies between them.
                if any(("\n" in c or "\r" in c) and c.count(separator) in whole_rows for c in row):
                    raise csv.Error
                # Lone cells below the table are notes. Empty ones past its width are nothing.
                if len(row) != width and any(row[width * (len(row) > width) :]):
                    fault = fault or f"row {number}: the header has {width} cells, not {len(row)}"
                if fault and any(row[1:]):
                    raise InputError(f"{path.name}, {fault}. Correct or delete the row.")
                yield from [(number, row[:width])] * (len(row) >= width)
                number += 1
            notes.extend({"Skipped the notes below the table."} - {*notes} if fault else ())
            return
        raise InputError(f"{path.name}, row {number}: {_QUOTATION}")

    def batches() -> Iterator[Batch]:
        # Arrow gets no Python callback: its threads would abort an interpreter that is exiting.
        done, kinds = 0, dict.fromkeys(map(str, range(width)), pa.string())
        reading = arrow_csv.ReadOptions(column_names=kinds, skip_rows=above, block_size=BATCH_CELLS)
        parsing = arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True)
        as_text = arrow_csv.ConvertOptions(column_types=kinds)
        if suits_arrow:
            with suppress(pa.ArrowInvalid):  # irregular rows are left to the pass below
                for batch in arrow_csv.open_csv(path, reading, parsing, as_text):
                    yield batch.columns
                    done += len(batch)
                return
        rest = (row for _, row in islice(records(), done, None))
        while rows := list(islice(rest, BATCH_CELLS // width)):
            yield [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]

    return Table(
        path.name, names, batches, lambda n: next(islice(records(), n, None))[0], True, notes
    )


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """How many rows this separator cuts into the same number of cells, and that number."""
    widths = Counter(map(len, csv.reader(lines, delimiter=separator)))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def fixed_width(path: Path, encoding: str, layout: str) -> Table:
    """`layout` is like 'id=1-8,items=10-34', counted from 1. Each item takes one character."""
    ids, items = list[range](), list[range]()
    for part in layout.replace(" ", "").lower().split(","):
        match = re.fullmatch(r"(?:(id|items)=)?([1-9]\d*)(?:-(\d+))?", part)
        span = range(int(match[2]) - 1, int(match[3] or match[2])) if match else range(0)
        if not match or not 0 < len(span) <= MAX_COLUMNS:
            raise InputError(f"--columns: '{part}' is not a range, as in 'id=1-8,items=10-34'.")
        ids += [span] * (match[1] == "id")
        items += [range(start, start + 1) for start in span if match[1] != "id"]
    taken = [position for span in ids + items for position in span]
    if len(ids) > 1 or not items or len(set(taken)) < len(taken):
        raise InputError(f"--columns: '{layout}' needs items, at most one id, and no overlap.")

    def lines() -> Iterator[tuple[int, str]]:
        with open_text(path, encoding) as file:
            yield from ((n, line.rstrip()) for n, line in enumerate(file, 1) if line.strip())

    def batches() -> Iterator[Batch]:
        remaining, longest = lines(), 0
        while block := [line for _, line in islice(remaining, BATCH_CELLS // len(items))]:
            longest, text = max(longest, *map(len, block)), pa.array(block)
            yield [pc.utf8_slice_codeunits(text, span.start, span.stop) for span in ids + items]
        if 0 < longest <= max(taken):
            raise InputError(f"--columns: no line of {path.name} goes past character {longest}.")

    names = ["id"] * len(ids) + item_names(len(items))
    table = Table(path.name, names, batches, lambda record: next(islice(lines(), record, None))[0])
    return replace(table, has_only_items=True)
