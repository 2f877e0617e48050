"""The figures of a study. A new one is a function and a line in FIGURES."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from irtstudy.atomic import atomic_path
from irtstudy.estimators.methods import METHODS
from irtstudy.reporting.drawing.facets import Row, facet_figure
from irtstudy.reporting.drawing.style import save_figure
from irtstudy.reporting.drawing.wording import axis_label
from irtstudy.reporting.study.cost_figure import error_by_cost
from irtstudy.reporting.study.hyperprior_figure import hyperprior_figure
from irtstudy.reporting.study.shrinkage_figure import shrinkage_figure

if TYPE_CHECKING:
    from irtstudy.study.analysis.results import Results

_TAUS, _ITEMS = ("tau_alpha", "tau_beta"), ("alpha", "beta")
_SCORES = ("theta", "theta_joint", "theta_imputed")
_TWO_PL = {*_TAUS, *_ITEMS, *_SCORES, "mu_alpha", "mu_beta", "rho", "fit"}
_POOLS = {"mu_spacing", "tau_spacing", "mu_guessing", "tau_guessing"}
_MOST_OTHER_PARAMETERS = 6
_MOST_TESTS = 4


def sampling_efficiency(results: "Results") -> Figure | None:
    rows = [
        Row("fit", "divergences", "Mean divergences"),
        Row("tau_alpha", "ess", axis_label("Mean ESS of", "tau_alpha")),
    ]
    sampled = results.performance.query("parameter == 'tau_alpha' and measure == 'ess'")
    return facet_figure(results, rows, list(sampled["method"].unique()))


def accuracy(results: "Results", parameters: Iterable[str]) -> Figure | None:
    rows = [
        Row(parameter, measure, axis_label(words, parameter))
        for parameter in parameters
        for measure, words in (("bias", "Bias of"), ("rmse", "RMSE of"))
    ]
    return facet_figure(results, rows, distinct_methods(results))


def coverage(
    results: "Results", parameters: Iterable[str], one_scale: bool = False
) -> Figure | None:
    rows = [Row(name, "coverage", axis_label("Coverage of", name)) for name in parameters]
    return facet_figure(results, rows, distinct_methods(results), one_scale)


def rejections(results: "Results") -> Figure | None:
    level = results.config["level"]
    rows = [
        Row(name, measure, axis_label(words, name), ideal)
        for name in results.tests["parameter"].unique()[:_MOST_TESTS]
        for measure, words, ideal in (
            ("type_1_error", "Type I error for", level),
            ("power", "Power for", None),
            ("rejection_rate", "Rejection rate for", level),
        )
    ]
    return facet_figure(results, rows, distinct_methods(results))


def shrinkage(results: "Results") -> Figure | None:
    parameters = [*_ITEMS, *other_parameters(results)]
    return shrinkage_figure(results, parameters, distinct_methods(results))


def distinct_methods(results: "Results") -> list[str]:
    """All methods but the centered forms of posteriors that the study has non-centered too."""
    methods = results.config["methods"]
    return [
        label
        for label, settings in methods.items()
        if settings["use"] not in METHODS
        or settings | {"use": METHODS[settings["use"]].twin_of} not in methods.values()
    ]


def other_parameters(results: "Results") -> list[str]:
    """The parameters that a generator other than the 2PL's brings, such as loadings."""
    names = results.performance.query("measure in ('bias', 'coverage')")["parameter"].unique()
    names = [name for name in names if name not in _TWO_PL | _POOLS]
    return names[:_MOST_OTHER_PARAMETERS]


@dataclass(frozen=True)
class StudyFigure:
    draw: Callable[["Results"], Figure | None]  # None where the figure does not apply
    title: str
    caption: str


_USABLE = "Over converged, admissible fits."
FIGURES = {
    "figure1": StudyFigure(
        hyperprior_figure,
        "Figure 1. Hyperpriors of the variance components",
        "The prior density of τα and τβ, the SDs of the log discriminations and of the "
        "difficulties, and the shortest interval that holds 95% of each prior.",
    ),
    "figure2": StudyFigure(
        sampling_efficiency,
        "Figure 2. Sampling efficiency",
        "Divergent transitions among a fit's kept draws, on a scale that is logarithmic above 1, "
        "and the effective sample size (ESS) of τα. Over all fits, converged or not.",
    ),
    "figure3": StudyFigure(
        lambda results: accuracy(results, _TAUS),
        "Figure 3. Accuracy of the variance components",
        f"Bias and root mean squared error (RMSE) of τα and τβ across replications. {_USABLE}",
    ),
    "figure4": StudyFigure(
        lambda results: accuracy(results, _ITEMS),
        "Figure 4. Accuracy of the item parameters",
        "Bias and RMSE of the discriminations α and difficulties β, taken across the items of a "
        f"replication and then averaged. {_USABLE}",
    ),
    "figure5": StudyFigure(
        lambda results: accuracy(results, ["theta"]),
        "Figure 5. Accuracy of the trait scores",
        "Bias and RMSE of the two-stage scores θ, which take the item estimates as known, across "
        f"the persons of a replication and then averaged. {_USABLE}",
    ),
    "tests": StudyFigure(
        rejections,
        "Type I error and power",
        "The share of unadjusted p-values below the study's level, which the grey line marks. It "
        "is the type I error where the true value is 0, the power where it is not, and a "
        f"rejection rate where the generator gives none. {_USABLE}",
    ),
    "accuracy": StudyFigure(
        lambda results: accuracy(results, other_parameters(results)),
        "Accuracy",
        f"Bias and root mean squared error (RMSE) of each kind of parameter. {_USABLE}",
    ),
    "bias_by_truth": StudyFigure(
        shrinkage,
        "Bias against the true value",
        "A line that falls shows shrinkage: small values are overestimated and large ones "
        f"underestimated, and the two cancel in the mean bias. {_USABLE}",
    ),
    "coverage": StudyFigure(
        lambda results: coverage(results, [*_ITEMS, *_TAUS, *other_parameters(results)]),
        "Coverage of 95% intervals",
        f"The share of intervals that hold the true value. The grey line is at 0.95. {_USABLE}",
    ),
    "score_coverage": StudyFigure(
        lambda results: coverage(results, _SCORES, one_scale=True),
        "Coverage of 95% intervals for trait scores",
        "Two-stage scores θ ignore the error in the item estimates. Single-stage scores come from "
        f"the joint posterior, and imputed ones average over draws of the items. {_USABLE}",
    ),
    "error_by_pairs": StudyFigure(
        lambda results: error_by_cost(results, "pairs_evaluated", "Pairs evaluated"),
        "Error against pairs evaluated",
        "The cost is how often the bivariate probabilities of a pair of items were computed on the "
        f"way to the estimates. {_USABLE}",
    ),
    "error_by_seconds": StudyFigure(
        lambda results: error_by_cost(results, "seconds", "CPU seconds per fit"),
        "Error against seconds",
        "The time includes standard errors and, for least squares, the scaled chi-square. "
        f"{_USABLE}",
    ),
}


def draw_figures(results: "Results", folder: Path) -> None:
    """Write each figure that applies as PNG, PDF and a caption, and remove any that does not."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, entry in FIGURES.items():
        if (figure := entry.draw(results)) is not None:
            save_figure(figure, folder / name)
            with atomic_path(folder / f"{name}.txt") as path:
                path.write_text(f"{entry.title}. {entry.caption}\n", encoding="utf-8")
        else:
            for suffix in ("png", "pdf", "txt"):
                (folder / f"{name}.{suffix}").unlink(missing_ok=True)
