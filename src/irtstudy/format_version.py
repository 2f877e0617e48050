"""Reading a stored JSON record, which starts with the version of its format."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from irtstudy.errors import InputError

Record = TypeVar("Record", bound=BaseModel)


def read_record(path: Path, shape: type[Record], newest: int, fix: str) -> Record:
    """The record in `path`, if this release knows its format. `fix` is for a damaged file."""
    try:
        record = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error}). {fix}") from None
    if not isinstance(record, dict) or "format_version" not in record:
        raise InputError(f"{path} is damaged (it has no format_version). {fix}")
    version = record["format_version"]
    if type(version) not in (int, float) or version < 1 or version % 1:
        problem = f"format_version is {json.dumps(version)}, not a whole number from 1"
        raise InputError(f"{path} is damaged ({problem}). {fix}")
    if version > newest:
        raise InputError(
            f"{path} has format {version}, from a newer irtstudy. Upgrade to a later release."
        )
    try:
        return shape.model_validate(record)
    except ValidationError as error:
        raise InputError(f"{path} is damaged ({_described(error, record)}). {fix}") from error


def _described(error: ValidationError, record: dict[str, Any]) -> str:
    problem = error.errors()[0]
    match problem["loc"]:
        case ("items", int(index), field, *_):
            place = f"item '{record['items'][index].get('name', index + 1)}', {field}"
        case path:
            place = ".".join(map(str, path))
    return f"{place}: {problem['msg']}"
