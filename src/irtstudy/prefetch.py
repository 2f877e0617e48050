"""Producing the next part of a stream while this one is being used."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")


def prefetched(parts: Iterator[Part]) -> Iterator[Part]:
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(lambda: next(parts, None))
        while (part := pending.result()) is not None:
            pending = pool.submit(lambda: next(parts, None))
            yield part
