"""The fast engine: Stan's sampler on our own compiled density."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from irtstudy.estimators.result import Runtime
from irtstudy.estimators.sampling import HYPERPARAMETERS, Sample, SamplingError
from irtstudy.estimators.settings import Mcmc
from irtstudy.numerics import posterior, two_pl_sampler
from irtstudy.numerics.chain import STATISTICS, Chain, new_chain
from irtstudy.numerics.hyperpriors import FIXED, Prior

# Responses x iterations in one call of the kernel: a fraction of a second, so that progress shows
# and Ctrl-C is heard.
_STAGE = 20_000_000


class Target(NamedTuple):
    """A posterior: how to build one chain's model from the responses, and its kernels."""

    build: Callable[[np.ndarray], Any]
    hyperparameters: tuple[str, ...]
    evaluate: Callable[..., float] = two_pl_sampler.evaluate
    advance: Callable[..., None] = two_pl_sampler.advance
    constrain: Callable[..., None] = posterior.constrain


def paper_target(prior: Prior, mcmc: Mcmc) -> Target:
    build = partial(posterior.posterior, prior=prior, adapt_delta=mcmc.adapt_delta)
    return Target(build, () if prior.family == FIXED else HYPERPARAMETERS)


def sample(
    responses: np.ndarray,
    target: Target,
    mcmc: Mcmc,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Sample:
    abandoned = Event()
    n_persons, n_items = responses.shape
    names = {"theta_joint": n_persons, "alpha": n_items, "beta": n_items}
    names |= dict.fromkeys(target.hyperparameters, 1)
    # Each parameter's draws lie together, as the summaries want them.
    draws = np.empty((sum(names.values()), mcmc.chains, mcmc.kept), np.float32)
    # Persons with the same booklet go together, so that the kernel skips what they were not asked.
    order = np.lexsort(np.packbits(np.isnan(responses), axis=1).T)
    responses, rows = responses[order], np.append(order, np.arange(n_persons, len(draws)))
    statistics = np.empty((mcmc.chains, mcmc.kept, len(STATISTICS)))

    def run(number: int) -> None:
        key = (*seed.spawn_key, number)  # not seed.spawn(), which would change the caller's seed
        rng = np.random.default_rng(np.random.SeedSequence(seed.entropy, spawn_key=key))
        model = target.build(responses)
        chain = start_chain(model, mcmc, rng, target.evaluate)
        length, stage = mcmc.warmup + mcmc.iterations, max(1, _STAGE // responses.size)
        for done in range(0, length, stage):
            if abandoned.is_set():
                return
            target.advance(model, chain, rng, min(done + stage, length))
            runtime.progress(min(stage, length - done) / (length * mcmc.chains))
        target.constrain(model, chain.draws)
        draws[rows, number] = chain.draws.T[chain.work.free]
        statistics[number] = chain.statistics

    with ThreadPoolExecutor(runtime.cores) as pool:
        try:
            list(pool.map(run, range(mcmc.chains)))
        finally:
            abandoned.set()
    blocks = np.split(draws.transpose(1, 2, 0), np.cumsum(list(names.values()))[:-1], axis=2)
    sampler = dict(zip(STATISTICS, statistics.transpose(2, 0, 1), strict=True))
    return Sample(dict(zip(names, blocks, strict=True)), sampler)


def start_chain(
    model: Any,
    mcmc: Mcmc,
    rng: np.random.Generator,
    evaluate: Callable[..., float] = two_pl_sampler.evaluate,
) -> Chain:
    """As Stan does: uniform on (-2, 2), with 100 tries for a finite density and gradient."""
    chain = new_chain(model.free, mcmc.warmup, mcmc.iterations, mcmc.thin, mcmc.adapt_delta)
    work = chain.work
    for _ in range(100):
        work.positions[0, work.free] = rng.uniform(-2, 2, len(work.free))
        work.log_densities[0] = evaluate(model, work.positions[0], work.gradients[0])
        if np.isfinite(work.log_densities[0]) and np.isfinite(work.gradients[0]).all():
            return chain
    raise SamplingError("a chain failed: it found no start with a finite density")
