"""A finished calibration, and the files that it is saved as."""

import os
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from irtstudy.calibration.checks.item_fit import Checks
from irtstudy.calibration.comparison import leave_one_person_out
from irtstudy.calibration.groups.grouping import Groups
from irtstudy.calibration.groups.tables import (
    GROUPS,
    MARKS,
    REGRESSION,
    group_table,
    regression_table,
)
from irtstudy.calibration.storage.stored import FILE_NAME, StoredCalibration
from irtstudy.errors import InputError
from irtstudy.estimators.result import Fit, Status
from irtstudy.models.population import COEFFICIENTS, MEANS, SDS
from irtstudy.output import write_csv, write_json
from irtstudy.output_folder import SUMMARY, OutputFolder
from irtstudy.own_files import PAGE, has_columns, has_text
from irtstudy.reading.reader import Summary

if TYPE_CHECKING:
    from xarray import DataTree

DRAWS, REPORT = "draws.nc", "report.html"
SCORE_COLUMNS = "id,theta,theta_sd,theta_lower,theta_upper,n_answered,n_right,scored"
FILES = {
    SUMMARY: has_text(rb'"irtstudy_version"', rb'"earlier_runs"'),
    FILE_NAME: has_text(rb'"alpha_draws"'),
    "items.csv": has_columns(
        r"item(,(\w+),\2_sd,\2_lower,\2_upper)+"
        ",n_answered,proportion_right,item_rest_correlation,fit_p,fit_rmsd,flags(,link)?,fit_status"
    ),
    "persons.csv": has_columns(f"{SCORE_COLUMNS},theta_fixed,theta_fixed_sd(,group)?,fit_status"),
    **MARKS,
    REPORT: PAGE,
    DRAWS: has_text(rb"\A\x89HDF", rb"posterior", rb"method", rb"status"),
}
_ARVIZ_NAMES = {
    "divergent": "diverging",
    "leapfrogs": "n_steps",
    "depth": "tree_depth",
    "acceptance": "acceptance_rate",
}


@dataclass(frozen=True, repr=False)
class Calibration:
    items: pd.DataFrame
    persons: pd.DataFrame
    hyperparameters: pd.DataFrame
    # status, reason, and for MCMC max_rhat, min_ess, divergences, and so on.
    diagnostics: dict[str, Any]
    reliability: dict[str, float]
    # What a user should look at before trusting the scores, in sentences.
    warnings: list[str]
    seed: int
    # The method, settings and diagnostics of each run; the last one gave the result.
    runs: list[dict[str, Any]]
    data: Summary
    stored: StoredCalibration
    # These cover only the scored persons, and the items of these names.
    fitted_names: list[str]
    membership: Groups
    responses: np.ndarray
    fit: Fit
    checks: Checks

    @property
    def method(self) -> str:
        return self.stored.method

    @property
    def model(self) -> str:
        return self.stored.spec.name

    @property
    def parameterization(self) -> str:
        formulas = dict.fromkeys(block.family.formula for block in self.fit.irt_model.blocks)
        return f"{'; '.join(formulas)}, with {self.scale}; logistic scale, no factor 1.7"

    @property
    def scale(self) -> str:
        if (population := self.fit.irt_model.population) is None:
            return "theta ~ N(0, 1)"
        if population.is_anchored:
            return "theta on the scale of the anchors"
        whose = "the whole sample"
        if population.reference is not None:
            whose = f"the group {self.membership.names[population.reference]}"
        return f"theta of mean 0 and SD 1 in {whose}"

    @property
    def has_population(self) -> bool:
        """Whether groups, a regression or a link were estimated."""
        return self.fit.irt_model.population is not None

    @cached_property
    def groups(self) -> pd.DataFrame:
        return group_table(self.membership, self.fit.estimates)

    @cached_property
    def regression(self) -> pd.DataFrame:
        return regression_table(self.membership, self.fit.estimates)

    @property
    def ok(self) -> bool:
        return self.fit.status == Status.OK

    @property
    def fitted_items(self) -> pd.DataFrame:
        return self.items.set_index("item").loc[self.fitted_names].reset_index()

    def __repr__(self) -> str:
        size = f"{len(self.persons):,} persons x {len(self.items):,} items"
        return f"<Calibration of {size} by {self.method}: {self.fit.status}>"

    def loo(self) -> dict[str, Any]:
        """A Bayesian fit's expected log likelihood of a new person, summed over those it has.

        Higher is better. `by_person` gives the error of a difference between two models.
        """
        if not self.fit.sampler:
            raise InputError(
                "Leaving one person out needs a Bayesian fit. For mml, see aic and bic."
            )
        if self.fit.irt_model.table.has_fixed:
            raise InputError("Leaving one person out needs a calibration without --anchor.")
        summary, by_person = leave_one_person_out(self.responses, self.fit)
        return summary | {
            "by_person": pd.Series(by_person, self.persons["id"][self.persons["scored"]])
        }

    def to_arviz(self) -> "DataTree":
        """The draws, labelled by item and person. Without MCMC, they are asymptotic."""
        from arviz_base import from_dict

        vectors = {name: ["item"] for name in self.fit.irt_model.reported_names} | {
            "theta": ["person"]
        }
        vectors |= {MEANS: ["group"], SDS: ["group"], COEFFICIENTS: ["term"]}
        named = {{"theta_joint": "theta"}.get(k, k): x for k, x in self.fit.draws.items()}
        groups = {"posterior": {k: x if k in vectors else x[..., 0] for k, x in named.items()}}
        if self.fit.sampler:
            statistics = {_ARVIZ_NAMES.get(k, k): x for k, x in self.fit.sampler.items()}
            groups["sample_stats"] = statistics | {"diverging": statistics["diverging"] > 0}
        labels = {
            "item": self.fitted_items["item"],
            "person": self.persons["id"][self.persons["scored"]],
            "group": self.membership.names,
            "term": [term.name for term in self.membership.terms],
        }
        coords = {name: np.array(list(map(str, values))) for name, values in labels.items()}
        tree = from_dict(groups, coords=coords, dims=vectors)
        tree.attrs |= {"method": self.method, "status": str(self.fit.status)}
        return tree

    def save(self, folder: str | os.PathLike[str], force: bool = False) -> None:
        """Write the tables, the summary and what `score` needs; the command adds the report."""
        output = OutputFolder(Path(folder), FILES, force, omitted=(DRAWS, REPORT))
        with output.writing(self.summary()) as staging:
            self.write_files(staging)

    def write_files(self, folder: Path) -> None:
        status = str(self.fit.status)
        write_csv(self.items.assign(fit_status=status), folder / "items.csv")
        write_csv(self.persons.assign(fit_status=status), folder / "persons.csv")
        if self.has_population:
            write_csv(self.groups.assign(fit_status=status), folder / GROUPS)
        if self.membership.terms:
            write_csv(self.regression.assign(fit_status=status), folder / REGRESSION)
        write_json(self.stored.with_offsets(), folder / FILE_NAME)

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return {
            "format_version": self.stored.format_version,
            "irtstudy_version": version("irtstudy"),
            "status": str(self.fit.status),
            "reason": self.fit.reason,
            "warnings": self.warnings,
            "model": self.model,
            "method": self.method,
            "settings": self.runs[-1]["settings"],
            "seed": self.seed,
            "parameterization": self.parameterization,
            "data": self.data,
            "hyperparameters": self.hyperparameters.set_index("parameter").to_dict("index"),
            "reliability": self.reliability,
            "diagnostics": self.diagnostics,
            "earlier_runs": self.runs[:-1],
        }
