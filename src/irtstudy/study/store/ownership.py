"""A run replaces a folder's tables, figures and report, so they must be its own."""

import hashlib
import os
from pathlib import Path

from irtstudy.errors import InputError
from irtstudy.own_files import PAGE, has_columns, has_text
from irtstudy.study.record import Study
from irtstudy.study.store.layout import StudyFolder

SUMMARIES = [f"summaries/{n}.parquet" for n in ("fits", "parameters", "bias_by_truth", "tests")]
RESULT_FILES = {
    "study.json": has_text(rb'"format_version"', rb'"config"'),
    **dict.fromkeys(SUMMARIES, has_text(rb"\APAR1", rb'"name": "cell"')),
    "tables/performance.csv": has_columns(".*method,parameter,measure,value,mcse,n_used,n_total"),
    "tables/contrasts.csv": has_columns(".*method,versus,parameter,.*,mcse,n_pairs"),
    "tables/claims.csv": has_columns("id,score,verdict,.*,cells_against,note"),
    "report.html": PAGE,
}
_LOGS = [f"logs/{rule}.log" for rule in ("summarise", "claims", "plot", "report")]


def claim_folder(folder: StudyFolder, config_file: Path, dry_run: bool = False) -> StudyFolder:
    """Refuse a folder that holds other work, and note in the study which file it comes from."""
    path, plan = folder.path.resolve(), folder.path / "plan.json"
    origin = {
        "config_file": os.path.relpath(config_file.resolve(), path),
        "config_hash": hashlib.sha256(config_file.read_bytes()).hexdigest(),
    }
    claimed = StudyFolder(folder.path, folder.study.noting(origin))
    if plan.is_file():
        earlier = StudyFolder(folder.path, Study.read(plan))
        other = (path / (origin | earlier.study.provenance)["config_file"]).resolve()
        if other != config_file.resolve() and not _is_same_study(earlier, claimed, other.exists()):
            raise InputError(
                f"{folder.path} holds the study of {other}, which had the same name. Change `name` "
                f"in {config_file}. Or, to go on with that study from this file, delete {plan}."
            )
        # A run with nothing to do writes no plan, and the config's new place must still be known.
        if not (dry_run or origin.items() <= earlier.study.provenance.items()):
            earlier.study.noting(origin).write(plan)
    elif not any(path.glob("fits/*/*/*.parquet")):
        for name in (name for name in (*RESULT_FILES, *_LOGS) if (path / name).exists()):
            raise InputError(
                f"{folder.path} holds results that this run would replace, such as {name}, and no "
                "fits to make them again from. Change the study's name, or move the folder."
            )
    return claimed


def _is_same_study(earlier: StudyFolder, now: StudyFolder, is_copy: bool) -> bool:
    """A moved config may have last run with --config, or under another release."""
    if is_copy:
        return earlier.stamp == now.stamp
    same_text = earlier.study.provenance.get("config_hash") == now.study.provenance["config_hash"]
    return same_text or earlier.study.config == now.study.config
