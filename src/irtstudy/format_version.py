"""The version that every stored JSON record starts with."""

import json
from pathlib import Path
from typing import Any

from irtstudy.errors import InputError


def read_record(path: Path, newest: int, fix: str) -> dict[str, Any]:
    """The JSON in `path`, if this release knows its format. `fix` is for a damaged file."""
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
    return record
