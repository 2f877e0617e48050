"""Error against cost, for studies of the ordinal factor estimators."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from irtstudy.reporting.drawing.panels import cell_title, in_cell, layout_of, styles_in
from irtstudy.reporting.drawing.sheet import label_axes, sheet
from irtstudy.reporting.drawing.style import plain_log_ticks, styled

if TYPE_CHECKING:
    from irtstudy.study.analysis.results import Results

_MOST_PANELS_EACH_WAY = 4


@styled()
def error_by_cost(results: "Results", cost: str, label: str) -> Figure | None:
    """A point for each method and a panel for each cell. `cost` is a measure of `fit`."""
    errors = in_cell(results.performance, {"parameter": "loading", "measure": "rmse"})
    costs = in_cell(results.performance, {"parameter": "fit", "measure": cost})
    table = errors.merge(costs, on=[*results.factors, "method"], suffixes=("", "_cost"))
    table = table[table["value"].notna() & (table["value_cost"] > 0)]
    if table.empty:
        return None
    layout, styles = layout_of(results), styles_in(results, table)
    facets, levels = layout.facets[:_MOST_PANELS_EACH_WAY], layout.levels[:_MOST_PANELS_EACH_WAY]
    note = (
        f"Bars: ±2 Monte Carlo standard errors. Fewest fits in a point: {table['n_used'].min():,}."
    )
    if len(facets) * len(levels) < len(layout.facets) * len(layout.levels):
        note += " Only the first cells are shown; tables/performance.csv has them all."
    shape = len(facets), len(levels)
    figure, grid = sheet(results.config, styles.values(), shape, note, 1.7, (0.55, 0.18))
    top = 1.1 * (table["value"] + 2 * table["mcse"].fillna(0)).max()
    span = table["value_cost"].min() / 1.5, table["value_cost"].max() * 1.5
    for facet, panels in zip(facets, grid, strict=True):
        for level, axes in zip(levels, panels, strict=True):
            cell = {layout.along: level} | facet
            for point in in_cell(table, cell).to_dict("records"):
                bars = 2 * point["mcse"], 2 * point["mcse_cost"]
                line = styles[point["method"]].line | {"markersize": 4.5}
                axes.errorbar(point["value_cost"], point["value"], *bars, **line)
            axes.set(xscale="log", xlim=span, ylim=(0, top))
            plain_log_ticks(axes.xaxis)
            if span[0] > 100:
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.tick_params(labelleft=axes is panels[0])
            x_label = label if facet is facets[-1] else ""
            label_axes(axes, x_label, "RMSE of loadings" if axes is panels[0] else "")
            axes.set_title(cell_title(cell, axes), pad=4)
    return figure
