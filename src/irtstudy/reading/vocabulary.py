"""A column as its few distinct cells and an index into them: the reader's inner loop."""

import numpy as np
import pyarrow as pa
from pyarrow.types import is_floating, is_integer

from irtstudy.reading.table import as_text

# The cells as text, among which may be unused empty ones, and each record's place among them.
Vocabulary = tuple[list[str], np.ndarray]


def distinct(column: pa.Array) -> Vocabulary:
    # Hashing suits any column, but is several times slower than the two usual cases need be.
    return _small_numbers(column) or _single_characters(column) or _hashed(column)


def _small_numbers(column: pa.Array) -> Vocabulary | None:
    if not len(column) or not (is_integer(column.type) or is_floating(column.type)):
        return None
    numbers = column.to_numpy(zero_copy_only=False)
    high = np.fmax.reduce(numbers)
    if not 0 <= np.fmin.reduce(numbers) <= high < 100:
        return None
    if numbers.dtype.kind == "f":
        numbers = np.fmin(numbers, high + 1)  # NaN takes the place after the last number
    index = numbers.astype(np.uint8)
    if numbers.dtype.kind == "f" and (index != numbers).any():
        return None
    return [str(n) if n in index else "" for n in range(int(high) + 1)] + [""], index


def _single_characters(column: pa.Array) -> Vocabulary | None:
    if column.type != pa.string() or column.null_count or not len(column):
        return None
    _, offsets, data = column.buffers()  # read in place: a cast to bytes takes five times as long
    starts = np.frombuffer(offsets, np.int32)[column.offset : column.offset + len(column) + 1]
    lengths = np.diff(starts)
    if lengths.max() != 1:
        return None
    index = characters = np.frombuffer(data, np.uint8)[starts[0] : starts[-1]]
    if len(characters) < len(column):
        index = np.zeros(len(column), np.uint8)
        index[lengths == 1] = characters
    codes = range(characters.min(), characters.max() + 1)
    return [""] * codes[0] + [chr(code).strip() * (code in characters) for code in codes], index


def _hashed(column: pa.Array) -> Vocabulary:
    encoded = column.dictionary_encode(null_encoding="encode")
    return [as_text(value) for value in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()
