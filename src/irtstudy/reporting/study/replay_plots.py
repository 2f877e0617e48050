"""What a sampler did in one replayed fit."""

import numpy as np
from matplotlib.figure import Figure

from irtstudy.estimators.bayes.diagnostics import split_rhat
from irtstudy.estimators.result import Fit
from irtstudy.reporting.drawing.style import (
    BLACK,
    GREY,
    PAGE_WIDTH,
    PALETTE,
    VERMILION,
    plain_log_ticks,
    styled,
)

_MOST_TRACES = 12


@styled()
def traces(fit: Fit) -> Figure:
    """Each parameter's chains; for a vector, those of its worst-mixing element."""
    names = list(fit.draws)[:_MOST_TRACES]
    figure = Figure(figsize=(PAGE_WIDTH, 0.6 + 0.95 * len(names)))
    panels = figure.subplots(len(names), 1, sharex=True, squeeze=False)[:, 0]
    divergent = np.flatnonzero(fit.sampler["divergent"].any(axis=0))
    for axes, name in zip(panels, names, strict=True):
        rhats = np.nan_to_num(split_rhat(fit.draws[name]), nan=np.inf)
        worst = int(np.where(np.isnan(fit.draws[name][0, 0]), 0, rhats).argmax())
        for index, chain in enumerate(fit.draws[name][:, :, worst]):
            colour = PALETTE[index % len(PALETTE)]
            axes.plot(chain, color=colour, linewidth=0.35, alpha=0.8, label=f"chain {index + 1}")
        axes.plot(
            divergent,
            np.full(len(divergent), 0.03),
            "|",
            color=BLACK,
            transform=axes.get_xaxis_transform(),
            label="divergence",
        )
        element = name if len(rhats) == 1 else f"{name}[{worst + 1}], the worst of {len(rhats)}"
        axes.set_title(f"{element}: R-hat {rhats[worst]:.3f}", loc="left")
        axes.margins(x=0)
    panels[-1].set_xlabel("Kept draw")
    legend = figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=9
    )
    for line in legend.get_lines():
        line.set_linewidth(1.5)
    return figure


@styled()
def divergences(fit: Fit) -> Figure | None:
    """The funnel: as tau_alpha nears 0, the slopes are squeezed together and steps diverge."""
    if not {"alpha", "tau_alpha"} <= fit.draws.keys():
        return None
    tau = fit.draws["tau_alpha"][:, :, 0]
    slope = fit.draws["alpha"][:, :, 0] - fit.draws["alpha"].mean(axis=2)
    is_divergent = fit.sampler["divergent"].astype(bool)
    figure = Figure(figsize=(PAGE_WIDTH * 0.7, 3.4))
    axes = figure.subplots()
    for rows, colour, marker, word in (
        (~is_divergent, GREY, ".", "other draws"),
        (is_divergent, VERMILION, "x", "divergent"),
    ):
        label = f"{word} ({rows.sum():,})"
        alpha = 0.35 if marker == "." else 1
        axes.plot(slope[rows], tau[rows], marker, color=colour, alpha=alpha, label=label)
    axes.set(
        xlabel="alpha[1] minus the mean of alpha", ylabel="tau_alpha (log scale)", yscale="log"
    )
    plain_log_ticks(axes.yaxis)
    figure.legend(loc="outside lower center", ncols=2)
    return figure
