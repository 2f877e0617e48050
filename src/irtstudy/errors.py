"""The error that users can mend themselves, and the pieces of its messages."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Bad input. The message names the place and the fix; commands print it with no traceback."""


def check_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed is a whole number from 0, not {seed!r}.")


def offer_nearest(word: str, valid: Iterable[str]) -> str:
    nearest = get_close_matches(word, list(valid), n=1, cutoff=0)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""


def did_you_mean(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid word nearest to a misspelt one, then all of them."""
    choices = list(valid)
    return f"{offer_nearest(word, choices)} Valid: {', '.join(choices)}." if choices else ""


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
