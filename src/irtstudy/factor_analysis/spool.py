"""Answers kept at a byte each, so that a file is parsed once however often it is passed over."""

from collections.abc import Iterator
from typing import IO

import numpy as np


class Spool:
    """Arrays in a temporary file, read back in order by each iteration."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._blocks: list[tuple[int, tuple[int, ...]]] = []

    def append(self, block: np.ndarray) -> None:
        self._blocks.append((self._file.tell(), block.shape))
        self._file.write(block.data)

    def __iter__(self) -> Iterator[np.ndarray]:
        for offset, shape in self._blocks:
            self._file.seek(offset)
            yield np.frombuffer(self._file.read(shape[0] * shape[1]), np.int8).reshape(shape)
