"""The fast engine: Stan's sampler on our own compiled density."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from irtstudy.estimators.bayes.centering import TRIAL, Weights, learned_weights
from irtstudy.estimators.bayes.pools import fixed_parameters, free_items, pools_of
from irtstudy.estimators.bayes.sampling import (
    POPULATION,
    SHIFT,
    Sample,
    SamplingError,
    Shifted,
)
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
from irtstudy.numerics.irt.fixed_items import fixed_items, holding
from irtstudy.numerics.irt.pooled.graded import GRADED
from irtstudy.numerics.irt.pooled.part import likelihood_for, part
from irtstudy.numerics.irt.pooled.partial_credit import PARTIAL_CREDIT
from irtstudy.numerics.irt.pooled.three_pl import THREE_PL
from irtstudy.numerics.irt.population import grouped, groups, person_order, standard_normal
from irtstudy.numerics.irt.shifts import shifting, shifts, with_copies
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
        shifted: Shifted | None = None,
    ) -> None:
        population, self._shifted = model.population, shifted
        self._originals = np.nonzero(shifted.mask)[1] if shifted else np.empty(0, int)
        if population and shifted:
            responses, may_interpolate = (
                with_copies(responses, population.group, shifted.mask),
                False,
            )
        self.order = person_order(responses, population.group if population else None)
        self.responses, self.model, self.prior = responses[self.order], model, prior
        self._pools, self._weights = pools_of(model), weights or {}
        # The parts of the position's last block, and which of their places are free.
        self._own = {}
        for pool in self._pools:
            level = np.arange(LANES) < 2 * (is_pooled and pool.is_free.any())
            self._own[pool.name] = np.append(level, pool.is_free)
        if self._pools:
            likelihood = likelihood_for(*(_FAMILIES[p.name, p.is_log] for p in self._pools))
            self._prepare: Prepare = self._parts
        else:
            likelihood, self._prepare = two_pl_likelihood(self.responses, may_interpolate)
        of_thetas, hierarchy = standard_normal, prior.hierarchy
        if population:
            of_thetas, hierarchy = grouped, holding(hierarchy)
            self._own[POPULATION] = population.is_free
        if shifted:
            likelihood, self._own[SHIFT] = shifting(likelihood), np.ones(len(self._originals), bool)
        starts = np.cumsum([0, *(padded(len(mask)) for mask in self._own.values())]).tolist()
        self._starts, self._length = dict(zip(self._own, starts, strict=False)), starts[-1]
        self.sampler = sampler_for(of_thetas, hierarchy, likelihood)

    def posterior(self, mcmc: Mcmc) -> Posterior:
        own = np.zeros(self._length)
        for name, mask in self._own.items():
            own[self._starts[name] + np.flatnonzero(mask)] = 1
        # If rounding alone used up the rejections allowed, warm-up would shrink the step for ever.
        prepared = self._prepare(self.responses, 1 - mcmc.adapt_delta)
        masks = *free_items(self.model).values(), self.prior.is_free, own
        found = posterior(self.prior.new_data(), *prepared, masks)
        if population := self.model.population:
            persons = population.group[self.order], population.covariates[self.order]
            fixed = fixed_parameters(self.model)
            found = found._replace(
                population=groups(*persons, population.prior_sds, self._starts[POPULATION]),
                fixed=fixed_items(fixed["alpha"], fixed["beta"]),
            )
        if self._shifted:
            warp = self._shifted.scale, self._shifted.bend
            found = found._replace(shifts=shifts(self._originals, *warp, self._starts[SHIFT]))
        return found

    def places(self, layout: Posterior) -> dict[str, np.ndarray]:
        """Where each parameter lies in a position that has been constrained."""
        items = np.arange(self.model.n_items)
        found = {"theta_joint": self.order.argsort()}
        found |= {"alpha": layout.first + items, "beta": layout.second + items}
        found |= {name: np.array([layout.hyper + at]) for name, at in self.prior.reported.items()}
        for name, mask in self._own.items():
            found[name] = layout.own + self._starts[name] + np.flatnonzero(mask)
        for pool in self._pools:
            start = layout.own + self._starts[pool.name]
            found[pool.name] = start + LANES + np.arange(pool.size)
            for at, name in enumerate(pool.hyperparameters if layout.free[start] else ()):
                found[name] = np.array([start + at])
        return found

    def _parts(self, responses: np.ndarray, allowed_error: float) -> tuple[Any, Any, Any]:
        parts = []
        for pool in self._pools:
            values = pool.sizes, self._weights[pool.name], pool.fixed, self._originals
            parts.append(part(responses, pool.items, *values, pool.prior, self._starts[pool.name]))
        return Sizes(*responses.shape), new_items(responses.shape[1]), tuple(parts)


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
    # From so wide a start, a large sample's chain may run off to flat items and crawl back.
    # Models with a population are not bound to Stan's choice.
    work, reach = chain.work, 0.5 if model.population else 2
    for _ in range(100):
        work.positions[0, work.free] = rng.uniform(-reach, reach, len(work.free))
        work.log_densities[0] = kernels.evaluate(model, work.positions[0], work.gradients[0])
        if np.isfinite(work.log_densities[0]) and np.isfinite(work.gradients[0]).all():
            return chain
    raise SamplingError("a chain failed: it found no start with a finite density")
