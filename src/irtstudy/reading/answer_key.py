"""The right answers of a multiple-choice test, and which item each belongs to."""

from collections.abc import Mapping
from typing import Any

from irtstudy.errors import InputError, listed
from irtstudy.names import folded, words


def key_answers(key: Any) -> list[str]:
    if isinstance(key, str) and "," not in key:
        key = [letter for letter in key if not letter.isspace()]
    answers = words(list(key.values()) if isinstance(key, Mapping) else key)
    if "" in answers:
        raise InputError(f"--key: answer {answers.index('') + 1} is empty.")
    return answers


def key_by_item(key: Any, order: list[str], doubt: str, items: list[str]) -> dict[str, str]:
    """A key without names follows `order`, unless there is a `doubt` that it was written so."""
    if not (answers := key_answers(key)):
        return {}
    names = list(map(str, key)) if isinstance(key, Mapping) else order
    if len(answers) != len(names):
        counts = f"{len(answers)} answers, but there are {len(names)} items"
        raise InputError(f"--key has {counts}: {listed(names)}. Correct the key, or give --items.")
    if doubt and not isinstance(key, Mapping):
        fault = f"the items come in the order {listed(order)}, which {doubt}"
        raise InputError(f"--key: {fault}. List them with --items, in the order of the key.")
    by_name = dict(zip(map(folded, names), answers, strict=True))
    if unkeyed := [item for item in items if folded(item) not in by_name]:
        raise InputError(f"--key has no answer for {listed(unkeyed)}.")
    return {item: by_name[folded(item)] for item in items}
