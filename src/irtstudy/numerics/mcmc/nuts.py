"""One transition of Stan's No-U-Turn sampler, for any log density.

Multinomial NUTS with a diagonal metric: biased progressive sampling between doublings, and the
generalised U-turn test with its two checks across subtrees. Momenta are held divided by their SDs,
so that kinetic energy and U-turn tests are plain dot products.

The tree is built leaf by leaf and nothing is copied. A leapfrog step writes to a row that is not in
use, and the trailing bits of a leaf's number tell which subtrees it opens or closes.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from irtstudy.numerics.jit import device, subroutine
from irtstudy.numerics.simd import LANES, WIDE, aligned_zeros, full, load, store, total

trailing_zeros: Any = numbers.trailing_zeros

MAX_DEPTH = 10
_MAX_ENERGY_ERROR = 1000.0
_LARGEST_WEIGHT = 1e100
# Both ends of the trajectory, its sample, the new subtree's sample, and the step being taken.
_POINTS = 5
# Rows of `momenta`. The first three hold the two ends of the trajectory and the end to come.
_START = 3  # where the trajectory began
_TOTAL = 4
_OPENING = 5  # + level: the first leaf of the waiting subtree with 2^level leaves
_CLOSING = _OPENING + MAX_DEPTH  # + level: its last leaf
_SUM = _CLOSING + MAX_DEPTH  # + level: the sum over its leaves


class Workspace(NamedTuple):
    free: np.ndarray  # the coordinates that are parameters; the others stay zero
    scale: np.ndarray  # the root of the inverse metric, and 0 where not free
    positions: np.ndarray
    gradients: np.ndarray
    log_densities: np.ndarray
    momenta: np.ndarray


class Transition(NamedTuple):
    point: int  # the row of the new position
    acceptance: float
    depth: int
    leapfrogs: int
    divergent: bool
    energy: float


def workspace(free: np.ndarray) -> Workspace:
    """For positions laid out as the mask `free`, whose length is a multiple of WIDE."""
    rows = aligned_zeros(1 + 2 * _POINTS + _SUM + MAX_DEPTH, len(free))
    rows[0] = free
    positions, gradients, momenta = np.split(rows[1:], [_POINTS, 2 * _POINTS])
    return Workspace(
        np.flatnonzero(free), rows[0], positions, gradients, np.zeros(_POINTS), momenta
    )


@device
def _joins(rows: np.ndarray, left: Any, right: Any, into: int) -> bool:
    """Sum two neighbouring subtrees, each (first, last, sum), and tell if they make no U-turn."""
    whole_a = whole_b = left_a = left_b = right_a = right_b = full(0, LANES)
    for at in range(0, rows.shape[1], LANES):
        left_first, left_last = load(rows[left[0]], at, LANES), load(rows[left[1]], at, LANES)
        right_first, right_last = load(rows[right[0]], at, LANES), load(rows[right[1]], at, LANES)
        left_sum, right_sum = load(rows[left[2]], at, LANES), load(rows[right[2]], at, LANES)
        whole = left_sum + right_sum
        store(rows[into], at, whole)
        whole_a, whole_b = whole_a + whole * left_first, whole_b + whole * right_last
        longer = left_sum + right_first
        left_a, left_b = left_a + longer * left_first, left_b + longer * right_first
        longer = right_sum + left_last
        right_a, right_b = right_a + longer * left_last, right_b + longer * right_last
    return (
        (total(whole_a) > 0)
        & (total(whole_b) > 0)
        & (total(left_a) > 0)
        & (total(left_b) > 0)
        & (total(right_a) > 0)
        & (total(right_b) > 0)
    )


@device
def _leaves_join(rows: np.ndarray, left: int, right: int, into: int) -> bool:
    """`_joins` for two single leaves, where its three tests are one. Half of all joins are."""
    with_left = with_right = full(0, WIDE)
    for at in range(0, rows.shape[1], WIDE):
        a, b = load(rows[left], at, WIDE), load(rows[right], at, WIDE)
        store(rows[into], at, a + b)
        with_left, with_right = with_left + (a + b) * a, with_right + (a + b) * b
    return (total(with_left) > 0) & (total(with_right) > 0)


@device
def _kick_and_drift(work: Workspace, step: float, start: Any, end: Any) -> None:
    """The first two thirds of a leapfrog step between two (point, momentum) pairs of rows."""
    for at in range(0, len(work.scale), WIDE):
        scaled_step = step * load(work.scale, at, WIDE)
        momentum = load(work.momenta[start[1]], at, WIDE)
        momentum += 0.5 * scaled_step * load(work.gradients[start[0]], at, WIDE)
        store(work.momenta[end[1]], at, momentum)
        position = load(work.positions[start[0]], at, WIDE) + scaled_step * momentum
        store(work.positions[end[0]], at, position)


@device
def _kick(work: Workspace, step: float, end: Any) -> float:
    """The last third. Returns the kinetic energy."""
    squares = full(0, WIDE)
    for at in range(0, len(work.scale), WIDE):
        force = load(work.scale, at, WIDE) * load(work.gradients[end[0]], at, WIDE)
        momentum = load(work.momenta[end[1]], at, WIDE) + (0.5 * step) * force
        store(work.momenta[end[1]], at, momentum)
        squares += momentum * momentum
    return 0.5 * total(squares)


def transition_for(log_density: Callable[[Any, np.ndarray, np.ndarray], float]) -> Any:
    """The transition for a device function `log_density(model, position, gradient)`."""

    @subroutine
    def transition(
        model: Any,
        work: Workspace,
        rng: np.random.Generator,
        point: int,
        step_size: float,
        max_depth: int,
    ) -> Transition:
        momenta = work.momenta
        kinetic = 0.0
        for at in work.free:
            normal: Any = np.float32(rng.standard_normal())
            momenta[_START, at] = normal
            kinetic += 0.5 * normal * normal
        start_energy = energy = kinetic - work.log_densities[point]
        # The end that grows and the far end, as (point, momentum), and the direction of growth.
        near = far = (point, _START)
        step, whole = step_size, _START
        # Weights are exp(reference - energy). The reference moves only where they would overflow.
        reference, weight = start_energy, 1.0
        acceptance, leapfrogs, depth, valid, divergent = 0.0, 0, 0, True, False

        while valid and depth < max_depth:
            if rng.random() < 0.5:
                near, far, step = far, near, -step
            old_end = near[1]
            new_end = trailing_zeros(~(1 << old_end | 1 << far[1]))
            candidate, candidate_energy, new_weight = point, energy, 0.0
            subtree = (new_end, new_end, new_end)
            for leaf in range(1 << depth):
                opens = trailing_zeros(leaf | 1 << depth)
                closes = trailing_zeros(~leaf)
                if closes == depth:
                    row = new_end
                else:
                    row = _CLOSING + closes if closes else _OPENING + opens
                used = 1 << near[0] | 1 << far[0] | 1 << point | 1 << candidate
                start, near = near, (trailing_zeros(~used), row)
                _kick_and_drift(work, step, start, near)
                density = log_density(model, work.positions[near[0]], work.gradients[near[0]])
                work.log_densities[near[0]] = density
                leaf_energy = _kick(work, step, near) - density
                leapfrogs += 1
                if not leaf_energy - start_energy <= _MAX_ENERGY_ERROR:
                    valid, divergent = False, True
                    break

                relative = math.exp(reference - leaf_energy)
                if reference == start_energy:
                    acceptance += min(1.0, relative)
                else:
                    acceptance += min(1.0, math.exp(start_energy - leaf_energy))
                if relative > _LARGEST_WEIGHT:
                    weight, new_weight = weight / relative, new_weight / relative
                    reference, relative = leaf_energy, 1.0
                new_weight += relative
                if rng.random() * new_weight < relative:
                    candidate, candidate_energy = near[0], leaf_energy

                subtree = (row, row, row)
                for level in range(closes):
                    first = _OPENING + trailing_zeros(leaf + 1 - (2 << level) | 1 << depth)
                    if level == 0:
                        valid = _leaves_join(momenta, first, row, _SUM + closes)
                    else:
                        left = (first, _CLOSING + level, _SUM + level)
                        valid = _joins(momenta, left, subtree, _SUM + closes)
                    subtree = (first, row, _SUM + closes)
                    if not valid:
                        break
                if not valid:
                    break
            if not valid:
                break

            depth += 1
            if rng.random() * weight < new_weight:
                point, energy = candidate, candidate_energy
            weight += new_weight
            valid = _joins(momenta, (far[1], old_end, whole), subtree, _TOTAL)
            whole = _TOTAL
        return Transition(point, acceptance / leapfrogs, depth, leapfrogs, divergent, energy)

    return transition
