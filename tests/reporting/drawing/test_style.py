import io

import matplotlib as mpl
from matplotlib.figure import Figure
from PIL import Image

from irtstudy.estimators.methods import METHODS
from irtstudy.reporting.drawing.method_styles import method_styles
from irtstudy.reporting.drawing.style import plain_log_ticks, png_bytes, save_figure, styled


@styled()
def figure_titled(title):
    figure = Figure(figsize=(2, 1.5))
    axes = figure.subplots()
    axes.plot([1, 10, 1000], [1, 2, 3])
    axes.set(title=title, xscale="log")
    plain_log_ticks(axes.xaxis)
    return figure


def test_methods_differ_without_colour():
    styles = method_styles([*METHODS, "mine", "yours", "theirs"]).values()
    assert len({(style.marker, style.filled, style.dashes) for style in styles}) == len(styles)


def test_a_built_in_looks_the_same_in_any_company():
    assert method_styles(["wlsmv"])["wlsmv"] == method_styles(["a", "mml", "wlsmv"])["wlsmv"]


def test_dollars_are_text_and_log_ticks_are_plain_numbers():
    figure = figure_titled(r"$\notmath{$")
    image = Image.open(io.BytesIO(png_bytes(figure))).convert("RGB")
    assert image.getpixel((0, 0)) == (255, 255, 255)
    assert "1,000" in [label.get_text() for label in figure.axes[0].get_xticklabels()]


def test_files_do_not_depend_on_the_users_settings_or_the_time(tmp_path):
    save_figure(figure_titled("a"), tmp_path / "first")
    with mpl.rc_context({"axes.facecolor": "red", "text.usetex": True}):
        save_figure(figure_titled("a"), tmp_path / "second")
    for suffix in ("png", "pdf"):
        first, second = (tmp_path / f"{name}.{suffix}" for name in ("first", "second"))
        assert first.read_bytes() == second.read_bytes()
