"""What groups add to a leapfrog step, against the same data under one standard population."""

import time
from collections.abc import Callable

import numpy as np

import irtstudy
from benchmarks.pages import markdown_table
from irtstudy.estimators.bayes.centering import first_weights
from irtstudy.estimators.bayes.numba_engine import start_chain
from irtstudy.estimators.bayes.paper import target
from irtstudy.estimators.settings import Cauchy
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import Population
from validation.problems import as_generated

SETTINGS = Cauchy(warmup=150, iterations=100_000, thin=10_000)
# The model, persons, items, and booklets that each hold two blocks of the items.
DESIGNS = [
    ("2pl", 200, 25, 1),
    ("2pl", 1000, 30, 1),
    ("2pl", 5000, 50, 1),
    ("2pl", 3000, 60, 6),
    ("3pl", 1000, 30, 1),
    ("graded", 1000, 20, 1),
]
# Groups and covariates.
POPULATIONS = {"2 groups": (2, 0), "30 groups": (30, 0), "2 groups, 3 covariates": (2, 3)}
ROUNDS = 9


def step_timer(responses: np.ndarray, model: IrtModel) -> Callable[[], float]:
    """Each call carries a warmed-up chain further, and gives the seconds that a step took."""
    weights = None if model.is_plain_two_pl else first_weights(model, responses)
    aim = target("noncentered", responses, model, SETTINGS, weights)
    posterior, rng = aim.posterior(SETTINGS), np.random.default_rng(0)
    chain = start_chain(posterior, SETTINGS, rng, aim.sampler)
    aim.sampler.advance(posterior, chain, rng, SETTINGS.warmup)
    state = chain.state[0]

    def seconds() -> float:
        steps, until = int(state["leapfrogs"]), state["iteration"] + 5_000_000 // responses.size
        start = time.process_time()
        aim.sampler.advance(posterior, chain, rng, until)
        return (time.process_time() - start) / (state["leapfrogs"] - steps)

    return seconds


def measure() -> str:
    rows, rng = [], np.random.default_rng(0)
    for name, n, k, n_booklets in DESIGNS:
        data, model = as_generated(irtstudy.simulate(model=name, n_persons=n, n_items=k, seed=1))
        blocks = np.arange(k) * n_booklets // k + rng.integers(n_booklets, size=(n, 1))
        responses = np.where(blocks % n_booklets < 2, data.values, np.nan)
        populations = [
            Population.of(rng.permutation(n) % n_groups, rng.normal(size=(n, n_terms)))
            for n_groups, n_terms in POPULATIONS.values()
        ]
        timers = [step_timer(responses, model.within(each)) for each in (None, *populations)]
        plain, *others = np.min([[timer() for timer in timers] for _ in range(ROUNDS)], axis=0)
        ratios = (f"{other / plain:.2f}x" for other in others)
        rows.append([name, f"{n:,} x {k}", n_booklets, f"{1e6 * plain:,.1f}", *ratios])
    return markdown_table(["model", "size", "booklets", "microseconds a step", *POPULATIONS], rows)
