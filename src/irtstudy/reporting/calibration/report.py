"""report.html of a calibration."""

import warnings
from pathlib import Path

import pandas as pd

from irtstudy.calibration.result import Calibration
from irtstudy.models.irt import IrtModel
from irtstudy.reporting.calibration import figures
from irtstudy.reporting.drawing.wording import symbol
from irtstudy.reporting.page import write_page

_STATISTICS = {
    "n_answered": "answers",
    "proportion_right": "right",
    "item_rest_correlation": "item-rest r",
    "fit_p": "fit p",
    "flags": "flags",
}


def write_calibration_report(result: Calibration, path: Path) -> None:
    names, checks = result.fitted_items["item"], result.checks
    pairs = [(names[i], names[j], checks.q3[i, j]) for i, j in checks.dependent_pairs()]
    columns = _item_columns(result.fit.irt_model)
    columns |= {"link": "link"} if "link" in result.items else {}
    with warnings.catch_warnings():
        # The page's own text shows names in any script; a figure's font has only some.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        write_page(
            path,
            "calibration.html",
            result=result,
            parameterization=result.parameterization,
            items=result.items[list(columns)].rename(columns=columns),
            flagged=result.items.loc[result.items["flags"] != "", ["item", "flags"]],
            curves=figures.item_curves(result),
            reach=figures.REACH,
            information=figures.information(result),
            person_item_map=figures.person_item_map(result),
            local_dependence=figures.local_dependence(result),
            pairs=pd.DataFrame(pairs, columns=["item", "other item", "Q3"]),
        )


def _item_columns(model: IrtModel) -> dict[str, str]:
    roles = {model.slope: "slope ", model.location: "difficulty "}
    columns = {"item": "item"}
    for name in model.reported_names:
        columns[name] = roles.get(name, "") + symbol(name)
        columns |= {f"{name}_sd": f"SD {symbol(name)}"} if name in roles else {}
    if model.n_categories.max() > 2:
        return columns | _STATISTICS | {"proportion_right": "mean / top"}
    return columns | {name: name for name in model.intercepts} | _STATISTICS
