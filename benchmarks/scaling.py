"""Time per leapfrog step of the numba engine, up to 200 times the paper's largest cell."""

import time

import numpy as np

import irtstudy
from benchmarks.pages import markdown_table
from irtstudy.estimators.bayes.numba_engine import start_chain
from irtstudy.estimators.bayes.paper import target
from irtstudy.estimators.settings import Cauchy
from irtstudy.models.irt import two_pl_model

SETTINGS = Cauchy(warmup=150, iterations=1000, thin=100)


def seconds_per_step(n: int, k: int, missing: float) -> float:
    responses = irtstudy.simulate(n_persons=n, n_items=k, missing=missing, seed=1).responses
    aim = target("centered", responses, two_pl_model(k), SETTINGS)
    model, rng = aim.posterior(SETTINGS), np.random.default_rng(0)
    chain = start_chain(model, SETTINGS, rng, aim.sampler)
    aim.sampler.advance(model, chain, rng, SETTINGS.warmup)
    steps, start = int(chain.state["leapfrogs"][0]), time.process_time()
    aim.sampler.advance(
        model,
        chain,
        rng,
        SETTINGS.warmup
        + int(np.clip(25e6 // np.isfinite(responses).sum(), 10, SETTINGS.iterations)),
    )
    return (time.process_time() - start) / (chain.state["leapfrogs"][0] - steps)


def measure() -> str:
    rows = []
    for n, k, missing in [
        *((n, k, missing) for missing in (0, 0.02, 0.2) for n, k in ((500, 50), (5000, 100))),
        (50_000, 100, 0),
        (2000, 500, 0.98),
    ]:
        seconds = seconds_per_step(n, k, missing)
        rows.append(
            [
                f"{n:,}",
                k,
                f"{missing:.0%}",
                f"{1e6 * seconds:,.1f}",
                f"{1e9 * seconds / (n * k):.2f}",
            ]
        )
    return markdown_table(["N", "k", "missing", "microseconds a step", "nanoseconds a cell"], rows)
