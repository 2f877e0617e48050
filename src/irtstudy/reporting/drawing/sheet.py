"""The frame of a study's figure: a legend, a grid of panels, and a note on how it was made.

Everything is placed in inches. That is twice as fast as a layout engine, and gives every figure
the same margins.
"""

import textwrap
from collections.abc import Collection
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from irtstudy.reporting.drawing.method_styles import MethodStyle
from irtstudy.reporting.drawing.style import PAGE_WIDTH
from irtstudy.reporting.drawing.wording import Typeset, protocol, shorten

_LEFT, _RIGHT, _TITLE, _X_LABEL = 0.68, 0.1, 0.26, 0.46
_LEGEND_LINE, _TITLE_LINE, _NOTE_LINE = 0.16, 0.14, 0.125
NARROW_GAP = 0.18  # between panels that share a scale
_LETTER = 0.058  # mean width in the legend
_NOTE_LETTERS = 150


def sheet(
    config: dict[str, Any],
    legend: Collection[MethodStyle],
    shape: tuple[int, int],
    note: str = "",
    panel_height: float = 1.9,
    gaps: tuple[float, float] = (0.66, 0.72),
    title_lines: int = 1,
) -> tuple[Figure, np.ndarray]:
    """A figure of the page's width, and its axes in rows and columns with `gaps` between them."""
    rows, columns = shape
    names = [shorten(style.name) for style in legend]
    widest = 0.55 + _LETTER * max(map(len, names), default=0)
    legend_lines = ceil(len(names) / int(PAGE_WIDTH / widest))
    made = f"Study: {shorten(config['name'])}. Replications: {config['replications']:,}."
    note_lines = [
        *textwrap.wrap(note, _NOTE_LETTERS),
        *textwrap.wrap(f"{made} {protocol(config)}", _NOTE_LETTERS),
    ]
    taller = _TITLE_LINE * (title_lines - 1)
    top, between = 0.1 + _LEGEND_LINE * legend_lines + _TITLE + taller, gaps[0] + taller
    bottom = _X_LABEL + _NOTE_LINE * len(note_lines) + 0.08
    height = top + rows * panel_height + (rows - 1) * between + bottom

    figure = Figure(figsize=(PAGE_WIDTH, height), layout="none")  # type: ignore[arg-type]
    margins = {
        "left": _LEFT / PAGE_WIDTH,
        "right": 1 - _RIGHT / PAGE_WIDTH,
        "top": 1 - top / height,
        "bottom": bottom / height,
        "hspace": between / panel_height,
        "wspace": gaps[1] / panel_width(columns, gaps[1]),
    }
    axes = figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins)
    if names:
        handles = [Line2D([], [], **style.line) for style in legend]
        figure.legend(
            handles,
            names,
            loc="upper center",
            ncols=ceil(len(names) / legend_lines),
            handlelength=2.8,
            markerscale=1.15,
        )
    figure.text(0.012, 0.05 / height, "\n".join(note_lines), va="bottom", size=6.2, color="#555555")
    return figure, axes


def panel_width(columns: int, gap: float) -> float:
    return (PAGE_WIDTH - _LEFT - _RIGHT - (columns - 1) * gap) / columns


def inches(axes: Axes) -> tuple[float, float]:
    return axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi


def label_axes(axes: Axes, x: str = "", y: str = "") -> None:
    """Label the axes at fixed distances, so that the labels of a column of panels line up."""
    width, height = inches(axes)
    axes.set_xlabel(x, parse_math=isinstance(x, Typeset))
    axes.set_ylabel(y, parse_math=isinstance(y, Typeset), va="top")
    axes.xaxis.set_label_coords(0.5, -0.23 / height)
    axes.yaxis.set_label_coords((0.08 - _LEFT) / width, 0.5)
