"""One line of points with error bars per method, on a scale that no wild method can flatten.

`points` has the columns method, x, value and mcse.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from irtstudy.reporting.drawing.method_styles import MethodStyle
from irtstudy.reporting.drawing.sheet import inches

_LANE = 0.115  # inches for one method's off-scale marks


def scale_limits(points: pd.DataFrame, reference: float | None = None) -> tuple[float, float]:
    """The range of values to show, which holds `reference` and leaves out the wild values.

    A method's size is its largest |value| + 2 SE, or 4 times its median if that is less. A value
    is wild beyond twice the size of the median method, or 6 times that of the best, which
    matters when most methods are wild. Biases near 0 differ by larger factors, so get double.
    """
    points = points[np.isfinite(points["value"])]
    if points.empty:
        return 0, 1
    value, bar = points["value"], 2 * points["mcse"].fillna(0)
    by_method = (value.abs() + bar).groupby(points["method"])
    sizes = by_method.max().clip(upper=4 * by_method.median())
    sizes = sizes[sizes > 0] * (2 if reference == 0 else 1)
    reach = min(2 * sizes.median(), 6 * sizes.min()) if len(sizes) else np.inf
    # It is not worth hiding values to win less than a third of the panel.
    reach = reach if value.abs().max() > 1.5 * reach else np.inf
    tame = value.abs() <= reach
    ends = [value[tame].min(), value[tame].max(), *([] if reference is None else [reference])]
    # Nor may one huge error bar stretch the scale: such a bar runs off the panel.
    bar = bar[tame].clip(upper=max(3 * bar[tame].median(), (max(ends) - min(ends)) / 2))
    low, high = min(*ends, (value[tame] - bar).min()), max(*ends, (value[tame] + bar).max())
    low, high = max(low, -reach), min(high, reach)
    margin = 0.05 * (high - low) or 0.05 * abs(high) or 0.05
    return low - margin, high + margin


def off_scale_methods(points: pd.DataFrame, limits: tuple[float, float]) -> list[list[str]]:
    """The methods with values below `limits`, and those with values above them."""
    sides = points["value"] < limits[0], points["value"] > limits[1]
    return [points.loc[side, "method"].unique().tolist() for side in sides]


def draw_series(
    axes: Axes,
    points: pd.DataFrame,
    styles: Mapping[str, MethodStyle],
    limits: tuple[float, float],
    lanes: list[list[str]],
    bar_range: tuple[float, float] = (-np.inf, np.inf),
    numbers: bool = True,
) -> None:
    """Draw within `limits`; values beyond them go to the `lanes` of `off_scale_methods`.

    With `numbers`, each off-scale mark has its value beside it.
    """
    low, high = limits
    count = len(lanes[0]) + len(lanes[1])
    share = min(_LANE / inches(axes)[1], 0.5 / max(count, 1))
    lane = share * (high - low) / (1 - share * count)
    axes.set_ylim(low - lane * len(lanes[0]), high + lane * len(lanes[1]))
    if axes.get_yscale() == "linear":
        ticks = np.round(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, high), 12)
        axes.set_yticks(
            [t for t in ticks if max(low, bar_range[0]) <= t <= min(high, bar_range[1])]
        )
    for edge, end, methods in zip(limits, axes.get_ylim(), lanes, strict=True):
        if methods:
            axes.axhspan(edge, end, color="#F0F0F0", linewidth=0, zorder=0.4)
            if axes.yaxis.get_tick_params().get("labelleft", True):
                y, beside = (edge + end) / 2, axes.get_yaxis_transform()
                axes.text(
                    -0.012, y, "off scale", size=5.5, transform=beside, ha="right", va="center"
                )

    for method, rows in points.groupby("method", sort=False):
        style = styles[str(method)]
        marks: dict[str, Any] = style.line | {"linestyle": "none"}
        x, value, mcse = rows[["x", "value", "mcse"]].to_numpy(float).T
        shown = np.where((value >= low) & (value <= high), value, np.nan)
        ends = np.clip([shown - 2 * mcse, shown + 2 * mcse], *bar_range).clip(low, high)
        # All of a method's bars are one broken line, which draws much faster than errorbar's.
        bars = np.column_stack([*ends, np.full_like(x, np.nan)]).ravel()
        axes.plot(x.repeat(3), bars, color=style.colour, linewidth=0.7, solid_capstyle="butt")
        axes.plot(x, shown, color=style.colour, linestyle=style.dashes, linewidth=0.75)
        axes.plot(x, shown, **marks, label=method, zorder=3)  # no line hides a marker
        for wild, edge, step, methods in zip(
            (value < low, value > high), limits, (-lane, lane), lanes, strict=True
        ):
            if wild.any():
                y = edge + step * (methods.index(str(method)) + 0.5)
                axes.plot(x[wild], np.full(wild.sum(), y), **marks)
                if numbers:
                    _write_values(axes, x[wild], y, value[wild])


def _write_values(axes: Axes, x: np.ndarray, y: float, values: np.ndarray) -> None:
    rightwards = x[0] % 1 >= 0.5  # away from the mark, towards the middle of its level
    for where, value in zip(x, values, strict=True):
        text = f"{value:{'.3g' if abs(value) < 999 else '.0e'}}"
        axes.annotate(
            text.replace("e+0", "e").replace("e+", "e").replace("-", "\N{MINUS SIGN}"),
            (where, y),
            (3.5 if rightwards else -3.5, -0.3),
            textcoords="offset points",
            ha="left" if rightwards else "right",
            va="center",
            size=5.5,
        )
