"""The default method beyond the 2PL: the whole `calibrate` call against NumPyro and Stan."""

import time
import warnings
from collections.abc import Iterator

import numpy as np

import irtstudy
from benchmarks import numpyro_peer
from benchmarks.pages import markdown_table
from irtstudy.estimators.bayes.diagnostics import effective_sample_size
from irtstudy.estimators.methods import estimate
from irtstudy.estimators.settings import Cauchy
from validation.problems import as_generated

MODELS, SIZES = ("graded", "gpcm", "3pl"), (150, 500, 2000)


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


def by_numpyro(data: irtstudy.DataSet, centered: bool) -> float:
    """Guessing is too vague to center, and spacings take the form of the rest."""
    model = data.given["model"]
    draws, seconds = numpyro_peer.sample(
        data.responses, 300, 700, centered, model, centered and model != "3pl"
    )
    return least_ess(draws["items"][None], draws["others"][None]) / seconds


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


def time_model(model: str) -> Iterator[list[object]]:
    """More persons only favour the centered form, so once it has won the other is not run."""
    forms = [True, False]
    for n_persons in SIZES:
        data = irtstudy.simulate(model=model, n_persons=n_persons, n_items=20, seed=1)
        rate, by_form = ours(data), {centered: by_numpyro(data, centered) for centered in forms}
        best = max(by_form, key=by_form.get)
        forms = [True] if best and n_persons > SIZES[0] else forms
        peers = [by_form[best], *([by_stan(data)] if n_persons == SIZES[0] else [])]
        theirs = [f"{peer:.1f} ({rate / peer:.0f}x)" for peer in peers]
        form = "centered" if best else "non-centered"
        yield [model, f"{n_persons:,}", f"{rate:,.0f}", theirs[0], form, "".join(theirs[1:])]


def measure() -> str:
    header = ["model", "persons", "irtstudy", "NumPyro", "its better form", "our Stan program"]
    return markdown_table(header, (row for model in MODELS for row in time_model(model)))
