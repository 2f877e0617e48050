"""The tables of groups and of a regression."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from irtstudy.calibration.groups.grouping import Groups
from irtstudy.calibration.item_table import estimate_columns
from irtstudy.estimators.result import Estimate
from irtstudy.models.population import COEFFICIENTS, MEANS, SDS
from irtstudy.own_files import has_columns

GROUPS, REGRESSION = "groups.csv", "regression.csv"
MARKS = {
    GROUPS: has_columns(r"group,n_persons(,(mu|sigma)(_sd|_lower|_upper)?){8}(,fit_status)?"),
    REGRESSION: has_columns(r"term(,coefficient(_sd|_lower|_upper)?){4}(,fit_status)?"),
}
# Of one standard population.
_KNOWN = {
    name: Estimate.normal(np.array(value), np.zeros(len(value)))
    for name, value in {MEANS: [0.0], SDS: [1.0], COEFFICIENTS: []}.items()
}
_MOST_SHOWN = 15


def group_table(groups: Groups, estimates: Mapping[str, Estimate]) -> pd.DataFrame:
    found = _KNOWN | dict(estimates)
    columns = estimate_columns("mu", found[MEANS]) | estimate_columns("sigma", found[SDS])
    return pd.DataFrame({"group": groups.names, "n_persons": np.bincount(groups.group)} | columns)


def regression_table(groups: Groups, estimates: Mapping[str, Estimate]) -> pd.DataFrame:
    columns = estimate_columns("coefficient", (_KNOWN | dict(estimates))[COEFFICIENTS])
    return pd.DataFrame({"term": [term.name for term in groups.terms], **columns})


def in_words(groups: pd.DataFrame, regression: pd.DataFrame | None = None) -> str:
    """For the console."""
    lines = [
        f"  {row.group}: {row.n_persons:,} persons, mean {with_interval(row, 'mu')}, "
        f"SD {with_interval(row, 'sigma')}"
        for _, row in groups[:_MOST_SHOWN].iterrows()
    ]
    lines += [f"  and {len(groups) - _MOST_SHOWN:,} more groups"] * (len(groups) > _MOST_SHOWN)
    lines += [
        f"  Coefficient of {row.term}: {with_interval(row, 'coefficient', '.3g')}"
        for _, row in (() if regression is None else regression[:_MOST_SHOWN].iterrows())
    ]
    return "\n".join(["Ability, with 95% intervals:", *lines])


def with_interval(row: pd.Series, name: str, style: str = "z.2f") -> str:
    ends = f" ({row[f'{name}_lower']:{style}} to {row[f'{name}_upper']:{style}})"
    return f"{row[name]:{style}}{ends if row[f'{name}_sd'] > 0 else ''}"
