"""The figures of a calibration's report."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from irtstudy.calibration.result import Calibration
from irtstudy.estimators.result import INTERVAL
from irtstudy.models.irt import IrtModel
from irtstudy.reporting.drawing.style import BLUE, GREY, PAGE_WIDTH, VERMILION, styled
from irtstudy.reporting.drawing.wording import symbol

REACH = 3.5
_THETA = np.linspace(-REACH, REACH, 43)
_MOST_LABELS = 80
_ABILITY = "Ability θ"


@dataclass(frozen=True)
class Curve:
    """One item's panel, as points (theta, share of its range). The page draws these itself, as SVG:
    there may be hundreds, which must reflow on a phone."""

    name: str
    flags: str
    parameters: dict[str, float]
    line: np.ndarray
    band: np.ndarray
    observed: np.ndarray
    # Of an item with more than two: each one's code and curve.
    categories: list[tuple[int, np.ndarray]]


def item_curves(result: Calibration) -> list[Curve]:
    checks, model, values = result.checks, result.fit.irt_model, result.fit.item_values
    tops, scales = model.n_categories - 1, result.stored.scales(list(result.fitted_items["item"]))
    lines = model.expected_scores(values, _THETA[:, None]) / tops
    chances = np.exp(model.log_probabilities(model.tamed(values), _THETA[:, None]))
    shown = {name: x[0] for name, x in model.reported(values).items() if name not in _betas(model)}
    draws = _draws(result)
    bands = [np.quantile(model.expected_scores(draws, t), INTERVAL, axis=0) for t in _THETA]
    lower, upper = np.stack(bands, axis=1) / tops
    curves = []
    for i, item in enumerate(result.fitted_items.itertuples()):
        observed = np.c_[checks.group_theta[:, i], checks.group_mean[:, i] / tops[i]]
        curves.append(
            Curve(
                item.item,
                item.flags,
                {symbol(name): float(x[i]) for name, x in shown.items() if x[i] == x[i]},
                line=np.c_[_THETA, lines[:, i]],
                band=np.r_[np.c_[_THETA, lower[:, i]], np.c_[_THETA, upper[:, i]][::-1]],
                observed=observed[checks.group_answers[:, i] >= 1],
                categories=[
                    (code, np.c_[_THETA, chance[:, i]])
                    for code, chance in zip(scales[i].codes, chances, strict=False)
                    if tops[i] > 1
                ],
            )
        )
    return curves


@styled()
def information(result: Calibration) -> Figure:
    def total(values: np.ndarray) -> np.ndarray:
        return np.nansum(result.fit.irt_model.information(values, _THETA[:, None]), axis=1)

    figure = _page_wide(2.5)
    margins = {"left": 0.07, "right": 0.99, "bottom": 0.16, "top": 0.97, "wspace": 0.22}
    left, right = figure.subplots(1, 2, gridspec_kw=margins)
    drawn = [total(values) for values in result.fit.irt_model.tamed(_draws(result)).swapaxes(0, 1)]
    left.fill_between(_THETA, *np.quantile(drawn, INTERVAL, axis=0), color=BLUE, alpha=0.2, lw=0)
    left.plot(_THETA, total(result.fit.item_values), color=BLUE)
    left.set(xlabel=_ABILITY, ylabel="Test information", xlim=(-REACH, REACH), ylim=0)
    scored = result.persons[result.persons["scored"]]
    shown = scored[:: len(scored) // 3000 + 1]
    right.plot(shown["theta"], shown["theta_sd"], ".", color=BLUE, alpha=0.5, markeredgewidth=0)
    right.set(xlabel=_ABILITY, ylabel="Error of each score (SD)")
    right.set_ylim(0, 1.1 * shown["theta_sd"].max())
    return figure


@styled()
def person_item_map(result: Calibration) -> Figure:
    location = result.fit.irt_model.location
    items = result.fitted_items.sort_values(location)
    theta = result.persons["theta"][result.persons["scored"]]
    reach = max(REACH, np.abs(theta).max() + 0.2, min(5, items[location].abs().max() + 0.2))
    rows = 0.4 + 0.125 * min(len(items), _MOST_LABELS)
    height = rows + 1.6
    figure = _page_wide(height)
    margins = {"left": 0.17, "right": 0.98, "bottom": 0.4 / height, "top": 1 - 0.05 / height}
    top, bottom = figure.subplots(
        2, sharex=True, height_ratios=[1.1, rows], gridspec_kw=margins | {"hspace": 0.2 / height}
    )
    counts, edges = np.histogram(theta, np.linspace(-reach, reach, 36))
    top.stairs(counts, edges, fill=True, color=GREY)
    top.set(ylabel="Persons", xlim=(-reach * 1.02, reach * 1.02))
    place = np.arange(len(items))
    colours = np.where(items["flags"] == "", BLUE, VERMILION)
    bottom.hlines(place, items[f"{location}_lower"], items[f"{location}_upper"], colours, alpha=0.5)
    x = items[location].to_numpy()
    for marker, among in (("o", abs(x) <= reach), ("<", x < -reach), (">", x > reach)):
        shown = x[among].clip(-reach, reach)
        bottom.scatter(shown, place[among], 12, list(colours[among]), marker=marker, zorder=3)
    bottom.set(
        xlabel=f"{_ABILITY} and difficulty {symbol(location)}", ylim=(-1, len(items)), yticks=[]
    )
    bottom.grid(axis="x")
    if len(items) <= _MOST_LABELS:
        # Plain text is several times faster to draw than as many ticks.
        style = {"transform": bottom.get_yaxis_transform(), "ha": "right", "va": "center"}
        for row, name in enumerate(items["item"]):
            bottom.text(-0.01, row, _short(name), size=6.5, **style)
    else:
        bottom.set_ylabel("Items, by difficulty")
    return figure


@styled()
def local_dependence(result: Calibration) -> Figure:
    q3, names = result.checks.q3.copy(), result.fitted_items["item"]
    q3[np.triu_indices(len(q3))] = np.nan
    side, below = 4, 0.1 + 0.055 * max(len(_short(name)) for name in names)  # inches
    height = side + below + 0.05
    figure = _page_wide(height)
    axes = figure.add_axes((0.19, below / height, side / PAGE_WIDTH, side / height))
    image = axes.imshow(q3, cmap="RdBu_r", vmin=-0.5, vmax=0.5, interpolation="nearest")
    figure.colorbar(image, figure.add_axes((0.78, 0.4, 0.02, 0.45)), label="Q3", extend="both")
    axes.grid(False)
    axes.set(xticks=[], yticks=[])
    for place in range(0, len(names), -(-len(names) // 40)):
        label = _short(names[place])
        axes.text(
            -0.01,
            place,
            label,
            size=6,
            ha="right",
            va="center",
            transform=axes.get_yaxis_transform(),
        )
        axes.text(
            place,
            -0.01,
            label,
            size=6,
            ha="center",
            va="top",
            rotation=90,
            transform=axes.get_xaxis_transform(),
        )
    if pairs := result.checks.dependent_pairs():
        axes.plot(*np.transpose(pairs), "k.", markersize=min(4, 120 / len(names)))
    return figure


def _betas(model: IrtModel) -> set[str]:
    """Those that an item's location sums up."""
    return {model.names[row] for row in model.intercepts.values()} - {model.location}


def _page_wide(height: float) -> Figure:
    # Fixed margins halve the time to draw.
    return Figure(figsize=(PAGE_WIDTH, height), layout="none")  # type: ignore[arg-type]


def _draws(result: Calibration) -> np.ndarray:
    """Some 400 draws of the item parameters; for a fit that has none, its estimates."""
    draws = result.fit.item_draws()
    return draws[:, :: max(1, draws.shape[1] // 400)].astype(float)


def _short(name: str) -> str:
    return name if len(name) <= 18 else f"{name[:10]}…{name[-7:]}"
