"""The fast engine: Stan's sampler on our own compiled density."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from irtstudy.estimators.bayes.sampling import Sample, SamplingError
from irtstudy.estimators.result import Runtime
from irtstudy.estimators.settings import Mcmc
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import STANDARD
from irtstudy.numerics.irt.density import (
    Hierarchy,
    Likelihood,
    Posterior,
    Sampler,
    posterior,
    sampler_for,
)
from irtstudy.numerics.irt.population import standard_normal
from irtstudy.numerics.mcmc.chain import STATISTICS, Chain, new_chain

# Responses x iterations in one call of the kernel: a fraction of a second, so that progress shows
# and Ctrl-C is heard.
_STAGE = 20_000_000
_POPULATIONS = {STANDARD: standard_normal}


@dataclass(frozen=True)
class Target:
    """A model with a prior, and the kernels of both."""

    model: IrtModel
    likelihood: Likelihood
    hierarchy: Hierarchy
    # What the hierarchy's kernels read.
    prior: Any
    hyperparameters: tuple[str, ...]

    @property
    def sampler(self) -> Sampler:
        return sampler_for(_POPULATIONS[self.model.population], self.hierarchy, self.likelihood)

    def posterior(self, responses: np.ndarray, mcmc: Mcmc) -> Posterior:
        # If rounding alone used up the rejections allowed, warm-up would shrink the step for ever.
        prepared = self.likelihood.prepare(responses, 1 - mcmc.adapt_delta)
        return posterior(self.prior, len(self.hyperparameters), *prepared)


def sample(
    responses: np.ndarray,
    target: Target,
    mcmc: Mcmc,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Sample:
    abandoned, kernels = Event(), target.sampler
    n_persons, n_items = responses.shape
    names = {"theta_joint": n_persons} | dict.fromkeys(target.model.names, int(n_items))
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
        model = target.posterior(responses, mcmc)
        chain = start_chain(model, mcmc, rng, kernels)
        length, stage = mcmc.warmup + mcmc.iterations, max(1, _STAGE // responses.size)
        for done in range(0, length, stage):
            if abandoned.is_set():
                return
            kernels.advance(model, chain, rng, min(done + stage, length))
            runtime.progress(min(stage, length - done) / (length * mcmc.chains))
        kernels.constrain(model, chain.draws)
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


def start_chain(model: Posterior, mcmc: Mcmc, rng: np.random.Generator, kernels: Sampler) -> Chain:
    """As Stan does: uniform on (-2, 2), with 100 tries for a finite density and gradient."""
    chain = new_chain(model.free, mcmc.warmup, mcmc.iterations, mcmc.thin, mcmc.adapt_delta)
    work = chain.work
    for _ in range(100):
        work.positions[0, work.free] = rng.uniform(-2, 2, len(work.free))
        work.log_densities[0] = kernels.evaluate(model, work.positions[0], work.gradients[0])
        if np.isfinite(work.log_densities[0]) and np.isfinite(work.gradients[0]).all():
            return chain
    raise SamplingError("a chain failed: it found no start with a finite density")
