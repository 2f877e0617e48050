"""Producing the next part of a stream while this one is being used."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")


def prefetched(parts: Iterator[Part], is_large: Callable[[Part], bool]) -> Iterator[Part]:
    """A thread is started only at the first large part."""
    for first in parts:
        if is_large(first):
            with ThreadPoolExecutor(1) as pool:
                part: Part | None = first
                while part is not None:
                    pending = pool.submit(lambda: next(parts, None))
                    yield part
                    part = pending.result()
            return
        yield first
