"""Measures against a study's design: one factor along x, and a panel for each of the rest."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irtstudy.reporting.drawing.method_styles import MethodStyle
from irtstudy.reporting.drawing.panels import (
    LETTERS_PER_INCH,
    Layout,
    cell_title,
    in_cell,
    layout_of,
    styles_in,
    title_lines,
)
from irtstudy.reporting.drawing.series import draw_series, off_scale_methods, scale_limits
from irtstudy.reporting.drawing.sheet import NARROW_GAP, inches, label_axes, sheet
from irtstudy.reporting.drawing.style import styled
from irtstudy.reporting.drawing.wording import cell_name, factor_label, level_name, shorten
from irtstudy.study.analysis.measures import find_measure

if TYPE_CHECKING:
    from irtstudy.study.analysis.results import Results

MOST_FACETS = 12
_APART = 0.06  # inches between methods at one level


@dataclass(frozen=True)
class Row:
    """A row of panels."""

    parameter: str
    measure: str
    label: str
    # Where the study sets the ideal value, as it does a test's level.
    ideal: float | None = None


@styled()
def facet_figure(
    results: "Results", rows: Sequence[Row], methods: Sequence[str], one_scale: bool = False
) -> Figure | None:
    """Those of `rows` that any of `methods` has; None if that leaves nothing."""
    table = results.performance[results.performance["method"].isin(methods)]
    parts = {r: in_cell(table, {"parameter": r.parameter, "measure": r.measure}) for r in rows}
    parts = {row: part for row, part in parts.items() if part["value"].notna().any()}
    if not parts:
        return None
    layout, drawn = layout_of(results), pd.concat(parts.values())
    styles = styles_in(results, drawn)
    facets = layout.facets[:MOST_FACETS]
    note = _note(drawn, results.factors, styles, layout)
    figure, grid = _grid(results.config, styles, len(parts), facets, note)

    for (row, part), panels in zip(parts.items(), grid, strict=True):
        points = _placed(part, layout, list(styles), inches(panels[0])[0])
        limits = _limits(drawn if one_scale else points, row)
        lanes = off_scale_methods(points, limits)
        for facet, axes in zip(facets, panels, strict=True):
            place = axes.get_subplotspec()
            own_scale = len(facets) == 1 or place.is_first_col()
            axes.tick_params(labelleft=own_scale)
            _dress(axes, layout, row, limits)
            possible = find_measure(row.measure).possible
            draw_series(axes, here := in_cell(points, facet), styles, limits, lanes, possible)
            if here.empty:
                axes.text(0.5, 0.5, "No values", transform=axes.transAxes, ha="center", c="#777777")
            x_label = factor_label(layout.along) if row == list(parts)[-1] or not facet else ""
            label_axes(axes, x_label, row.label if own_scale else "")
            axes.set_title(cell_title(facet, axes), pad=4)
    return figure


def _grid(
    config: dict[str, Any],
    styles: dict[str, MethodStyle],
    rows: int,
    facets: list[dict[str, Any]],
    note: str,
) -> tuple[Figure, np.ndarray]:
    """Axes by row and facet. Many facets wrap, and with just one, the rows stand in pairs."""
    if len(facets) == 1:
        shape = ceil(rows / 2), min(rows, 2)
        figure, axes = sheet(config, styles.values(), shape, note, 1.9, (0.62, 0.8))
        by_row, used = axes.reshape(-1, 1), np.arange(axes.size)[:, None] < rows
    else:
        lines = ceil(len(facets) / 3)
        shape = rows * lines, ceil(len(facets) / lines)
        height = 1.9 if shape[0] < 3 else 1.45
        gaps = 0.46 + 0.2 * (lines > 1), NARROW_GAP
        tall = title_lines(facets, shape[1])
        figure, axes = sheet(config, styles.values(), shape, note, height, gaps, tall)
        by_row = axes.reshape(rows, -1)
        used = np.tile(np.arange(by_row.shape[1]) < len(facets), (rows, 1))
    for spare in by_row[~used]:
        spare.remove()
    return figure, by_row[:rows, : len(facets)]


def _placed(part: pd.DataFrame, layout: Layout, methods: list[str], width: float) -> pd.DataFrame:
    """Add x: the levels are evenly spaced, and the methods stand side by side at each."""
    step = 0.68 / len(methods)
    if len(layout.levels) > 1:
        step = min(step, _APART * len(layout.levels) / width)
    shift = {method: step * (i - (len(methods) - 1) / 2) for i, method in enumerate(methods)}
    x = pd.Index(layout.levels).get_indexer(part[layout.along]) + part["method"].map(shift)
    return part.assign(x=x.astype(float)).sort_values("x")


def _limits(points: pd.DataFrame, row: Row) -> tuple[float, float]:
    """Only errors can be wild: of the other measures, the extreme values are the finding."""
    measure, bars = row.measure, 2 * points["mcse"].fillna(0)
    least, most = (points["value"] - bars).min(), (points["value"] + bars).max()
    if measure == "ess":
        return 0, 1.05 * most
    if measure == "divergences":
        return -0.1, max(1.3 * most, 2)
    if measure == "coverage":
        low, high = np.clip(least, 0, 0.93), np.clip(most, 0.97, 1)
        return low - 0.04 * (high - low), high + 0.04 * (high - low)
    if find_measure(measure).of_tests:
        high = np.clip(most, 2 * row.ideal, 1) if row.ideal else 1
        return -0.04 * high, 1.04 * high
    return scale_limits(points, find_measure(measure).ideal)


def _dress(axes: Axes, layout: Layout, row: Row, limits: tuple[float, float]) -> None:
    names = [level_name(level) for level in layout.levels]
    # Long names wrap, and of many levels only some are named.
    letters = round(1.4 * inches(axes)[0] * LETTERS_PER_INCH)
    every = ceil(len(names) * (min(max(map(len, names)), 8) + 1) / letters)
    width = max(letters * every // len(names) - 1, 4)
    ticks = [textwrap.fill(name, width, max_lines=2, placeholder="…") for name in names[::every]]
    axes.set_xticks(range(0, len(names), every), ticks)
    axes.set_xlim(-0.5, len(names) - 0.5)
    if (ideal := row.ideal or find_measure(row.measure).ideal) is not None:
        axes.axhline(ideal, color="#777777", linewidth=0.7)
    if row.measure == "divergences":
        axes.set_yscale("symlog", linthresh=1, linscale=0.5)
        counts = [0, *(m * 10**i for i in range(10) for m in (1, 3) if m * 10**i <= limits[1])]
        axes.set_yticks(counts, [f"{count:,}" for count in counts])


def _note(
    drawn: pd.DataFrame, factors: list[str], styles: dict[str, MethodStyle], layout: Layout
) -> str:
    used = drawn.loc[drawn["value"].notna(), "n_used"]
    fits = f"{used.min():,}" + (f" to {used.max():,}" if used.max() > used.min() else "")
    sentences = [f"{cell_name(layout.fixed)}."] if layout.fixed else []
    sentences.append(f"Bars: ±2 Monte Carlo standard errors. Fits per point: {fits}.")
    gaps = drawn[drawn["n_used"] == 0].drop_duplicates([*factors, "method"])["method"]
    if len(gaps):
        where = (
            f"{shorten(styles[str(method)].name)} in {count} cell{'s' * (count > 1)}"
            for method, count in gaps.value_counts(sort=False).items()
        )
        sentences.append(f"No usable fit: {'; '.join(where)}.")
    if len(layout.facets) > MOST_FACETS:
        sentences.append(
            f"The first {MOST_FACETS} of {len(layout.facets):,} panels are shown; "
            "tables/performance.csv has them all."
        )
    return " ".join(sentences)
