"""The accuracy that each sample size gives, against a target."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from irtstudy.reporting.drawing.style import (
    BLACK,
    BLUE,
    PAGE_WIDTH,
    VERMILION,
    plain_log_ticks,
    styled,
)
from irtstudy.study.analysis.measures import MEASURES
from irtstudy.study.planning.sample_size import (
    LEAST_USABLE,
    SampleSize,
    Target,
    has_enough_fits,
    is_doubling,
)


@styled()
def plan_figure(points: pd.DataFrame, target: Target, answer: SampleSize, title: str) -> Figure:
    figure = Figure(figsize=(PAGE_WIDTH * 0.75, 3.4))
    axes = figure.subplots()
    is_usable = has_enough_fits(points)
    for rows, fill, label in (
        (points[is_usable], BLUE, "simulated, ± 2 SE"),
        (points[~is_usable], "white", f"under {LEAST_USABLE:.0%} usable fits"),
    ):
        if len(rows):
            errors = 2 * rows["mcse"]
            axes.errorbar(
                rows["n_persons"], rows["value"], errors, fmt="o", c=BLUE, mfc=fill, label=label
            )
    axes.axhline(target.value, color=BLACK, linestyle="--", label=f"target {target.value:g}")
    if 0 < answer.estimate < math.inf:
        ends = np.clip([answer.lower, answer.upper], *points["n_persons"].iloc[[0, -1]])
        label = f"{math.ceil(answer.estimate)} examinees, with 95% interval"
        axes.axvline(answer.estimate, color=VERMILION, label=label)
        axes.axvspan(*ends, color=VERMILION, alpha=0.15, linewidth=0)
    measure = MEASURES[target.measure].words
    axes.set(xscale="log", xlabel="Examinees", ylabel=f"{target.parameter}: {measure}", title=title)
    doublings = [n for n in points["n_persons"] if is_doubling(n)]
    axes.set_xticks(doublings, [f"{n:,}" for n in doublings])
    axes.set_xticks([], minor=True)
    if points["value"].max() > 10 * target.value:
        axes.set_yscale("log")
        plain_log_ticks(axes.yaxis)
    figure.legend(loc="outside lower center", ncols=3)
    return figure
