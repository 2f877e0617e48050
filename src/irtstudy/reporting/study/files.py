"""The files that a run or `redraw` replaces in a study's folder, with how to recognise them."""

import re
from pathlib import Path

from irtstudy.own_files import PDF, PNG, Mark, has_text
from irtstudy.study.store.ownership import RESULT_FILES


def figure_files(folder: Path) -> dict[str, Mark]:
    if not (folder / "figures").exists():
        return {}  # saves importing matplotlib
    from irtstudy.reporting.study.figures import FIGURES

    files: dict[str, Mark] = {}
    for name, entry in FIGURES.items():
        caption = has_text(rb"\A" + re.escape(f"{entry.title}. ".encode()))
        marks = {"png": PNG, "pdf": PDF, "txt": caption}
        files |= {f"figures/{name}.{suffix}": mark for suffix, mark in marks.items()}
    return files


def study_files(folder: Path) -> dict[str, Mark]:
    return RESULT_FILES | figure_files(folder)
