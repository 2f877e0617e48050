"""A chain of NUTS transitions with Stan's warm-up, for any log density.

Dual averaging tunes the step size throughout. After 75 iterations, windows that double from 25
estimate the diagonal metric, until the last 50. Each new metric restarts the step size.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from irtstudy.numerics.jit import device, subroutine
from irtstudy.numerics.mcmc.nuts import MAX_DEPTH, Workspace, transition_for, workspace
from irtstudy.numerics.simd import aligned_zeros

STATISTICS = ("divergent", "step_size", "leapfrogs", "depth", "acceptance", "energy")

_OUTSIDE, _IN_WINDOW, _WINDOW_END = range(3)
_STATE = np.dtype(
    [
        *((name, np.int64) for name in ("iteration", "point", "tuned", "collected", "leapfrogs")),
        *((name, np.float64) for name in ("step_size", "anchor", "shortfall", "mean_log_step")),
    ]
)


class Chain(NamedTuple):
    work: Workspace
    schedule: np.ndarray  # what each warm-up iteration does for the metric
    thin: int
    target_acceptance: float
    state: np.ndarray  # one record, so that a chain can be advanced in stages
    window: np.ndarray  # the running mean and sum of squared deviations
    draws: np.ndarray
    statistics: np.ndarray


def new_chain(
    free: np.ndarray, warmup: int, iterations: int, thin: int, target_acceptance: float
) -> Chain:
    """A chain whose caller puts its start, with density and gradient, in row 0 of `work`."""
    state = np.zeros(1, _STATE)
    state["step_size"], state["anchor"] = 1, math.log(10)
    kept = -(-iterations // thin)
    return Chain(
        workspace(free),
        metric_schedule(warmup),
        thin,
        target_acceptance,
        state,
        np.zeros((2, len(free))),
        aligned_zeros(kept, len(free)),
        np.zeros((kept, len(STATISTICS))),
    )


def metric_schedule(warmup: int) -> np.ndarray:
    start, size, stop = 75, 25, warmup - 50
    if warmup < 150:
        start, stop = int(0.15 * warmup), warmup - int(0.1 * warmup)
        size = stop - start
    schedule = np.full(warmup, _OUTSIDE, np.int8)
    schedule[start:stop] = _IN_WINDOW
    end = start + size
    while end < stop:
        schedule[end - 1] = _WINDOW_END
        size *= 2
        # A window takes the rest if the one after it would not fit.
        end = end + size if end + 3 * size <= stop else stop
    schedule[stop - 1] = _WINDOW_END
    return schedule


@device
def _tune_step_size(state: Any, shortfall: float) -> None:
    """Dual averaging (Hoffman & Gelman, 2014), with t0 = 10, gamma = 0.05 and kappa = 0.75."""
    state.tuned += 1
    state.shortfall += (shortfall - state.shortfall) / (state.tuned + 10)
    log_step = state.anchor - state.shortfall * math.sqrt(state.tuned) / 0.05
    state.mean_log_step += (log_step - state.mean_log_step) * state.tuned**-0.75
    state.step_size = math.exp(log_step)


@device
def _collect(window: np.ndarray, count: int, position: np.ndarray) -> None:
    mean, squares = window[0], window[1]
    for at in range(len(position)):
        deviation = position[at] - mean[at]
        mean[at] += deviation / count
        squares[at] += deviation * (position[at] - mean[at])


@device
def _update_metric(work: Workspace, window: np.ndarray, count: int) -> None:
    for at in work.free:
        variance = window[1, at] / (count - 1)
        work.scale[at] = math.sqrt((count * variance + 5e-3) / (count + 5))
        window[0, at] = window[1, at] = 0


def advance_for(log_density: Callable[[Any, np.ndarray, np.ndarray], float]) -> Any:
    """`advance(model, chain, rng, until)` for a device function `log_density`."""
    transition = transition_for(log_density)

    @device
    def find_step_size(model: Any, work: Workspace, rng: np.random.Generator, state: Any) -> None:
        """Double or halve until the acceptance of a single step crosses 0.8."""
        factor = 1.0
        while 1e-30 < state.step_size < 1e7:
            step = transition(model, work, rng, state.point, state.step_size, np.int64(1))
            wanted = 2.0 if step.acceptance > 0.8 else 0.5
            if factor * wanted == 1:
                break
            # The first trial only sets the direction.
            state.step_size *= factor
            factor = wanted

    @subroutine
    def advance(model: Any, chain: Chain, rng: np.random.Generator, until: int) -> None:
        work, state, warmup = chain.work, chain.state[0], len(chain.schedule)
        if state.iteration == 0:
            find_step_size(model, work, rng, state)
        for iteration in range(state.iteration, until):
            step = transition(model, work, rng, state.point, state.step_size, np.int64(MAX_DEPTH))
            state.point = step.point
            state.leapfrogs += step.leapfrogs
            position = work.positions[step.point]
            if iteration >= warmup:
                row, skipped = divmod(iteration - warmup, chain.thin)
                if not skipped:
                    draw, statistics = chain.draws[row], chain.statistics[row]
                    for at in range(len(position)):
                        draw[at] = position[at]
                    statistics[0], statistics[1] = step.divergent, state.step_size
                    statistics[2], statistics[3] = step.leapfrogs, step.depth
                    statistics[4], statistics[5] = step.acceptance, step.energy
                continue
            _tune_step_size(state, chain.target_acceptance - step.acceptance)
            if chain.schedule[iteration] != _OUTSIDE:
                state.collected += 1
                _collect(chain.window, state.collected, position)
            if chain.schedule[iteration] == _WINDOW_END:
                _update_metric(work, chain.window, state.collected)
                find_step_size(model, work, rng, state)
                state.anchor = math.log(10 * state.step_size)
                state.collected = state.tuned = 0
                state.shortfall = state.mean_log_step = 0.0
            if iteration == warmup - 1:
                state.step_size = math.exp(state.mean_log_step)
        state.iteration = until

    return advance
