"""Do the two engines behave alike at N = 50, k = 25? Data sets are added until that is decided."""

import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

import irtstudy
from benchmarks.pages import DOCS, markdown_table, publish
from irtstudy.estimators.methods import run_method
from irtstudy.estimators.settings import Cauchy
from irtstudy.reporting.drawing import style
from validation.problems import two_pl

BATCH, MOST = 25, 1000
# A chain of the numba engine costs next to nothing, so several of them average its noise away.
CHAINS = {"numba": 6, "stan": 1}


class Criterion(NamedTuple):
    label: str
    low: float
    high: float
    geometric: bool  # for what varies by factors; the paper reports plain means of the others


CRITERIA = {
    "step_size": Criterion("step size", 0.9, 1.1, True),
    "leapfrogs": Criterion("leapfrog steps", 0.9, 1.1, True),
    "ess_tau_alpha": Criterion("ESS of tau_alpha", 0.67, 1.5, False),
    "divergences": Criterion("divergences", 0.67, 1.5, False),
}


class Comparison(NamedTuple):
    criterion: Criterion
    means: np.ndarray  # of numba and of Stan
    interval: np.ndarray

    @property
    def verdict(self) -> str:
        (low, high), allowed = self.interval, self.criterion
        if allowed.low <= low and high <= allowed.high:
            return "alike"
        return "different" if high < allowed.low or low > allowed.high else "undecided"


def one_data_set(method: str, number: int) -> dict[str, list[float]]:
    """Each diagnostic of a single chain, for numba and for Stan."""
    responses = irtstudy.simulate(n_persons=50, n_items=25, seed=number).responses
    result: dict[str, list[float]] = {name: [] for name in CRITERIA}
    for engine, chains in CHAINS.items():
        settings = Cauchy(engine=engine, chains=1, warmup=1000, iterations=1000, thin=1)
        seeds = np.random.SeedSequence([1, number]).spawn(chains)
        fits = [run_method(method, *two_pl(responses), settings, seed) for seed in seeds]
        for name, criterion in CRITERIA.items():
            # A chain that never moved has no ESS to speak of.
            values = np.nan_to_num([fit.diagnostics[name] for fit in fits])
            result[name].append(np.mean(np.log(values) if criterion.geometric else values))
    return result


def compare(method: str, data_sets: list[dict[str, list[float]]]) -> list[Comparison]:
    """The 90% interval of each ratio, by a bootstrap over data sets."""
    resamples = np.random.default_rng(0).integers(len(data_sets), size=(10_000, len(data_sets)))
    comparisons = []
    for name, criterion in CRITERIA.items():
        if name == "divergences" and not method.startswith("centered"):
            continue
        values = np.array([data_set[name] for data_set in data_sets])
        undo = np.exp if criterion.geometric else np.asarray
        numba, stan = undo(values[resamples].mean(axis=1)).T
        interval = np.quantile(numba / stan, [0.05, 0.95])
        comparisons.append(Comparison(criterion, undo(values.mean(axis=0)), interval))
    return comparisons


def decide(method: str) -> tuple[int, list[Comparison]]:
    data_sets: list[dict[str, list[float]]] = []
    with ThreadPoolExecutor(2) as pool:
        while True:
            numbers = range(len(data_sets), len(data_sets) + BATCH)
            data_sets += pool.map(one_data_set, [method] * BATCH, numbers)
            comparisons = compare(method, data_sets)
            print(
                method,
                len(data_sets),
                *(each.interval.round(2) for each in comparisons),
                flush=True,
            )
            if len(data_sets) >= MOST or all(each.verdict != "undecided" for each in comparisons):
                return len(data_sets), comparisons


@style.styled()
def draw(rows: list[tuple[str, int, Comparison]]) -> Figure:
    figure = Figure(figsize=(5.2, 2.6))
    axes = figure.subplots()
    for at, (_, _, (criterion, means, interval)) in enumerate(rows):
        axes.barh(at, criterion.high - criterion.low, left=criterion.low, color="#E4E4E4")
        axes.plot(interval, [at, at], color=style.BLUE, linewidth=1.8)
        axes.plot(means[0] / means[1], at, "o", color=style.BLUE, markersize=5)
    axes.axvline(1, color=style.GREY, linewidth=0.6)
    axes.set_yticks(range(len(rows)), [f"{name}: {each.criterion.label}" for name, _, each in rows])
    axes.set(xlim=(0.55, 1.65), xlabel="numba / Stan, with its 90% interval (grey: allowed)")
    axes.invert_yaxis()
    axes.grid(False)
    return figure


def main() -> None:
    rows = []
    for method in ("noncentered_cauchy", "centered_cauchy"):
        count, comparisons = decide(method)
        rows += [(method.removesuffix("_cauchy"), count, each) for each in comparisons]
    header = ["model", "per chain", "data sets", "numba", "Stan", "90% interval of the ratio"]
    table = markdown_table(
        [*header, "allowed", "verdict"],
        [
            [
                name,
                each.criterion.label,
                count,
                *(f"{mean:.3g}" for mean in each.means),
                "{:.3f} to {:.3f}".format(*each.interval),
                f"{each.criterion.low} to {each.criterion.high}",
                each.verdict,
            ]
            for name, count, each in rows
        ],
    )
    publish("validation.md", "engines", table)
    (DOCS / "figures" / "engines.png").write_bytes(style.png_bytes(draw(rows), dpi=150))
    sys.exit(any(each.verdict != "alike" for _, _, each in rows))


if __name__ == "__main__":
    main()
