"""Finding the row of names in a sheet, below whatever title it has."""

from itertools import pairwise

from irtstudy.errors import InputError
from irtstudy.reading.cells import as_number

HEAD_ROWS = 60


def find_header(label: str, rows: list[list[str]], has_key: bool) -> tuple[int, list[str]]:
    """The index of the fullest row before the first row of answers, and a note on those above."""
    rows = [[cell.strip() for cell in row] for row in rows]
    if not any(map(any, rows)):
        raise InputError(f"{label} is empty: there is nothing in its first rows and columns.")
    first = next((i for i, row in enumerate(rows) if _holds_answers(row, has_key)), len(rows))
    # Names may be numbers that look like answers, but then words stand above other numbers.
    above, *below = ([as_number(x) is not None for x in row] for row in rows[first:][:3] or [[]])
    first += bool(below and all(rows[first]) and sum(above) + 2 < min(map(sum, below)))
    # The first column does not count: R and pandas give their row labels no name.
    widths = [len(set(row[1:]) - {""}) for row in rows[:first]]
    if first < len(rows) and 2 * max(widths, default=0) < sum(map(bool, rows[first][1:])):
        raise InputError(
            f"{label} has no header: row {first + 1} holds answers, and no row above it names "
            "the columns. Add a row of item names, or delete this row if it holds a key or points."
        )
    if not any(widths):
        raise InputError(
            f"{label} has only one column. Separate columns by commas, semicolons or tabs; "
            "for a fixed-width file, give --columns 'id=1-8,items=10-34' or the like."
        )
    count = sum(map(any, rows[: (header := widths.index(max(widths)))]))
    return header, [f"Skipped {count} row{'s' * (count > 1)} above the header."] * (count > 0)


def _holds_answers(row: list[str], has_key: bool) -> bool:
    codes = [n for cell in row if (n := as_number(cell)) is not None and n in range(-9, 10)]
    codes += [ord(cell.lower()[0]) for cell in row if has_key and len(cell) == 1 and cell.isalpha()]
    # Items may be named 1, 2, 3 or A, B, C, which count up or at least do not repeat.
    counts_up = len(codes) >= 3 and all(a < b for a, b in pairwise(codes))
    return len(codes) >= 2 and not counts_up and not len(set(codes)) == len(codes) >= 8
