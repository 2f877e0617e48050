"""The paper's Figure 1: the hyperpriors of the variance components."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from irtstudy.estimators.methods import METHODS
from irtstudy.estimators.settings import Cauchy, Exponential, InverseGamma, Settings
from irtstudy.reporting.drawing.method_styles import MethodStyle, method_styles
from irtstudy.reporting.drawing.sheet import label_axes, sheet
from irtstudy.reporting.drawing.style import styled
from irtstudy.reporting.drawing.wording import Typeset

if TYPE_CHECKING:
    from irtstudy.study.analysis.results import Results

_FAMILIES: dict[type[Settings], tuple[str, str]] = {  # the name in print, and the dashes
    Cauchy: ("Half-Cauchy(0, {scale:g})", "-"),
    Exponential: ("Exponential({rate:g})", "--"),
    InverseGamma: ("Inverse gamma({shape:g}, {scale:g})", "-."),
}


def hyperprior(family: type[Settings], settings: dict[str, Any]) -> Any:
    """The prior of each tau, as a frozen SciPy distribution."""
    from scipy import stats

    if family is Cauchy:
        return stats.halfcauchy(scale=settings["scale"])
    if family is Exponential:
        return stats.expon(scale=1 / settings["rate"])
    return stats.invgamma(settings["shape"], scale=settings["scale"])


def highest_density_interval(distribution: Any) -> tuple[float, float]:
    """The shortest interval that holds 95% of a distribution with one mode."""
    below = 0.05 * np.linspace(0, 1, 2000, endpoint=False) ** 3  # finest near 0, where it lies
    lower, upper = distribution.ppf(below), distribution.ppf(below + 0.95)
    shortest = np.argmin(upper - lower)
    return lower[shortest], upper[shortest]


@styled()
def hyperprior_figure(results: "Results") -> Figure | None:
    priors = _distinct_hyperpriors(results.config["methods"])
    if not priors:
        return None
    figure, ((left, right),) = sheet(
        results.config, priors, (1, 2), panel_height=2.1, gaps=(0, 0.4)
    )
    tau = np.linspace(1e-6, 3 * min(prior.ppf(0.75) for prior in priors.values()), 400)
    intervals = np.array([highest_density_interval(prior) for prior in priors.values()])
    for row, ((style, prior), ends) in enumerate(zip(priors.items(), intervals, strict=True)):
        left.plot(tau, prior.pdf(tau), **style.line, markevery=(25 + 17 * row, 60), linewidth=1.3)
        right.plot(ends, [row, row], **style.line, linewidth=1.3, clip_on=False)
        text = "{:.2f} to {:.2f}".format(*ends)
        right.annotate(text, (0, row), (4, 6), textcoords="offset points", size=7.5)
    left.set(xlim=(0, tau[-1]), ylim=(0, None), title="Density")
    right.set(xlim=(0, None), ylim=(len(priors) - 0.4, -0.7), yticks=[])
    right.set_title("95% highest-density interval")
    right.grid(axis="x")
    label_axes(left, Typeset(r"$\tau$"), "Prior density")
    label_axes(right, Typeset(r"$\tau$"))
    return figure


def _distinct_hyperpriors(methods: dict[str, dict[str, Any]]) -> dict[MethodStyle, Any]:
    styles = method_styles(methods)
    priors: dict[str, tuple[MethodStyle, Any]] = {}
    built_ins = {label: METHODS[s["use"]] for label, s in methods.items() if s["use"] in METHODS}
    for label, method in sorted(built_ins.items(), key=lambda pair: bool(pair[1].twin_of)):
        family, settings = method.settings, methods[label]
        if family in _FAMILIES:
            name, dashes = _FAMILIES[family]
            style = replace(styles[label], name=name.format(**settings), dashes=dashes)
            priors.setdefault(style.name, (style, hyperprior(family, settings)))
    return dict(priors.values())
