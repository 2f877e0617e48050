"""The 2PL log likelihood of a full table, without an exp for each response.

With r = y - 1/2, or 0 for a blank that `scattered` then corrects for, and
 logits eta = alpha (theta - beta), the log likelihood is

    sum_ij r_ij eta_ij  -  sum_j G(theta_j),    G(t) = sum_i log 2 cosh(alpha_i (t - beta_i) / 2).

The first term is two matrix-vector products. The second, and all its derivatives, are sums over
persons of smooth functions of theta, which Chebyshev interpolation gets from 2P nodes in
O(P (N + k)). Scale theta to x in [-1, 1] and let y = 2 x^2 - 1. Any f is then e(y) + x o(y), and e
and o are interpolated at P nodes, each standing for a pair of nodes +-x that share one exp:

    tanh((d +- a x) / 2) = (2 u sinh d +- (u^2 - 1)) / (1 + 2 u cosh d + u^2),    u = e^(a x).

Sums over persons need only the moments sum_j T_n(y_j) and sum_j x_j T_n(y_j). G is the integral
of the interpolant of G', so the value and the gradient agree.

tanh has poles at i pi / a, so the error falls as rho^-degree, with log rho = asinh(pi / a). An
item's derivative adds N such errors and is itself of order sqrt N. So P is chosen at each call to
hold sqrt(N + 50) rho^-(2P - 2) below `_TOLERANCE` for the steepest item, which keeps the gradient
within 1e-4 of its norm.

The value is a difference of sums that grow as N k, and the sampler needs it to about 0.1 at any
size. On large data, float32 therefore adds up only a block of persons, and float64 does the rest.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from irtstudy.numerics.irt.density import Items
from irtstudy.numerics.irt.two_pl.direct import Responses
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import (
    LANES,
    LOG2,
    WIDE,
    WIDER,
    absolute,
    add_parts,
    aligned_zeros,
    exp2,
    full,
    largest,
    leading_byte,
    load,
    log,
    maximum,
    store,
    total,
    totals,
)

_TOLERANCE = 1e-3
_FEWEST_PAIRS, _MOST_PAIRS = 3, 31
_SIZE = _MOST_PAIRS + 1  # the integral has one more term than there are nodes
_LARGEST_LOGIT = 30.0  # at the middle of the range; keeps 2 u cosh d far from overflow
_PERSONS_IN_BLOCK = 512
# Cells for each unit of error allowed in the value: in float32 alone, and with float64's help.
_CELLS_IN_FLOAT32, _CELLS_IN_FLOAT64 = 7.5e5, 4e7
# Rows of `Interpolation.nodes`, and the matrices that map to them.
_EVEN, _ODD, _INTEGRAL_EVEN, _INTEGRAL_ODD, _SLOPE_EVEN, _SLOPE_ODD = range(6)


class Interpolation(NamedTuple):
    x: np.ndarray  # [P]: the nodes
    maps: np.ndarray  # [P, map]: matrices from moments to weights, and from values to coefficients
    steepest: np.ndarray  # [P]: the largest a that P pairs can take
    moments: np.ndarray  # even and odd
    nodes: np.ndarray  # for each map, its result
    partial: np.ndarray  # scratch, with one vector for each node
    persons: np.ndarray  # x and 2y
    sums: np.ndarray  # of r, by item
    real: np.ndarray  # 1 for a person, 0 for padding
    is_usable: bool
    is_large: bool
    # In float64, for large data: the two integrals' maps, the moments, and r theta by item.
    precise_maps: np.ndarray
    precise_moments: np.ndarray
    precise_products: np.ndarray


def interpolation(responses: Responses, sums: np.ndarray, allowed_error: float) -> Interpolation:
    cells = responses.n_persons * responses.n_items
    width = responses.packed.shape[1]
    real = aligned_zeros(width)
    real[: responses.n_persons] = 1
    degree = (2 * np.arange(_SIZE) - 2).clip(1)
    nodes, maps, precise_maps = _tables()
    return Interpolation(
        nodes,
        maps,
        np.pi / np.sinh(np.log(np.sqrt(responses.n_persons + 50) / _TOLERANCE) / degree),
        aligned_zeros(2, _SIZE),
        aligned_zeros(6, _SIZE),
        aligned_zeros(3, _SIZE * WIDE),
        aligned_zeros(2, width),
        sums,
        real,
        cells < _CELLS_IN_FLOAT64 * allowed_error,
        cells > _CELLS_IN_FLOAT32 * allowed_error,
        precise_maps,
        np.zeros((2, _SIZE)),
        np.zeros(responses.n_items),
    )


@cache
def _tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    nodes, maps = aligned_zeros(_SIZE, _SIZE), np.zeros((_SIZE, 6, _SIZE, _SIZE))
    for pairs in range(_FEWEST_PAIRS, _SIZE):
        x = np.cos(np.pi * (np.arange(pairs) + 0.5) / (2 * pairs))
        to_even = np.linalg.inv(chebyshev.chebvander(2 * x**2 - 1, pairs - 1))
        to_odd = to_even / x
        # T_n(y) is T_2n(x). Its integral from 0 is a series in x T_n(y), and that of x T_n(y) dx,
        # which is T_n(y) dy / 4, a series in T_n(y).
        integral = chebyshev.chebint(np.eye(2 * pairs - 1)[:, ::2] @ to_even)
        matrices = {
            _EVEN: to_even,
            _ODD: to_odd,
            _INTEGRAL_EVEN: to_odd @ chebyshev.chebval(x, integral).T,
            _INTEGRAL_ODD: chebyshev.chebint(to_odd, lbnd=-1) / 4,
            _SLOPE_EVEN: to_even.T,
            _SLOPE_ODD: to_odd.T,
        }
        nodes[pairs, :pairs] = x
        for name, matrix in matrices.items():
            maps[pairs, name, : len(matrix), :pairs] = matrix
    rounded = aligned_zeros(*maps.shape)
    rounded[:] = maps
    return nodes, rounded, maps[:, [_INTEGRAL_EVEN, _INTEGRAL_ODD]].transpose(0, 1, 3, 2).copy()


@device
def choose_nodes(
    responses: Responses, items: Items, work: Interpolation, theta: np.ndarray
) -> tuple[int, np.float32, np.float32]:
    """P, and the middle and half-width of theta's range. P is 0 if interpolation will not do."""
    if not work.is_usable:
        return 0, np.float32(0), np.float32(0)
    highest = below = full(1e-3, WIDE)
    for person in range(0, responses.packed.shape[1], WIDE):
        ability = load(theta, person, WIDE)
        highest, below = maximum(highest, ability), maximum(below, 0.0 - ability)
    high, low = largest(highest), -largest(below)
    middle, radius = np.float32(0.5) * (high + low), np.float32(0.5) * (high - low)
    steepest = farthest = full(0, LANES)
    for item in range(0, responses.n_items, LANES):
        alpha = load(items.alpha, item, LANES)
        steepest = maximum(steepest, absolute(alpha))
        farthest = maximum(farthest, absolute(alpha * (middle - load(items.beta, item, LANES))))
    slope = largest(steepest) * radius
    if not (slope <= work.steepest[_MOST_PAIRS] and largest(farthest) <= _LARGEST_LOGIT):
        return 0, middle, radius
    pairs = _FEWEST_PAIRS
    while slope > work.steepest[pairs]:
        pairs += 1
    return pairs, middle, radius


@device
def interpolated_log_likelihood(
    responses: Responses,
    items: Items,
    work: Interpolation,
    choice: tuple[int, np.float32, np.float32],
    theta: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """As `direct_log_likelihood`. The gradient of padded persons is left finite but arbitrary."""
    pairs, middle, radius = choice
    size = _PERSONS_IN_BLOCK if work.is_large else len(work.real)
    for start in range(0, len(work.real), size):
        stop = min(start + size, responses.n_persons)
        _moments(work, pairs, middle, radius, theta, start, stop)
        _linear_term(responses, items, theta, gradient, start, stop)
        if work.is_large:
            _carry(work.precise_moments[0], work.moments[0], start, pairs + 1)
            _carry(work.precise_moments[1], work.moments[1], start, pairs + 1)
            _carry(work.precise_products, items.residual_theta, start, responses.n_items)
    _apply(work, pairs, _EVEN, work.moments[0], _ODD, work.moments[1])
    _apply(work, pairs, _INTEGRAL_EVEN, work.moments[1], _INTEGRAL_ODD, work.moments[0])
    result = _item_terms(responses, items, work, pairs, middle, radius)
    for node in range(0, pairs, LANES):
        even, odd = totals(work.partial[0], node), totals(work.partial[1], node)
        store(work.moments[0], node, even)
        store(work.moments[1], node, odd)
        integral = even * load(work.nodes[_INTEGRAL_EVEN], node, LANES)
        integral += odd * load(work.nodes[_INTEGRAL_ODD], node, LANES)
        result -= 0.5 * radius * total(integral)
    _apply(work, pairs, _SLOPE_EVEN, work.moments[0], _SLOPE_ODD, work.moments[1])
    _subtract_slope(work, pairs, gradient)
    return _precise_value(responses, items, work, pairs, radius) if work.is_large else result


@device
def _carry(running: np.ndarray, block: np.ndarray, start: int, length: int) -> None:
    """Add a block's sums to those of the blocks before it, and leave the result in both."""
    for at in range(length):
        running[at] = running[at] + block[at] if start else block[at]
        block[at] = running[at]


@device
def _precise_value(
    responses: Responses, items: Items, work: Interpolation, pairs: int, radius: np.float32
) -> float:
    """The log likelihood again, from the parts that `_item_terms` left, added up in float64."""
    result = 0.0
    for item in range(responses.n_items):
        offset = np.float64(items.beta[item]) * work.sums[item]
        result += items.alpha[item] * (work.precise_products[item] - offset)
    for first in range(0, responses.n_items, LANES):  # so few factors cannot overflow
        squares = 1.0  # of 2 cosh(d / 2)
        for item in range(first, min(first + LANES, responses.n_items)):
            growth = np.float64(items.partial[1, item])
            squares *= growth + 2 + 1 / growth
        result -= 0.5 * responses.n_persons * math.log(squares)
    rounded_radius = 1 / np.float64(np.float32(1) / radius)  # what `_moments` in fact divides by
    for parity in range(2):
        for node in range(pairs):
            weight = slope = 0.0
            for term in range(pairs + 1):
                moment = work.precise_moments[1 - parity, term]
                weight += work.precise_maps[pairs, parity, node, term] * moment
            for lane in range(LANES):
                slope += work.partial[parity, node * LANES + lane]
            result -= 0.5 * rounded_radius * weight * slope
    return result


@device
def _moments(
    work: Interpolation,
    pairs: int,
    middle: np.float32,
    radius: np.float32,
    theta: np.ndarray,
    start: int,
    stop: int,
) -> None:
    even, odd = work.partial[0], work.partial[1]
    _clear(work, pairs)
    for person in range(start, stop, WIDER):
        real = load(work.real, person, WIDER)
        x = (load(theta, person, WIDER) - middle) * (np.float32(1) / radius)
        twice_y = 4.0 * x * x - 2.0
        store(work.persons[0], person, x)
        store(work.persons[1], person, twice_y)
        previous, current = real * twice_y * 0.5, real  # T_-1 = T_1, and T_0
        for at in range(0, (pairs + 1) * LANES, LANES):
            store(even, at, add_parts(load(even, at, LANES), current))
            store(odd, at, add_parts(load(odd, at, LANES), x * current))
            previous, current = current, twice_y * current - previous
    for term in range(0, pairs + 1, LANES):
        store(work.moments[0], term, totals(even, term))
        store(work.moments[1], term, totals(odd, term))


@device
def _clear(work: Interpolation, pairs: int) -> None:
    # All that `totals` will read, or a NaN from a divergent step would outlive it.
    for at in range(0, (pairs // LANES + 1) * LANES * LANES, LANES):
        store(work.partial[0], at, full(0, LANES))
        store(work.partial[1], at, full(0, LANES))


@device
def _apply(
    work: Interpolation, pairs: int, first: int, a: np.ndarray, second: int, b: np.ndarray
) -> None:
    """Two maps at a time, of a and of b."""
    for node in range(0, pairs, WIDE):
        of_a = of_b = full(0, WIDE)
        for row in range(pairs + 1):
            of_a += a[row] * load(work.maps[pairs, first], row * _SIZE + node, WIDE)
            of_b += b[row] * load(work.maps[pairs, second], row * _SIZE + node, WIDE)
        store(work.nodes[first], node, of_a)
        store(work.nodes[second], node, of_b)


@device
def _linear_term(
    responses: Responses,
    items: Items,
    theta: np.ndarray,
    gradient: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Add r' alpha to the gradient, and leave r theta in `items.residual_theta`."""
    for item in range(0, responses.n_items, 4):
        packed = responses.packed[item >> 2]
        a0, a1 = items.alpha[item], items.alpha[item + 1]
        a2, a3 = items.alpha[item + 2], items.alpha[item + 3]
        t0 = t1 = t2 = t3 = full(0, LANES)
        for person in range(start, stop, LANES):
            four, ability = load(packed, person, LANES), load(theta, person, LANES)
            r0, r1 = leading_byte(four, 0), leading_byte(four, 1)
            r2, r3 = leading_byte(four, 2), leading_byte(four, 3)
            t0, t1 = t0 + r0 * ability, t1 + r1 * ability
            t2, t3 = t2 + r2 * ability, t3 + r3 * ability
            before = load(gradient, person, LANES)
            store(gradient, person, before + a0 * r0 + a1 * r1 + a2 * r2 + a3 * r3)
        store(items.partial[0], item * LANES, t0)
        store(items.partial[0], (item + 1) * LANES, t1)
        store(items.partial[0], (item + 2) * LANES, t2)
        store(items.partial[0], (item + 3) * LANES, t3)
    for item in range(0, responses.n_items, LANES):
        store(items.residual_theta, item, totals(items.partial[0], item))


@device
def _item_terms(
    responses: Responses,
    items: Items,
    work: Interpolation,
    pairs: int,
    middle: np.float32,
    radius: np.float32,
) -> float:
    """Set the items' derivatives and 2G' at the nodes. Give the linear term less N G(middle)."""
    x, even_weight, odd_weight = work.x[pairs], work.nodes[_EVEN], work.nodes[_ODD]
    slope_even, slope_odd = work.partial[0], work.partial[1]
    _clear(work, pairs)
    result = -LOG2 * (responses.n_persons * responses.n_items)
    for item in range(0, responses.n_items, WIDE):
        alpha, beta = load(items.alpha, item, WIDE), load(items.beta, item, WIDE)
        a = alpha * (radius * np.float32(1 / LOG2))
        growth = exp2(alpha * (middle - beta) * (1 / LOG2))
        store(items.partial[1], item, growth)
        twice_cosh, twice_sinh = growth + 1.0 / growth, growth - 1.0 / growth
        # Two loops, as the CPU overlaps short chains of dependent operations better than long ones.
        for node in range(pairs):
            store(work.partial[2], node * WIDE, exp2(a * x[node]))
        even_sum = odd_sum = x_even_sum = x_odd_sum = full(0, WIDE)
        for node in range(pairs):
            u = load(work.partial[2], node * WIDE, WIDE)
            inverse = 1.0 / (1.0 + u * (twice_cosh + u))
            even = u * inverse  # short of the factor 2 sinh d
            odd = u * even - inverse
            even_sum += even_weight[node] * even
            odd_sum += odd_weight[node] * odd
            x_even_sum += (x[node] * odd_weight[node]) * even
            x_odd_sum += (x[node] * even_weight[node]) * odd
            at = node * LANES
            store(slope_even, at, add_parts(load(slope_even, at, LANES), alpha * twice_sinh * even))
            store(slope_odd, at, add_parts(load(slope_odd, at, LANES), alpha * odd))
        sums, sums_theta = load(work.sums, item, WIDE), load(items.residual_theta, item, WIDE)
        tanh_sum = twice_sinh * even_sum + odd_sum
        theta_tanh_sum = middle * tanh_sum + radius * (twice_sinh * x_even_sum + x_odd_sum)
        store(items.residual, item, sums - 0.5 * tanh_sum)
        store(items.residual_theta, item, sums_theta - 0.5 * theta_tanh_sum)
        log_cosh = 0.5 * log(0.25 * twice_cosh + 0.5)  # of d / 2
        result += total(alpha * (sums_theta - beta * sums) - responses.n_persons * log_cosh)
    return result


@device
def _subtract_slope(work: Interpolation, pairs: int, gradient: np.ndarray) -> None:
    """G' at each person, by Clenshaw's recurrence."""
    even, odd = work.nodes[_SLOPE_EVEN], work.nodes[_SLOPE_ODD]
    for person in range(0, len(work.real), WIDER):
        x, twice_y = load(work.persons[0], person, WIDER), load(work.persons[1], person, WIDER)
        current = later = full(0, WIDER)
        for term in range(pairs - 1, -1, -1):
            coefficient = even[term] + x * odd[term]
            current, later = twice_y * current + (coefficient - later), current
        slope = current - 0.5 * twice_y * later
        store(gradient, person, load(gradient, person, WIDER) - 0.5 * slope)
