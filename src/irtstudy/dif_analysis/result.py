"""A finished test for differential item functioning, and the files that it is saved as."""

import os
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from irtstudy.calibration.groups.tables import GROUPS, MARKS, group_table
from irtstudy.calibration.sample import Sample
from irtstudy.dif_analysis.tables import effect_table
from irtstudy.estimators.dif.result import DifFit
from irtstudy.estimators.result import Status
from irtstudy.models.catalogue import ItemModel
from irtstudy.models.population import MEANS
from irtstudy.output import write_csv
from irtstudy.output_folder import SUMMARY, OutputFolder
from irtstudy.own_files import PAGE, has_columns, has_text
from irtstudy.reading.reader import Summary

FORMAT_VERSION = 1
ITEMS, EFFECTS, REPORT = "items.csv", "effects.csv", "report.html"
_EFFECT = "effect,effect_sd,effect_lower,effect_upper"
FILES = {
    SUMMARY: has_text(rb'"irtstudy_version"', rb'"flagged_items"'),
    ITEMS: has_columns(
        rf"item,statistic,df,p_value,p_adjusted,{_EFFECT}(,group)?,anchor,flagged(,\w+)*,note"
        ",fit_status"
    ),
    EFFECTS: has_columns(f"item,group,{_EFFECT}"),
    GROUPS: MARKS[GROUPS],
    REPORT: PAGE,
}


@dataclass(frozen=True, repr=False)
class DifResult:
    items: pd.DataFrame
    method: str
    # What a user should look at before trusting the tests, in sentences.
    warnings: list[str]
    seed: int
    data: Summary
    spec: ItemModel
    sample: Sample
    fit: DifFit

    @property
    def ok(self) -> bool:
        return self.fit.status == Status.OK

    @property
    def model(self) -> str:
        return self.spec.name

    @property
    def reference(self) -> str:
        return self.sample.groups.names[self.sample.groups.reference or 0]

    @cached_property
    def groups(self) -> pd.DataFrame:
        """Mantel-Haenszel estimates no means and SDs."""
        groups = self.sample.groups
        if MEANS in self.fit.estimates:
            return group_table(groups, self.fit.estimates)
        return pd.DataFrame({"group": groups.names, "n_persons": np.bincount(groups.group)})

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Of every item in every group but the reference."""
        return effect_table(self.sample, self.fit)

    def __repr__(self) -> str:
        count = f"{self.items['flagged'].sum()} of {len(self.items)} items flagged"
        return f"<DIF by {self.method}, {count}: {self.fit.status}>"

    def save(self, folder: str | os.PathLike[str], force: bool = False) -> None:
        """Write the tables and the summary; the command adds the report."""
        with OutputFolder(Path(folder), FILES, force, (REPORT,)).writing(self.summary()) as staging:
            self.write_files(staging)

    def write_files(self, folder: Path) -> None:
        # Six decimals would turn the smallest p-values into 0.
        exact = ("p_value", "p_adjusted")
        write_csv(
            self.items.assign(fit_status=str(self.fit.status)), folder / ITEMS, unrounded=exact
        )
        if len(self.fit.effects) > 1:
            write_csv(self.effects, folder / EFFECTS)
        if MEANS in self.fit.estimates:
            write_csv(self.groups, folder / GROUPS)

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return {
            "format_version": FORMAT_VERSION,
            "irtstudy_version": version("irtstudy"),
            "status": str(self.fit.status),
            "reason": self.fit.reason,
            "warnings": self.warnings,
            "method": self.method,
            "model": self.model,
            "seed": self.seed,
            "reference": self.reference,
            "flagged_items": self.items["item"][self.items["flagged"]].tolist(),
            "data": self.data,
            "diagnostics": self.fit.diagnostics,
        }
