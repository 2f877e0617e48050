"""A progress bar for work whose shares add up to 1."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def progress_bar(label: str, wanted: bool) -> Iterator[Callable[[float], object]]:
    style = "{l_bar}{bar}| {elapsed}<{remaining}"
    disable = None if wanted else True  # None: only on a terminal
    with tqdm(total=1.0, desc=label, bar_format=style, leave=False, disable=disable) as bar:
        yield lambda share: bar.update(min(share, 1 - bar.n))
