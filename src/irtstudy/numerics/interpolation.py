"""The 2PL log likelihood of complete data, without an exp for each response.

With signs s and logits eta = alpha (theta - beta), the log likelihood is

    sum_ij s_ij eta_ij / 2  -  sum_j G(theta_j),    G(t) = sum_i log 2 cosh(alpha_i (t - beta_i) / 2).

The first term is two matrix-vector products. The second, and all its derivatives, are sums over
persons of smooth functions of theta, which Chebyshev interpolation gets from 2P nodes in
O(P (N + k)). Scale theta to x in [-1, 1] and let y = 2 x^2 - 1. Any f is then e(y) + x o(y), and e
and o are interpolated at P nodes, each standing for a pair of nodes +-x that share one exp:

    tanh((d +- a x) / 2) = (2 u sinh d +- (u^2 - 1)) / (1 + 2 u cosh d + u^2),    u = e^(a x).

Sums over persons need only the moments sum_j T_n(y_j) and sum_j x_j T_n(y_j). G is the integral
of the interpolant of G', so the value and the gradient agree.

tanh has poles at i pi / a, so the error falls as rho^-2P, with log rho = asinh(pi / a). P is chosen
at each call to hold that below `_TOLERANCE` for the steepest item.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from irtstudy.numerics.jit import device
from irtstudy.numerics.likelihood import ITEMS_PER_TILE, Items, Responses
from irtstudy.numerics.simd import (
    LANES,
    LOG2,
    WIDE,
    absolute,
    aligned_zeros,
    exp,
    exp2,
    full,
    largest,
    load,
    log,
    maximum,
    narrow,
    store,
    total,
    totals,
)

WIDER = WIDE
_TOLERANCE = 5e-5
_FEWEST_PAIRS, _MOST_PAIRS = 3, 31
_SIZE = _MOST_PAIRS + 1  # the integral has one more term than there are nodes
_LARGEST_LOGIT = 30.0  # at the middle of the range; keeps 2 u cosh d far from overflow
# The steepest scaled slope that P pairs can take.
_STEEPEST = np.pi / np.sinh(-math.log(_TOLERANCE) / (2 * np.arange(_SIZE).clip(1)))
# Rows of `Interpolation.nodes`, and the matrices that map to them.
_EVEN, _ODD, _INTEGRAL_EVEN, _INTEGRAL_ODD, _SLOPE_EVEN, _SLOPE_ODD = range(6)


class Interpolation(NamedTuple):
    x: np.ndarray  # [P]: the nodes
    maps: np.ndarray  # [P, map]: matrices from moments to weights, and from values to coefficients
    moments: np.ndarray  # even and odd
    nodes: np.ndarray  # for each map, its result
    partial: np.ndarray  # two rows of scratch, with one vector for each node
    persons: np.ndarray  # x and 2y
    sign_sums: np.ndarray  # by item
    real: np.ndarray  # 1 for a person, 0 for padding


def interpolation(responses: Responses) -> Interpolation:
    width = responses.signs.shape[1]
    real = aligned_zeros(width)
    real[: responses.n_persons] = 1
    return Interpolation(
        *_tables(),
        aligned_zeros(2, _SIZE),
        aligned_zeros(6, _SIZE),
        aligned_zeros(2, _SIZE * LANES),
        aligned_zeros(2, width),
        responses.signs.sum(axis=1, dtype=np.float32),
        real,
    )


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    nodes, maps = aligned_zeros(_SIZE, _SIZE), aligned_zeros(_SIZE, 6, _SIZE, _SIZE)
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
    return nodes, maps


@device
def choose_nodes(
    responses: Responses, items: Items, theta: np.ndarray
) -> tuple[int, np.float32, np.float32]:
    """P, and the middle and half-width of theta's range. P is 0 if interpolation will not do."""
    highest = below = full(1e-3, WIDE)
    for person in range(0, responses.signs.shape[1], WIDE):
        ability = load(theta, person, WIDE)
        highest, below = maximum(highest, ability), maximum(below, 0.0 - ability)
    high, low = largest(highest), -largest(below)
    middle, radius = np.float32(0.5) * (high + low), np.float32(0.5) * (high - low)
    steepest = farthest = full(0, LANES)
    for item in range(0, responses.n_items, LANES):
        alpha = load(items.alpha, item, LANES)
        steepest = maximum(steepest, alpha)
        farthest = maximum(farthest, absolute(alpha * (middle - load(items.beta, item, LANES))))
    slope = largest(steepest) * radius
    if not (slope <= _STEEPEST[_MOST_PAIRS] and largest(farthest) <= _LARGEST_LOGIT):
        return 0, middle, radius
    pairs = _FEWEST_PAIRS
    while slope > _STEEPEST[pairs]:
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
    _moments(work, pairs, middle, radius, theta)
    _apply(work, pairs, _EVEN, work.moments[0], _ODD, work.moments[1])
    _apply(work, pairs, _INTEGRAL_EVEN, work.moments[1], _INTEGRAL_ODD, work.moments[0])
    _linear_term(responses, items, theta, gradient)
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
    return result


@device
def _moments(
    work: Interpolation, pairs: int, middle: np.float32, radius: np.float32, theta: np.ndarray
) -> None:
    even, odd = work.partial[0], work.partial[1]
    _clear(work, pairs)
    for person in range(0, len(work.real), WIDER):
        real = load(work.real, person, WIDER)
        x = (load(theta, person, WIDER) - middle) * (np.float32(1) / radius)
        twice_y = 4.0 * x * x - 2.0
        store(work.persons[0], person, x)
        store(work.persons[1], person, twice_y)
        previous, current = real * twice_y * 0.5, real  # T_-1 = T_1, and T_0
        for at in range(0, (pairs + 1) * LANES, LANES):
            store(even, at, load(even, at, LANES) + narrow(current))
            store(odd, at, load(odd, at, LANES) + narrow(x * current))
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
    responses: Responses, items: Items, theta: np.ndarray, gradient: np.ndarray
) -> None:
    """Add signs' alpha / 2 to the gradient, and leave signs theta in `items.partial[0]`."""
    signs, width = responses.signs, responses.signs.shape[1]
    for item in range(0, responses.n_items, ITEMS_PER_TILE):
        a0 = full(items.alpha[item], LANES) * 0.5
        a1 = full(items.alpha[item + 1], LANES) * 0.5
        a2 = full(items.alpha[item + 2], LANES) * 0.5
        a3 = full(items.alpha[item + 3], LANES) * 0.5
        a4 = full(items.alpha[item + 4], LANES) * 0.5
        t0 = t1 = t2 = t3 = t4 = full(0, LANES)
        for person in range(0, responses.n_persons, LANES):
            at = item * width + person
            s0, s1 = load(signs, at, LANES), load(signs, at + width, LANES)
            s2, s3 = load(signs, at + 2 * width, LANES), load(signs, at + 3 * width, LANES)
            s4, ability = load(signs, at + 4 * width, LANES), load(theta, person, LANES)
            t0, t1, t2 = t0 + s0 * ability, t1 + s1 * ability, t2 + s2 * ability
            t3, t4 = t3 + s3 * ability, t4 + s4 * ability
            before = load(gradient, person, LANES)
            store(gradient, person, before + a0 * s0 + a1 * s1 + a2 * s2 + a3 * s3 + a4 * s4)
        store(items.partial[0], item * LANES, t0)
        store(items.partial[0], (item + 1) * LANES, t1)
        store(items.partial[0], (item + 2) * LANES, t2)
        store(items.partial[0], (item + 3) * LANES, t3)
        store(items.partial[0], (item + 4) * LANES, t4)


@device
def _item_terms(
    responses: Responses,
    items: Items,
    work: Interpolation,
    pairs: int,
    middle: np.float32,
    radius: np.float32,
) -> float:
    """The items' derivatives, 2G' at the nodes (in `work.partial`), and the linear term - N G(0)."""
    x, even_weight, odd_weight = work.x[pairs], work.nodes[_EVEN], work.nodes[_ODD]
    slope_even, slope_odd = work.partial[0], work.partial[1]
    _clear(work, pairs)
    result = -LOG2 * responses.n_answers
    for item in range(0, responses.n_items, LANES):
        alpha, beta = load(items.alpha, item, LANES), load(items.beta, item, LANES)
        a = alpha * (radius * np.float32(1 / LOG2))
        growth = exp(alpha * (middle - beta))
        twice_cosh, twice_sinh = growth + 1.0 / growth, growth - 1.0 / growth
        tanh_sum = x_tanh_sum = full(0, LANES)
        for node in range(pairs):
            u = exp2(a * x[node])
            inverse = 1.0 / (1.0 + u * (twice_cosh + u))
            even, odd = (u * twice_sinh) * inverse, (u * u - 1.0) * inverse
            tanh_sum += even_weight[node] * even + odd_weight[node] * odd
            x_tanh_sum += x[node] * (even_weight[node] * odd + odd_weight[node] * even)
            at = node * LANES
            store(slope_even, at, load(slope_even, at, LANES) + alpha * even)
            store(slope_odd, at, load(slope_odd, at, LANES) + alpha * odd)
        signs, signs_theta = load(work.sign_sums, item, LANES), totals(items.partial[0], item)
        theta_tanh_sum = middle * tanh_sum + radius * x_tanh_sum
        store(items.residual, item, 0.5 * (signs - tanh_sum))
        store(items.residual_theta, item, 0.5 * (signs_theta - theta_tanh_sum))
        twice_log_cosh = log(0.25 * twice_cosh + 0.5)  # of d / 2
        linear = alpha * (signs_theta - beta * signs)
        result += 0.5 * total(linear - responses.n_persons * twice_log_cosh)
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
