"""The default method beyond the 2PL: the whole `calibrate` call against NumPyro and Stan."""

import time
import warnings

import numpy as np

import irtstudy
from benchmarks import numpyro_peer
from benchmarks.pages import markdown_table
from irtstudy.estimators.bayes.diagnostics import effective_sample_size
from irtstudy.estimators.methods import estimate
from irtstudy.estimators.settings import Cauchy
from validation.problems import as_generated

CASES = [(model, n) for model in ("graded", "gpcm", "3pl") for n in (150, 500, 2000)]
_MOST_FOR_STAN = 150


def least_ess(*draws: np.ndarray) -> float:
    """Each is shaped (chains, draws, parameters)."""
    return min(effective_sample_size(x).min() for x in draws)


def ours(data: irtstudy.DataSet) -> float:
    options = {"model": data.given["model"], "chains": 1, "thin": 1, "cores": 1}
    with warnings.catch_warnings(action="ignore"):
        irtstudy.calibrate(data.responses[:100], iterations=20, **options)  # loads the kernels
        start = time.process_time()
        fit = irtstudy.calibrate(data.responses, iterations=6000, **options).fit
    seconds = time.process_time() - start
    return least_ess(*(fit.draws[name] for name in fit.irt_model.reported_names)) / seconds


def by_numpyro(data: irtstudy.DataSet) -> float:
    """In the better of two forms. Guessing is too vague to center, and spacings are as the rest."""
    rates, model = [], data.given["model"]
    for centered in (True, False):
        draws, seconds = numpyro_peer.sample(
            data.responses, 300, 700, centered, model, centered and model != "3pl"
        )
        rates.append(least_ess(draws["items"][None], draws["others"][None]) / seconds)
    return max(rates)


def by_stan(data: irtstudy.DataSet) -> float:
    """Our reference program, with our centering. Its warm-up is timed too."""
    settings = Cauchy(engine="stan", chains=1, warmup=300, iterations=1000, thin=1)
    short = settings.model_copy(update={"warmup": 20, "iterations": 4})
    problem, seed = ("noncentered_cauchy", *as_generated(data)), np.random.SeedSequence(0)
    estimate(*problem, short, seed)  # compiles
    start = time.perf_counter()
    fit = estimate(*problem, settings, seed)
    seconds = time.perf_counter() - start
    return least_ess(*(fit.draws[name] for name in fit.irt_model.reported_names)) / seconds


def time_case(model: str, n_persons: int) -> list[object]:
    data = irtstudy.simulate(model=model, n_persons=n_persons, n_items=20, seed=1)
    rate = ours(data)
    peers = [by_numpyro(data), *([by_stan(data)] if n_persons <= _MOST_FOR_STAN else [])]
    theirs = [f"{peer:.1f} ({rate / peer:.0f}x)" for peer in peers]
    return [model, f"{n_persons:,}", f"{rate:,.0f}", *theirs, ""][:5]


def measure() -> str:
    header = ["model", "persons", "irtstudy", "NumPyro", "our Stan program"]
    return markdown_table(header, (time_case(*case) for case in CASES))
