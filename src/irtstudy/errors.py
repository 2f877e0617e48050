"""The error that users can mend themselves, and the pieces of its messages."""

import re
import shlex
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral

# The options that are keywords in Python too, each with the value that may follow it.
_OPTION = re.compile(
    r"--(id|items|missing|key|categories|long|columns|sheet|encoding|method|engine|chains|warmup"
    r"|model|guessing-mean|guessing-sd|iterations|thin|factors|plausible-values|force"
    r"|group|reference|covariates|anchors?)"
    r"(?![\w-])(?:[ =]('[^']*'|-?\d+|mml|graded|gpcm))?"
)


class InputError(ValueError):
    """Bad input. The message names the place and the fix; commands print it with no traceback.

    `message` writes options as flags, and `fix` holds those that would mend the call.
    """

    def __init__(self, message: str = "", fix: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.message, self.fix = message, fix or {}

    def __str__(self) -> str:
        keywords = ", ".join(f"{name}={value!r}" for name, value in self.fix.items())
        return in_keywords(self.message) + f"\nTo go on in that way, add {keywords}" * bool(
            keywords
        )

    def for_command(self, words: Sequence[str]) -> str:
        """The message, and the command of these words with the fix in place."""
        if not self.fix:
            return self.message
        flags = [f"--{name}" for name in self.fix]
        kept = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if before not in flags and word.partition("=")[0] not in flags
        ]
        added = [part for pair in zip(flags, self.fix.values(), strict=True) for part in pair]
        return f"{self.message}\nTo go on in that way, run:\n  {shlex.join([*kept, *added])}"


def in_keywords(message: str) -> str:
    def keyword(match: re.Match[str]) -> str:
        name = match[1].replace("-", "_")
        value = "True" if name == "force" else match[2] and repr(match[2].strip("'"))
        return f"{name}={value}" if value else f"`{name}`"

    return _OPTION.sub(keyword, message)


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
