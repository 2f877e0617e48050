"""One colour and marker for each method, in every figure."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from irtstudy.reporting.drawing.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
)


@dataclass(frozen=True)
class MethodStyle:
    """The marker and its fill tell methods apart without the colour."""

    name: str
    colour: str
    marker: str
    filled: bool = True
    dashes: str = "-"

    @property
    def line(self) -> dict[str, Any]:
        """Keywords for `Axes.plot` and `Axes.errorbar`."""
        return {
            "color": self.colour,
            "linestyle": self.dashes,
            "marker": self.marker,
            "markerfacecolor": self.colour if self.filled else "white",
        }


_BUILT_IN = {
    "noncentered_cauchy": MethodStyle("Non-centered, Cauchy", BLUE, "o"),
    "noncentered_exponential": MethodStyle("Non-centered, exponential", GREEN, "s"),
    "noncentered_invgamma": MethodStyle("Non-centered, inverse gamma", VERMILION, "d"),
    "centered_cauchy": MethodStyle("Centered, Cauchy", BLUE, "o", False, "--"),
    "centered_exponential": MethodStyle("Centered, exponential", GREEN, "s", False, "--"),
    "centered_invgamma": MethodStyle("Centered, inverse gamma", VERMILION, "d", False, "--"),
    "partial_cauchy": MethodStyle("Partly centered, Cauchy", BLUE, "H", False, "-."),
    "inverse_wishart": MethodStyle("Inverse Wishart", PURPLE, "p"),
    "nonhierarchical": MethodStyle("Non-hierarchical", BLACK, "x", True, "-."),
    "normal_slopes": MethodStyle("Normal slopes", "#0F5257", "8", True, "-."),
    "ulsmv": MethodStyle("ULSMV", ORANGE, "^", True, ":"),
    "wlsmv": MethodStyle("WLSMV", SKY, "v", True, ":"),
    "mml": MethodStyle("MML", GREY, "*", True, ":"),
    "pairwise": MethodStyle("Pairwise", "#332288", "P"),
    "stochastic_pairwise": MethodStyle("Stochastic pairwise", "#882255", "h", False, "--"),
    "dif_likelihood_ratio": MethodStyle("Likelihood ratio", "#004488", "D"),
    "dif_mantel_haenszel": MethodStyle("Mantel-Haenszel", "#DDAA33", "X", True, "--"),
    "dif_hierarchical": MethodStyle("Hierarchical DIF", "#BB5566", "o", False, "-."),
}
_OTHER_COLOURS = ("#AA4499", "#44AA99", "#999933", "#CC6677", "#117733", "#6699CC", "#661100")
_OTHER_MARKERS = ("<", ">", "D", "^", "v", "P", "X", "p", "*")


def method_styles(labels: Iterable[str]) -> dict[str, MethodStyle]:
    """A style for each label. Built-in names keep theirs; pass all of a study's labels at once."""
    spare = (
        (colour, marker, index % 2 == 1)
        for index, (colour, marker) in enumerate(
            zip(itertools.cycle(_OTHER_COLOURS), itertools.cycle(_OTHER_MARKERS))
        )
    )
    return {label: _BUILT_IN.get(label) or MethodStyle(label, *next(spare)) for label in labels}
