"""pydantic's findings, as messages that name the key and the fix."""

from collections.abc import Collection
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from irtstudy.errors import InputError, did_you_mean

Model = TypeVar("Model", bound=BaseModel)
SWITCHES = {"yes": True, "on": True, "no": False, "off": False}


class Switch(str):
    """A config's yes, no, on or off without quotes: a bool, except to a setting that takes text."""


def _takes_text(kind: Any) -> bool:
    parts = get_args(kind)
    if bool in parts or Any in parts:
        return False
    return kind is str or isinstance(kind, str) or any(map(_takes_text, parts))


def _switched(kind: Any, value: Any) -> Any:
    if isinstance(value, Switch):
        return str(value) if _takes_text(kind) else SWITCHES[value.lower()]
    if isinstance(value, list):
        return [_switched(kind, part) for part in value]
    if not isinstance(value, dict):
        return value
    kinds = {key: field.annotation for key, field in getattr(kind, "model_fields", {}).items()}
    later = getattr(kind, "checked_later", ())
    return {k: v if k in later else _switched(kinds.get(k, kind), v) for k, v in value.items()}


def spelled(word: Any, valid: Collection[str]) -> Any:
    """The valid word that differs from `word` in letter case at most, or else `word` itself."""
    if not isinstance(word, str) or word in valid:
        return word
    return next((other for other in valid if other.lower() == word.lower()), word)


def respelled(values: dict[Any, Any], valid: Collection[str]) -> dict[Any, Any]:
    """`values`, with its keys in the letter case of `valid`."""
    result = {}
    for key, value in values.items():
        if (name := spelled(key, valid)) in result:
            raise InputError(f"'{name}' occurs twice, in different letter case. Remove one.")
        result[name] = value
    return result


def _in_own_case(kind: Any, value: Any) -> Any:
    if get_origin(kind) is Literal:
        return spelled(value, list(map(str, get_args(kind))))
    if not (isinstance(value, dict) and (fields := getattr(kind, "model_fields", None))):
        return value
    return {
        key: _in_own_case(fields[key].annotation, part) if key in fields else part
        for key, part in respelled(value, fields).items()
    }


def validate(model: type[Model], values: object, place: str = "") -> Model:
    values = _switched(model, _in_own_case(model, values))
    try:
        checked = model.model_validate(values)
    except ValidationError as error:
        problems = [_describe(model, problem, place) for problem in error.errors()]
        raise InputError("\n".join(problems)) from None
    _refuse_yes_for_a_number(checked, values, place)
    return checked


def _refuse_yes_for_a_number(value: Any, given: Any, place: str) -> None:
    """pydantic takes `skewness: yes` for 1, which nobody means. `no` for 0 is fair."""
    if given is True and type(value) in (int, float):
        raise InputError(f"{place}: expected a number, not yes or true. Say how much.")
    if isinstance(value, BaseModel) and isinstance(given, dict):
        for name, part in value:
            _refuse_yes_for_a_number(part, given.get(name), f"{place}.{name}".lstrip("."))
    elif isinstance(value, tuple) and isinstance(given, list):  # lists hold patterns of 0 and 1
        for part, written in zip(value, given, strict=True):
            _refuse_yes_for_a_number(part, written, place)


def _describe(model: Any, problem: Any, place: str) -> str:
    path = problem["loc"]
    key = ".".join(str(part) for part in (place, *path) if part not in ("", "[key]")) or "config"
    match problem["type"]:
        case "extra_forbidden":
            for part in path[:-1]:
                model = getattr(getattr(model, "model_fields", {}).get(part), "annotation", None)
            valid = getattr(model, "model_fields", {})
            return f"{key}: unknown key. {did_you_mean(str(path[-1]).lower(), valid)}".strip()
        case "missing":
            return f"{key}: this key is required."
        case "value_error":
            return f"{key}: {str(problem['ctx']['error']).removesuffix('.')}."
        case "tuple_type" | "list_type" if place == "design":
            return f"{key}: the design crosses a list, so write one that is a value as [[1, 2]]."
        case "string_type" if problem["input"] is None:
            return f"{key}: the value is missing."
        case "string_type":
            return f"{key}: expected text, not {problem['input']}. Put it in quotation marks."
        case "model_type" | "dict_type":
            return f"{key}: expected lines of `key: value`, not {problem['input']!r}."
    return f"{key}: {problem['msg'].replace('Input should', 'should')}, not {problem['input']!r}."
