"""Self-contained HTML pages from the templates beside this file."""

import base64
import math
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from irtstudy.atomic import atomic_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCREEN_DPI = 170


def show(value: Any) -> str:
    """A value as a page prints it: three decimals, more for small numbers, nothing if missing."""
    if value is None or value is pd.NA:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral) or not isinstance(value, Real):
        return str(value)
    number = float(value)
    if math.isnan(number):
        return ""
    size = abs(number)
    if size >= 1e7 or 0 < size < 1e-4:
        return f"{number:.2e}"
    return f"{number:.{1 if size >= 100 else 4 if 0 < size < 0.01 else 3}f}"


def data_uri(image: "Figure | Path") -> str:
    """A figure, or a PNG file, in the form that an <img> can carry inside the page."""
    if isinstance(image, Path):
        png = image.read_bytes()
    else:
        from irtstudy.reporting.drawing.style import png_bytes

        png = png_bytes(image, _SCREEN_DPI)
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("irtstudy.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"show": show, "data_uri": data_uri}
    environment.tests["numeric"] = pd.api.types.is_any_real_numeric_dtype
    return environment


def write_page(path: Path, template: str, **context: Any) -> None:
    """Render a template that extends base.html. All text in `context` is escaped."""
    page = _environment().get_template(template).render(context)
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
