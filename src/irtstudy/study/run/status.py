"""How far a study has come, from the fits on disk."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from irtstudy.study.record import StudyMethod
from irtstudy.study.run.cost import fit_seconds
from irtstudy.study.store.fit_files import read_fits
from irtstudy.study.store.layout import StudyFolder


@dataclass(frozen=True)
class MethodStatus:
    # Stored fits by their status.
    counts: Counter[str]
    left: int
    # CPU seconds, or NaN while nothing is known of a user's function.
    seconds_left: float


def study_status(folder: StudyFolder) -> dict[str, MethodStatus]:
    if not (folder.path / "plan.json").exists():  # published: summaries without fits
        from irtstudy.study.analysis.summaries import read_summary

        fits = read_summary(folder.path, "fits").groupby("method", sort=False)["status"]
        return {label: MethodStatus(Counter(statuses), 0, 0) for label, statuses in fits}
    return {label: _status(folder, method) for label, method in folder.study.methods.items()}


def _status(folder: StudyFolder, method: StudyMethod) -> MethodStatus:
    """The time left is the rough estimate, scaled by how the finished fits compared with it."""
    study = folder.study
    counts: Counter[str] = Counter()
    spent = expected_spent = expected_left = 0.0
    for cell in study.cells:
        columns = ["replication", "status", "seconds"]
        table = read_fits(folder.fits(cell, method), study.replications, columns)
        done = 0 if table is None else len(table)
        if table is not None:
            counts.update(table["status"].to_pylist())
            spent += np.nansum(table["seconds"].to_numpy())
        expected_spent += done * fit_seconds(cell, method)
        expected_left += (len(study.replications) - done) * fit_seconds(cell, method)
    unknown = np.nan if method.kind == "function" else 1
    left = len(study.cells) * len(study.replications) - counts.total()
    return MethodStatus(
        counts, left, expected_left * (spent / expected_spent if counts else unknown)
    )
