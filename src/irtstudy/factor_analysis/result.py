"""A fitted factor model in the user's names."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.estimators.result import Fit, Status
from irtstudy.factor_analysis.specification import Specification
from irtstudy.reading.reader import Summary

FORMAT_VERSION = 1
PARAMETERIZATION = "delta: factors and underlying responses have mean 0 and variance 1"
_LARGEST_RESIDUALS = 10


@dataclass(frozen=True, repr=False)
class FactorFit:
    """What `factor` returns."""

    # lhs, op, rhs, est, se, lower, upper, and the two categories that a threshold divides.
    parameters: pd.DataFrame
    # Items x factors, NaN where a loading is not in the model; and factors x factors.
    loadings: pd.DataFrame
    correlations: pd.DataFrame
    # Every pair of items, the largest residual correlation first.
    residuals: pd.DataFrame
    status: Status
    # Empty if the status is ok. Otherwise what is wrong, with which items or factors.
    message: str
    settings: dict[str, Any]
    diagnostics: dict[str, float]
    # Two columns: the work done, and what was left to do.
    trace: pd.DataFrame
    data: Summary
    notes: list[str] = field(default_factory=list)
    scores: pd.DataFrame | None = None

    def __repr__(self) -> str:
        verdict = self.message or f"SRMR {self.diagnostics['srmr']:.3f}."
        size = f"{self.loadings.shape[1]} factor{'s' * (self.loadings.shape[1] > 1)}"
        fit = f"{size} by {self.settings['estimator']}: {self.status}. {verdict}"
        return "\n".join([str(self.data), fit, *self.notes])

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        return {
            "format_version": FORMAT_VERSION,
            "irtstudy_version": version("irtstudy"),
            "status": self.status,
            "message": self.message,
            "settings": self.settings,
            "parameterization": PARAMETERIZATION,
            "data": asdict(self.data),
            "factors": {name: list(items.dropna().index) for name, items in self.loadings.items()},
            "diagnostics": self.diagnostics,
            "largest_residuals": self.residuals.head(_LARGEST_RESIDUALS).to_dict("records"),
            "notes": self.notes,
        }


def parameter_table(
    spec: Specification, tables: PairTables, fit: Fit, label: Callable[[int, int], str]
) -> pd.DataFrame:
    """`label` names an item's category."""
    assert fit.model is not None
    rows = []
    for name, item, code, _, factor, other in fit.model.table.free_labels.tolist():
        if name == "loading":
            rows.append((spec.factors[factor], "=~", spec.items[item], ""))
        elif name == "correlation":
            rows.append((spec.factors[factor], "~~", spec.factors[other], ""))
        else:
            used = tables.categories[item].tolist()
            number = used.index(code)
            between = f"{label(item, used[number - 1])}|{label(item, code)}"
            rows.append((spec.items[item], "|", f"t{number}", between))
    estimate = fit.free_parameters()
    table = pd.DataFrame(rows, columns=["lhs", "op", "rhs", "categories"])
    numbers = {
        "est": estimate.value,
        "se": estimate.sd,
        "lower": estimate.lower,
        "upper": estimate.upper,
    }
    return table.assign(**numbers)[["lhs", "op", "rhs", *numbers, "categories"]]


def residual_table(
    spec: Specification, tables: PairTables, polychoric: np.ndarray, structure: np.ndarray
) -> pd.DataFrame:
    implied = tables.at_pairs(spec.model.implied(structure))
    first, second = np.array(spec.items)[tables.pairs.T]
    table = pd.DataFrame(
        {
            "item": first,
            "other": second,
            "polychoric": polychoric,
            "implied": implied,
            "residual": polychoric - implied,
        }
    )
    return table.sort_values("residual", key=abs, ascending=False, ignore_index=True)


def srmr(residuals: pd.DataFrame, n_items: int) -> float:
    """As lavaan's: the mean is over the pairs and the diagonal, whose residuals are 0."""
    return float(np.sqrt((residuals["residual"] ** 2).sum() / (len(residuals) + n_items)))
