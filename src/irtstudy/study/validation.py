"""pydantic's findings, as messages that name the key and the fix."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from irtstudy.errors import InputError, did_you_mean

Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], values: object, place: str = "") -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [_describe(model, problem, place) for problem in error.errors()]
        raise InputError("\n".join(problems)) from None


def _describe(model: Any, problem: Any, place: str) -> str:
    path = problem["loc"]
    key = ".".join(str(part) for part in (place, *path) if part not in ("", "[key]")) or "config"
    match problem["type"]:
        case "extra_forbidden":
            for part in path[:-1]:
                model = getattr(getattr(model, "model_fields", {}).get(part), "annotation", None)
            valid = getattr(model, "model_fields", {})
            return f"{key}: unknown key. {did_you_mean(str(path[-1]), valid)}".strip()
        case "missing":
            return f"{key}: this key is required."
        case "value_error":
            return f"{key}: {problem['ctx']['error']}."
        case "model_type" | "dict_type":
            return f"{key}: expected lines of `key: value`, not {problem['input']!r}."
    return f"{key}: {problem['msg'].replace('Input should', 'should')}, not {problem['input']!r}."
