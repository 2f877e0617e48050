"""Bias against the true value, which shows the shrinkage that mean bias hides."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from irtstudy.reporting.drawing.panels import cell_title, in_cell, layout_of, styles_in, title_lines
from irtstudy.reporting.drawing.series import draw_series, off_scale_methods, scale_limits
from irtstudy.reporting.drawing.sheet import NARROW_GAP, label_axes, sheet
from irtstudy.reporting.drawing.style import styled
from irtstudy.reporting.drawing.wording import axis_label

if TYPE_CHECKING:
    from irtstudy.study.analysis.results import Results


@styled()
def shrinkage_figure(
    results: "Results", parameters: Sequence[str], methods: Sequence[str]
) -> Figure | None:
    """A row for each parameter, in the first, middle and last cell along the first factor."""
    layout = layout_of(results)
    last = len(layout.levels) - 1
    levels = [layout.levels[index] for index in sorted({0, last // 2, last})]
    table = in_cell(results.bias_by_truth, layout.facets[0]).dropna(subset="bias")
    table = table[table["method"].isin(methods) & table[layout.along].isin(levels)]
    table = table.rename(columns={"truth": "x", "bias": "value"}).sort_values("x")
    parameters = [name for name in parameters if (table["parameter"] == name).any()]
    if not parameters:
        return None
    styles = styles_in(results, table[table["parameter"].isin(parameters)])
    note = (
        "Each point is a tenth of the true values, and methods are set slightly apart. "
        "Bars: ±2 Monte Carlo standard errors."
    )
    shape = len(parameters), len(levels)
    cells = [{layout.along: level} | layout.facets[0] | layout.fixed for level in levels]
    gaps, tall = (0.55, NARROW_GAP), title_lines(cells, len(cells))
    figure, grid = sheet(results.config, styles.values(), shape, note, 1.65, gaps, tall)
    for parameter, panels in zip(parameters, grid, strict=True):
        points = table[table["parameter"] == parameter]
        places = points["method"].map({label: i for i, label in enumerate(styles)}).astype(float)
        apart = 0.007 * (points["x"].max() - points["x"].min())
        points = points.assign(x=points["x"] + apart * (places - places.mean()))
        limits = scale_limits(points, 0)
        for cell, axes in zip(cells, panels, strict=True):
            axes.tick_params(labelleft=axes is panels[0])
            axes.axhline(0, color="#777777", linewidth=0.7)
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.update_datalim([(points["x"].min(), 0), (points["x"].max(), 0)])
            here = in_cell(points, {layout.along: cell[layout.along]})
            draw_series(
                axes, here, styles, limits, off_scale_methods(points, limits), numbers=False
            )
            y_label = axis_label("Bias of", parameter) if axes is panels[0] else ""
            label_axes(axes, axis_label("True", parameter), y_label)
            if parameter == parameters[0]:
                axes.set_title(cell_title(cell, axes), pad=4)
    return figure
