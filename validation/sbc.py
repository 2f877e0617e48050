"""Simulation-based calibration: with data from the prior, the truth's rank is uniform."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit
from scipy.stats import binom

import irtstudy
from benchmarks.pages import DOCS, markdown_table, publish
from irtstudy.estimators.methods import run_method
from irtstudy.estimators.settings import Exponential
from irtstudy.reporting.drawing import style
from validation.problems import as_generated

RATE = 4  # a half-Cauchy would generate absurd slopes
DRAWS = 49
# Of alpha, beta and theta, the first of each.
PARAMETERS = ("tau_alpha", "tau_beta", "mu_alpha", "mu_beta", "rho", "alpha", "beta", "theta_joint")
LEVELS = np.arange(1, DRAWS + 1) / (DRAWS + 1)


OTHER_MODELS = {
    "3pl": (*PARAMETERS, "mu_guessing", "tau_guessing", "guessing"),
    "graded": (*PARAMETERS, "mu_spacing", "tau_spacing", "beta_1"),
    "gpcm": (*PARAMETERS, "mu_spacing", "tau_spacing", "beta_1"),
}


def _pool_from_prior(model: str, rng: np.random.Generator) -> dict[str, float]:
    if model == "3pl":
        return {"guessing": expit(rng.normal(-1.4, 1)), "tau_guessing": abs(rng.normal(0, 0.5))}
    mu, tau = rng.normal(0, 1 if model == "graded" else 2, 2)
    return {"spacing": np.exp(mu) if model == "graded" else mu, "tau_spacing": abs(tau)}


def ranks(n_data_sets: int, model_rate: float = RATE, model: str = "2pl") -> np.ndarray:
    """Parameters x data sets. Every data set counts, whatever its fit's diagnostics say."""
    thin = 60  # leaves the draws all but independent
    settings = Exponential(
        rate=model_rate, chains=1, warmup=1000, iterations=DRAWS * thin, thin=thin
    )
    names = OTHER_MODELS.get(model, PARAMETERS)
    result = np.empty((len(names), n_data_sets), int)
    for number in range(n_data_sets):
        rng = np.random.default_rng([2, number])
        data = irtstudy.simulate(
            n_persons=50,
            n_items=25 if model == "2pl" else 10,
            model=model,
            mu_alpha=rng.normal(0, 1),
            mu_beta=rng.normal(0, 2),
            tau_alpha=rng.exponential(1 / RATE),
            tau_beta=rng.exponential(1 / RATE),
            rho=2 * rng.beta(4, 4) - 1,  # LKJ(4) in two dimensions
            seed=number,
            **({} if model == "2pl" else _pool_from_prior(model, rng)),
        )
        seed = np.random.SeedSequence([3, number])
        draws = run_method("noncentered_exponential", *as_generated(data), settings, seed).draws
        result[:, number] = [(draws[p][0, :, 0] < data.truth_of(p)[0]).sum() for p in names]
    return result


def cumulative_counts(ranks: np.ndarray) -> np.ndarray:
    return (ranks[..., None] <= np.arange(DRAWS)).sum(axis=-2)


def band(n_data_sets: int, n_parameters: int = len(PARAMETERS)) -> np.ndarray:
    """Bounds that uniform ranks keep with probability 0.99, at all levels and parameters."""
    uniform = np.random.default_rng(0).multinomial(
        n_data_sets, np.full(DRAWS + 1, 1 / (DRAWS + 1)), size=(10_000, n_parameters)
    )
    counts, at = uniform.cumsum(axis=2)[..., :-1], np.arange(DRAWS)
    possible = np.arange(n_data_sets + 1)[:, None]
    tails = np.minimum(
        binom.cdf(possible, n_data_sets, LEVELS), binom.sf(possible - 1, n_data_sets, LEVELS)
    )
    tail = np.quantile(tails[counts, at].min(axis=(1, 2)), 0.01)
    return binom.ppf([[tail], [1 - tail]], n_data_sets, LEVELS)


def inside_band(ranks: np.ndarray) -> np.ndarray:
    counts, (low, high) = cumulative_counts(ranks), band(ranks.shape[1], len(ranks))
    return ((low <= counts) & (counts <= high)).all(axis=1)


@style.styled()
def draw(ranks: np.ndarray) -> Figure:
    n = ranks.shape[1]
    figure = Figure(figsize=(style.PAGE_WIDTH, 3.4))
    panels, bounds = figure.subplots(2, 4, sharex=True, sharey=True).ravel(), band(n) / n - LEVELS
    for axes, name, counts in zip(panels, PARAMETERS, cumulative_counts(ranks), strict=True):
        axes.fill_between(LEVELS, *bounds, color="#E4E4E4")
        axes.plot(LEVELS, counts / n - LEVELS)
        axes.set_title(name)
    figure.supxlabel("Rank of the truth among the draws, as a share (grey: 99% simultaneous band)")
    figure.supylabel("Cumulative share less its expectation")
    return figure


def check_other_models() -> bool:
    with ProcessPoolExecutor() as pool:
        found = list(pool.map(partial(ranks, 500, RATE), OTHER_MODELS))
    rows = []
    for (model, names), own in zip(OTHER_MODELS.items(), found, strict=True):
        distance = abs(cumulative_counts(own) / own.shape[1] - LEVELS).max(axis=1)
        worst = f"{distance.max():.3f} ({names[distance.argmax()]})"
        rows.append([model, worst, f"{inside_band(own).sum()} of {len(names)}"])
    header = ["model", "largest distance from uniform", "parameters inside the band"]
    publish("validation.md", "sbc_models", markdown_table(header, rows))
    return all(inside_band(own).all() for own in found)


def main() -> None:
    found = ranks(500)
    inside = inside_band(found)
    distance = abs(cumulative_counts(found) / found.shape[1] - LEVELS).max(axis=1)
    rows = [
        ["largest distance from uniform", *(f"{each:.3f}" for each in distance)],
        ["inside the band", *np.where(inside, "yes", "no")],
    ]
    publish("validation.md", "sbc", markdown_table(["", *PARAMETERS], rows))
    (DOCS / "figures" / "sbc.png").write_bytes(style.png_bytes(draw(found), dpi=150))
    sys.exit(not (check_other_models() and inside.all()))


if __name__ == "__main__":
    main()
