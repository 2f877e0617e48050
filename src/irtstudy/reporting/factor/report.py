"""The report of a fitted factor model."""

import textwrap
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from irtstudy.reporting.drawing.style import (
    BLUE,
    GREY,
    PAGE_WIDTH,
    VERMILION,
    plain_log_ticks,
    styled,
)
from irtstudy.reporting.drawing.wording import shorten
from irtstudy.reporting.page import write_page

if TYPE_CHECKING:
    from irtstudy.factor_analysis.result import FactorFit

_RESIDUALS_SHOWN = 20
_MOST_NUMBERED_FACTORS = 14
_ROW_HEIGHT = 0.125  # inches


def write_factor_report(fit: "FactorFit", path: Path) -> None:
    loadings = _rows(fit, "=~", lhs="factor", rhs="item")
    write_page(
        path,
        "factor.html",
        fit=fit,
        summary=fit.summary(),
        loadings=loadings,
        correlations=_rows(fit, "~~", lhs="factor", rhs="other"),
        thresholds=_rows(fit, "|", lhs="item", categories="between"),
        residuals=fit.residuals.head(_RESIDUALS_SHOWN),
        loading_figure=loading_figure(loadings),
        heat_map=heat_map(fit.correlations) if len(fit.correlations) > 1 else None,
        trace_figure=trace_figure(fit.trace),
    )


def _rows(fit: "FactorFit", operator: str, **names: str) -> pd.DataFrame:
    rows = fit.parameters[fit.parameters["op"] == operator]
    return (
        rows[[*names, "est", "se", "lower", "upper"]]
        .dropna(axis=1, how="all")
        .rename(columns=names)
    )


@styled()
def loading_figure(loadings: pd.DataFrame) -> Figure:
    """A bar for each loading under its factor's name, flowing through up to three columns."""
    groups = list(loadings.groupby("factor", sort=False))
    lengths = np.array([len(rows) + 1.5 for _, rows in groups])
    names = 0.2 + 0.06 * max(len(shorten(name)) for name in loadings["item"])
    wanted = min(PAGE_WIDTH // (names + 1.5), 3, len(groups), ceil(lengths.sum() / 12))
    column_of = pd.factorize((lengths.cumsum() - lengths / 2) * wanted // lengths.sum())[0]
    tallest, n_columns = np.bincount(column_of, lengths).max(), column_of.max() + 1
    height = 0.55 + tallest * _ROW_HEIGHT
    figure = Figure(figsize=(PAGE_WIDTH, height), layout="none")  # type: ignore[arg-type]
    margin, width = names / PAGE_WIDTH, 0.985 / n_columns
    reach = max(1, 1.05 * loadings["est"].abs().max())
    for column in range(n_columns):
        axes = figure.add_axes(
            (column * width + margin, 0.45 / height, width - margin, 1 - 0.5 / height)
        )
        top = 0.0
        for name, rows in (
            group for group, c in zip(groups, column_of, strict=True) if c == column
        ):
            y = top + 1.5 + np.arange(len(rows))
            axes.text(
                0,
                top + 0.5,
                shorten(str(name)),
                weight="bold",
                size=7.5,
                ha="center",
                va="center",
                bbox={"color": "white", "pad": 0},
            )
            axes.barh(y, rows["est"], 0.65, color=np.where(rows["est"] < 0, VERMILION, BLUE))
            if "lower" in rows:
                axes.hlines(y, rows["lower"], rows["upper"], color="black", linewidth=0.8)
            for place, item in zip(y, rows["item"], strict=True):
                axes.text(-1.04 * reach, place, shorten(item), size=6.5, ha="right", va="center")
            top += len(rows) + 1.5
        axes.axvline(0, color=GREY, linewidth=0.6)
        axes.grid(axis="x")
        axes.set(xlim=(-reach, reach), ylim=(tallest, -0.2), yticks=[], xlabel="Loading")
        axes.spines["left"].set_visible(False)
    return figure


@styled()
def heat_map(correlations: pd.DataFrame) -> Figure:
    size = len(correlations)
    figure = Figure(figsize=(PAGE_WIDTH, min(1.6 + 0.35 * size, 6.4)), layout="compressed")
    axes = figure.subplots()
    image = axes.imshow(correlations, cmap="RdBu", vmin=-1, vmax=1)
    names, font = [shorten(name) for name in correlations], min(7.5, 300 / size)
    axes.set_xticks(range(size), names, size=font, rotation=90 * (max(map(len, names)) > 3))
    axes.set_yticks(range(size), names, size=font)
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    if size <= _MOST_NUMBERED_FACTORS:
        for (row, column), value in np.ndenumerate(correlations.to_numpy()):
            colour = "white" if abs(value) > 0.6 else "black"
            axes.text(column, row, f"{value:.2f}", color=colour, size=7, ha="center", va="center")
    figure.colorbar(image, label="Correlation", ticks=[-1, -0.5, 0, 0.5, 1], aspect=30)
    return figure


@styled()
def trace_figure(trace: pd.DataFrame) -> Figure:
    work, left = trace.columns
    shown = trace[trace[left] > 0]
    figure = Figure(figsize=(PAGE_WIDTH, 2.6))
    axes = figure.subplots()
    axes.plot(shown[work], shown[left], marker="o" if len(shown) < 60 else None)
    axes.set(xlabel=work.capitalize(), ylabel=textwrap.fill(left.capitalize(), 30), xlim=0)
    if len(shown):
        axes.set_yscale("log")
        plain_log_ticks(axes.yaxis)
        axes.yaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_major_formatter("{x:,.10g}")
    return figure
