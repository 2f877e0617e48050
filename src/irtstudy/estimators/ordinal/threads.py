"""A pass over the persons on several cores, in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")


# Finding the libraries takes milliseconds. Both of ours are loaded before the first fit.
_libraries = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[object]:
    return _libraries().limit(limits=1)


def in_threads(
    function: Callable[[np.ndarray], Result], blocks: Iterable[np.ndarray], cores: int
) -> Iterator[Result]:
    """`map`, in order. `Executor.map` would read all of the blocks at once."""
    if cores == 1:
        yield from map(function, blocks)
        return
    pending: deque[Future[Result]] = deque()
    with one_blas_thread(), ThreadPoolExecutor(cores) as pool:
        for block in blocks:
            pending.append(pool.submit(function, block))
            if len(pending) > cores:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()
