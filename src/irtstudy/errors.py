"""The error that users can mend themselves."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Bad input. The message names the place and the fix; commands print it with no traceback."""


def check_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed is a whole number from 0, not {seed!r}.")


def did_you_mean(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid word nearest to a misspelt one, then all of them."""
    choices = list(valid)
    nearest = get_close_matches(word, choices, n=1, cutoff=0)
    return f"Did you mean '{nearest[0]}'? Valid: {', '.join(choices)}." if nearest else ""
