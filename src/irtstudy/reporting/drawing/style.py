"""The look of every figure: colours, type, and how it is saved."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from PIL import Image

from irtstudy.atomic import atomic_path

# Okabe and Ito's colours for the colour-blind, without the yellow, which is faint on white.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#1A1A1A", "#858585"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK)

PAGE_WIDTH = 7.2  # inches: two journal columns
_DPI = 250

_RC: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#444444",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.linewidth": 0.6,
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,  # a fixed place saves measuring every tick label at each draw
    "figure.constrained_layout.use": True,
    "figure.labelsize": 8,
    "figure.titlesize": 9,
    "font.size": 8,
    "grid.color": "#E8E8E8",
    "grid.linewidth": 0.5,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "lines.linewidth": 1.0,
    "lines.markeredgewidth": 0.7,
    "lines.markersize": 3.4,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "text.parse_math": False,  # a name such as "cost $1-$5" is text
    "xtick.labelsize": 7,
    "xtick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.labelsize": 7,
    "ytick.major.size": 2.5,
    "ytick.major.width": 0.6,
}


@contextmanager
def styled() -> Iterator[None]:
    """The house style, whatever the user's matplotlibrc says: `@styled()` or `with styled():`."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_RC)
        yield


def plain_log_ticks(axis: Axis) -> None:
    """Number a logarithmic axis 0.1, 1, 10: matplotlib's own labels need mathtext, which is off."""
    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
    axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


@styled()
def png_bytes(figure: Figure, dpi: int = _DPI) -> bytes:
    """The figure as a PNG of 256 colours, a third of the size of a full-colour one."""
    raw, png = io.BytesIO(), io.BytesIO()
    figure.savefig(raw, format="tiff", dpi=dpi)
    # It is now laid out. With any layout engine, even "none", the next save would draw it twice.
    with mpl.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
    image = Image.open(raw).convert("RGB").quantize()
    image.save(png, format="png", dpi=(dpi, dpi))
    return png.getvalue()


@styled()
def save_figure(figure: Figure, stem: Path) -> None:
    """Write `stem`.png and `stem`.pdf. The same figure gives the same bytes."""
    with atomic_path(stem.with_name(f"{stem.name}.png")) as path:
        path.write_bytes(png_bytes(figure))
    with atomic_path(stem.with_name(f"{stem.name}.pdf")) as path:
        figure.savefig(path, metadata={"CreationDate": None})
