"""The work of the rule `summarise`."""

import platform
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from irtstudy.own_files import remove_own
from irtstudy.study.analysis.summaries import Summaries, summarise
from irtstudy.study.analysis.tables import make_tables, write_table
from irtstudy.study.record import Study
from irtstudy.study.store.layout import StudyFolder
from irtstudy.study.store.ownership import RESULT_FILES

_PACKAGES = (
    *("irtstudy", "numpy", "scipy", "numba", "pandas", "pyarrow"),
    *("cmdstanpy", "semopy", "snakemake", "matplotlib"),
)


def finish(folder: StudyFolder) -> None:
    """What the old tables gave goes first, and study.json comes last: no two studies mix."""
    remove_own(folder.path, RESULT_FILES)
    for stamp in folder.stamps():
        stamp.unlink()
    summaries = summarise(folder)
    summaries.write(folder.path)
    write_tables(folder.path, folder.study, summaries)
    folder.study.model_copy(update={"provenance": _provenance()}).write(folder.path / "study.json")


def write_tables(folder: Path, study: Study, summaries: Summaries) -> None:
    performance, contrasts = make_tables(study, summaries)
    write_table(performance, folder / "tables" / "performance.csv")
    write_table(contrasts, folder / "tables" / "contrasts.csv")


def _provenance() -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "platform": f"{platform.system()} {platform.machine()}",
        "versions": versions,
    }
