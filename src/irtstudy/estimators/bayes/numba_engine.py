"""The fast engine: Stan's sampler on our own compiled density."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from irtstudy.estimators.bayes.centering import TRIAL, Weights, learned_weights
from irtstudy.estimators.bayes.pools import pools_of
from irtstudy.estimators.bayes.sampling import Sample, SamplingError
from irtstudy.estimators.result import Runtime
from irtstudy.estimators.settings import Mcmc
from irtstudy.models.irt import IrtModel
from irtstudy.numerics.irt.density import (
    Hierarchy,
    Posterior,
    Sampler,
    Sizes,
    new_items,
    posterior,
    sampler_for,
)
from irtstudy.numerics.irt.pooled.graded import GRADED
from irtstudy.numerics.irt.pooled.part import likelihood_for, part
from irtstudy.numerics.irt.pooled.partial_credit import PARTIAL_CREDIT
from irtstudy.numerics.irt.pooled.three_pl import THREE_PL
from irtstudy.numerics.irt.population import standard_normal
from irtstudy.numerics.irt.two_pl.likelihood import Prepare, two_pl_likelihood
from irtstudy.numerics.mcmc.chain import STATISTICS, Chain, new_chain
from irtstudy.numerics.simd import LANES, padded

# Responses x iterations in one call of the kernel: a fraction of a second, so that progress shows
# and Ctrl-C is heard.
_STAGE = 20_000_000
_FAMILIES = {
    ("guessing", False): THREE_PL,
    ("spacing", True): GRADED,
    ("spacing", False): PARTIAL_CREDIT,
}


class ItemPrior(NamedTuple):
    hierarchy: Hierarchy
    # It gives what the hierarchy's kernels read, anew for each chain.
    new_data: Callable[[], Any]
    # Which of its places in the position are free, and where each reported value then lies.
    is_free: np.ndarray
    reported: dict[str, int]


class Target:
    """A model with a prior, on one data set, and its kernels."""

    def __init__(
        self,
        responses: np.ndarray,
        model: IrtModel,
        prior: ItemPrior,
        weights: Weights | None = None,
        is_pooled: bool = True,
        may_interpolate: bool = True,
    ) -> None:
        # Persons with the same booklet go together, so that kernels skip what they were not asked.
        self.order = np.lexsort(np.packbits(np.isnan(responses), axis=1).T)
        self.responses, self.model, self.prior = responses[self.order], model, prior
        self._pools, self._weights, self._is_pooled = pools_of(model), weights or {}, is_pooled
        self._starts = np.cumsum([0, *(LANES + padded(pool.size) for pool in self._pools)]).tolist()
        if self._pools:
            likelihood = likelihood_for(*(_FAMILIES[p.name, p.is_log] for p in self._pools))
            self._prepare: Prepare = self._parts
        else:
            likelihood, self._prepare = two_pl_likelihood(self.responses, may_interpolate)
        self.sampler = sampler_for(standard_normal, prior.hierarchy, likelihood)

    def posterior(self, mcmc: Mcmc) -> Posterior:
        own = np.zeros(self._starts[-1])
        for pool, start in zip(self._pools, self._starts, strict=False):
            own[start : start + 2], own[start + LANES : start + LANES + pool.size] = (
                self._is_pooled,
                1,
            )
        # If rounding alone used up the rejections allowed, warm-up would shrink the step for ever.
        prepared = self._prepare(self.responses, 1 - mcmc.adapt_delta)
        masks = ~self.model.shares_slope, self.prior.is_free, own
        return posterior(self.prior.new_data(), *prepared, masks)

    def places(self, layout: Posterior) -> dict[str, np.ndarray]:
        """Where each parameter lies in a position that has been constrained."""
        items = np.arange(self.model.n_items)
        found = {"theta_joint": self.order.argsort()}
        found |= {"alpha": layout.first + items, "beta": layout.second + items}
        found |= {name: np.array([layout.hyper + at]) for name, at in self.prior.reported.items()}
        for pool, start in zip(self._pools, self._starts, strict=False):
            found[pool.name] = layout.own + start + LANES + np.arange(pool.size)
            for at, name in enumerate(pool.hyperparameters if self._is_pooled else ()):
                found[name] = np.array([layout.own + start + at])
        return found

    def _parts(self, responses: np.ndarray, allowed_error: float) -> tuple[Any, Any, Any]:
        parts = tuple(
            part(responses, pool.items, pool.sizes, self._weights[pool.name], pool.prior, start)
            for pool, start in zip(self._pools, self._starts, strict=False)
        )
        return Sizes(*responses.shape), new_items(responses.shape[1]), parts


def sample(target: Target, mcmc: Mcmc, seed: np.random.SeedSequence, runtime: Runtime) -> Sample:
    abandoned, kernels = Event(), target.sampler
    first_posterior = target.posterior(mcmc)
    places = target.places(first_posterior)
    rows, n_cells = np.concatenate(list(places.values())), target.responses.size
    # Each parameter's draws lie together, as the summaries want them.
    draws = np.empty((len(rows), mcmc.chains, mcmc.kept), np.float32)
    statistics = np.empty((mcmc.chains, mcmc.kept, len(STATISTICS)))

    def run(number: int) -> None:
        key = (*seed.spawn_key, number)  # not seed.spawn(), which would change the caller's seed
        rng = np.random.default_rng(np.random.SeedSequence(seed.entropy, spawn_key=key))
        model = target.posterior(mcmc) if number else first_posterior
        chain = start_chain(model, mcmc, rng, kernels)
        length, stage = mcmc.warmup + mcmc.iterations, max(1, _STAGE // n_cells)
        for done in range(0, length, stage):
            if abandoned.is_set():
                return
            kernels.advance(model, chain, rng, min(done + stage, length))
            runtime.progress(min(stage, length - done) / (length * mcmc.chains))
        kernels.constrain(model, chain.draws)
        draws[:, number] = chain.draws.T[rows]
        statistics[number] = chain.statistics

    with ThreadPoolExecutor(runtime.cores) as pool:
        try:
            list(pool.map(run, range(mcmc.chains)))
        finally:
            abandoned.set()
    blocks = np.split(
        draws.transpose(1, 2, 0), np.cumsum(list(map(len, places.values())))[:-1], axis=2
    )
    sampler = dict(zip(STATISTICS, statistics.transpose(2, 0, 1), strict=True))
    return Sample(dict(zip(places, blocks, strict=True)), sampler)


def trial_weights(
    target: Callable[[Weights], Target], weights: Weights, mcmc: Mcmc, seed: np.random.SeedSequence
) -> Weights:
    """Those that a short run with these weights suggests. They never change the posterior."""
    first = target(weights)
    own = np.random.SeedSequence(seed.generate_state(4))
    with suppress(SamplingError):
        trial = sample(first, mcmc.model_copy(update=TRIAL), own, Runtime())
        return weights | learned_weights(first.model, trial.draws)
    return weights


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
