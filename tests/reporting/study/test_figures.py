from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from irtstudy.estimators.settings import Cauchy, Exponential, InverseGamma
from irtstudy.reporting.drawing.series import scale_limits
from irtstudy.reporting.drawing.style import styled
from irtstudy.reporting.drawing.wording import protocol
from irtstudy.reporting.study.figures import FIGURES
from irtstudy.reporting.study.hyperprior_figure import highest_density_interval, hyperprior
from tests.constructed import Behaviour, as_the_paper_says, constructed_study

LONG = "a_long_label_for_an_inverse_gamma_prior_with_a_shape_of_1"
RELABELLED = {
    "noncentered_cauchy": None,
    LONG: {"use": "centered_invgamma", "shape": 1, "thin": 1},
    "_own": {"use": "wlsmv"},
}


def with_a_wild_estimator(method, n, k):
    behaviour = as_the_paper_says(method, n, k)
    if (method, n) == ("wlsmv", 50):
        behaviour.accuracy["beta"] = (-7, 45)
    return behaviour


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    design = {"n_persons": [200, 50, 100], "n_items": [25, 50]}
    return constructed_study(folder, with_a_wild_estimator, 0.05, design=design, replications=10)


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def marks(axes, method):
    return next(line for line in axes.lines if line.get_label() == method)


def test_points_and_bars_are_the_tables_values_and_two_errors(results):
    axes = FIGURES["figure4"].draw(results).axes[3]
    rows = results.performance.query(
        "n_items == 50 & method == 'nonhierarchical' & parameter == 'alpha' & measure == 'rmse'"
    ).sort_values("n_persons")
    line = marks(axes, "nonhierarchical")
    assert axes.get_title() == "k = 50"
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["50", "100", "200"]
    assert np.round(line.get_xdata()).tolist() == [0, 1, 2]
    assert line.get_ydata() == pytest.approx(rows["value"].to_numpy())
    bars = axes.lines[axes.lines.index(line) - 2].get_ydata().reshape(3, 3)
    assert bars[:, 1] - bars[:, 0] == pytest.approx(4 * rows["mcse"].to_numpy())


def test_a_wild_value_is_written_off_scale_and_an_empty_cell_is_named(results):
    figure = FIGURES["figure4"].draw(results)
    bias, rmse = figure.axes[4], figure.axes[6]
    assert rmse.get_ylim()[1] < 1
    assert {"45", "off scale"} <= set(texts(rmse))
    assert "−7" in texts(bias)
    assert np.isnan(marks(figure.axes[1], "ulsmv").get_ydata()[0])
    assert "No usable fit: ULSMV in 1 cell; WLSMV in 1 cell." in " ".join(texts(figure))


def test_centered_forms_appear_only_where_they_differ(results):
    assert "Centered, Cauchy" in texts(FIGURES["figure2"].draw(results))
    assert "Centered, Cauchy" not in texts(FIGURES["figure3"].draw(results))


def test_every_figure_names_its_protocol(results):
    for figure in filter(None, (entry.draw(results) for entry in FIGURES.values())):
        assert "5,000 warm-up + 5,000 iterations, thin 5" in " ".join(texts(figure))


def test_a_method_with_its_own_chains_is_named_in_the_protocol(tmp_path):
    design = {"n_persons": 50, "n_items": 5}
    config = constructed_study(tmp_path, design=design, methods=RELABELLED, replications=2).config
    usual, exception = protocol(config).split(f"For {LONG}:")
    assert "thin 5 (the paper's protocol)" in usual
    assert "thin 1 (not the paper's protocol)" in exception


@styled()
def assert_legible(figure):
    """No label leaves the figure or runs into another."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    labels = [*figure.texts, *figure.legends]
    for axes in figure.axes:
        labels += [axes.title, axes.xaxis.label, axes.yaxis.label]
        low, high = axes.get_xlim()
        labels += [t for t in axes.get_xticklabels() if low <= t.get_position()[0] <= high]
    labels = [label for label in labels if not isinstance(label, Text) or label.get_text()]
    boxes = {label: label.get_window_extent(renderer) for label in labels}
    for label, box in boxes.items():
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), label
    assert not [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])]


@pytest.mark.parametrize(
    ("design", "panels", "label"),
    [
        ({}, 2, "Sample size N"),
        ({"tau_alpha": [0.1, 0.25, 0.5]}, 2, r"True $\tau_\alpha$"),
        ({"n_persons": [50, 99], "skewness": [0, 0.5, 1, 2, 3]}, 10, "skewness = 0.5"),
        ({"n_persons": list(range(1000, 1020))}, 2, "1,000"),
        (
            {
                "n_persons": [50, 99],
                "n_items": [9, 25],
                "rho": [0, 0.1],
                "missing": [0, 0.1, 0.2, 0.3],
            },
            24,
            "The first 12 of 16 panels",
        ),
    ],
)
def test_any_design_gets_legible_panels(tmp_path, design, panels, label):
    design = {"n_persons": 100, "n_items": 25} | design
    results = constructed_study(tmp_path, design=design, methods=RELABELLED, replications=3)
    figure = FIGURES["figure5"].draw(results)
    assert len(figure.axes) == panels
    assert label in " ".join(" ".join(texts(figure)).split())
    assert "_own" in texts(figure.legends[0])
    assert_legible(figure)
    assert_legible(FIGURES["bias_by_truth"].draw(results))


def test_other_parameters_get_figures_and_their_names_stay_text(tmp_path):
    name = r"$\load{$"
    results = constructed_study(
        tmp_path,
        lambda *_: Behaviour({name: (0, 0.1)}),
        design={"n_persons": [50, 100], "n_items": 9},
        methods={"mml": None},
        replications=1,
    )
    figures = {key: figure for key, entry in FIGURES.items() if (figure := entry.draw(results))}
    assert figures.keys() == {"accuracy", "bias_by_truth", "coverage"}
    assert f"RMSE of {name}" in texts(figures["accuracy"])
    for figure in figures.values():
        assert_legible(figure)


def test_highest_density_intervals_equal_their_closed_forms():
    cauchy = highest_density_interval(hyperprior(Cauchy, {"scale": 2}))
    assert cauchy == pytest.approx((0, 2 * np.tan(0.475 * np.pi)))
    exponential = highest_density_interval(hyperprior(Exponential, {"rate": 4}))
    assert exponential == pytest.approx((0, np.log(20) / 4))
    ends = np.array(highest_density_interval(hyperprior(InverseGamma, {"shape": 3, "scale": 2})))
    density, x = ends**-4 * np.exp(-2 / ends), 2 / ends
    assert density[0] == pytest.approx(density[1], rel=0.01)
    assert np.diff(np.exp(-x) * (1 + x + x**2 / 2)) == pytest.approx(0.95)


def points(**methods):
    rows = [(method, value) for method, values in methods.items() for value in values]
    return pd.DataFrame(rows, columns=["method", "value"]).assign(mcse=0.0)


def test_a_wild_majority_does_not_flatten_the_one_good_method():
    assert scale_limits(points(good=[0.2, 0.3], a=[50, 80], b=[60, 90]))[1] < 0.5


def test_error_bars_do_not_stretch_the_scale_back_over_wild_values():
    table = points(a=[0.2, 0.4], b=[0.2, 0.4], c=[0.2, 0.4], wild=[0.75, 9])
    assert scale_limits(table.assign(mcse=[0] * 6 + [5, 5]))[1] < 0.9


def test_methods_that_merely_differ_are_all_on_the_scale():
    assert scale_limits(points(a=[0.03, 0.05], b=[0.03, 0.05], c=[0.1, 0.24]), 0)[1] > 0.24
    assert scale_limits(points(a=[1, 0.3, 0.1], b=[1.2, 0.3, 0.1]))[1] > 1.2


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(width=32), min_size=1, max_size=8), st.sampled_from([None, 0]))
def test_any_values_give_a_finite_scale_that_shows_some(values, reference):
    low, high = scale_limits(points(a=values[::2], b=values[1::2]), reference)
    assert -np.inf < low < high < np.inf
    finite = [value for value in values if np.isfinite(value)]
    assert not finite or any(low <= value <= high for value in finite)
