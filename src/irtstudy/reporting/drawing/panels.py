"""How a study's cells are shared out among a figure's panels, and what those are called."""

import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.axes import Axes

from irtstudy.reporting.drawing.method_styles import MethodStyle, method_styles
from irtstudy.reporting.drawing.sheet import NARROW_GAP, inches, panel_width
from irtstudy.reporting.drawing.wording import cell_name

if TYPE_CHECKING:
    from irtstudy.study.analysis.results import Results


LETTERS_PER_INCH = 15


@dataclass(frozen=True)
class Layout:
    along: str
    levels: list[Any]
    facets: list[dict[str, Any]]
    fixed: dict[str, Any]


def layout_of(results: "Results") -> Layout:
    """The first factor that varies goes along x; the others that vary make the facets."""
    cells = results.performance[results.factors].drop_duplicates()
    varying = [factor for factor in results.factors if cells[factor].nunique(dropna=False) > 1]
    along, *across = varying or results.factors[:1]
    levels = cells[along].drop_duplicates()
    if pd.api.types.is_numeric_dtype(levels):
        levels = levels.sort_values()
    facets = cells[across].drop_duplicates().to_dict("records") if across else [{}]
    fixed = cells.drop(columns=[along, *across]).head(1).to_dict("list")
    return Layout(along, levels.tolist(), facets, {key: value for key, (value,) in fixed.items()})


def in_cell(table: pd.DataFrame, values: dict[str, Any]) -> pd.DataFrame:
    for factor, value in values.items():
        table = table[table[factor].isin([value])]
    return table


def styles_in(results: "Results", table: pd.DataFrame) -> dict[str, MethodStyle]:
    """The styles of the methods in `table`, which are the same in all of a study's figures."""
    present = set(table["method"])
    return {k: v for k, v in method_styles(results.config["methods"]).items() if k in present}


def cell_title(values: dict[str, Any], axes: Axes) -> str:
    """The cell's name, in lines that fit the panel."""
    return "\n".join(_title(values, inches(axes)[0])).replace("\N{NO-BREAK SPACE}", " ")


def title_lines(cells: list[dict[str, Any]], columns: int) -> int:
    """The most lines that `cell_title` takes in a figure with that many columns."""
    return max(len(_title(cell, panel_width(columns, NARROW_GAP))) for cell in cells)


def _title(values: dict[str, Any], width: float) -> list[str]:
    unbroken = cell_name(values).replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    return textwrap.wrap(unbroken, round(width * LETTERS_PER_INCH))
