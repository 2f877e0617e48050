"""A run replaces a folder's tables, figures and report, so the folder must be its own."""

import os
from contextlib import suppress
from pathlib import Path

from irtstudy.errors import InputError
from irtstudy.study.config import read_config
from irtstudy.study.layout import StudyFolder
from irtstudy.study.record import Study
from irtstudy.validation import respelled

_REPLACED = ("study.json", "summaries", "tables", "figures", "report.html")


def claim_folder(folder: StudyFolder, config_file: Path) -> StudyFolder:
    """Refuse a folder that holds other work, and note in the study which file it comes from."""
    path, plan = folder.path.resolve(), folder.path / "plan.json"
    if plan.is_file():
        earlier = Study.read(plan).provenance.get("config_file")
        if earlier and _is_rival(other := (path / earlier).resolve(), config_file, folder.study):
            raise InputError(
                f"{folder.path} holds the study of {other}, which has the same name. Change `name` "
                f"in {config_file}. Or, to go on with that study from this file, delete {plan}."
            )
    elif not (path / "fits").is_dir() and any((path / name).exists() for name in _REPLACED):
        raise InputError(
            f"{folder.path} holds results that this run would replace, and no fits to make them "
            "again from. Change the study's name, or move the folder."
        )
    origin = {"config_file": os.path.relpath(config_file.resolve(), path)}
    return StudyFolder(folder.path, folder.study.noting(origin))


def _is_rival(other: Path, config_file: Path, study: Study) -> bool:
    """A config that was moved, copied unchanged or given another name since has no claim."""
    with suppress(InputError, OSError):
        if isinstance(config := read_config(other), dict) and config != read_config(config_file):
            return str(respelled(config, ["name"]).get("name")) == study.config["name"]
    return False
