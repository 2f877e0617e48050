"""The prior of the thetas: the standard normal, or that of groups and a regression.

    theta_j ~ N(mean_g + x_j gamma, exp(log_sd_g)),    for person j in group g

In a position the means, log SDs and coefficients lie in a row, and each has a normal prior around
0. With d_j = theta_j - mean_g - x_j gamma and p_j = d_j / sd_g^2, the derivatives are -p_j by
theta_j, sum p_j by a mean, sum (p_j d_j - 1) by a log SD, and sum p_j x_j by gamma.
"""

from typing import NamedTuple

import numpy as np

from irtstudy.numerics.irt.density import Posterior
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import (
    LANES,
    WIDE,
    WIDER,
    add_parts,
    aligned_zeros,
    exp,
    full,
    load,
    padded,
    store,
    total,
    totals,
)

# Rows of `Groups.by_value`: the prior's precision, a log SD's number of persons, and scratch.
_PRIOR, _COUNT, _PRECISION = range(3)
# What a piece costs, beside one item's likelihood for WIDE persons.
_PIECE_COST = 0.3


@device
def standard_normal(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    """The log prior of the thetas, with which their gradient starts."""
    squares = full(0, WIDE)
    for person in range(0, model.first, WIDE):
        theta = load(position, person, WIDE)
        squares += theta * theta
        store(gradient, person, 0.0 - theta)
    return -0.5 * total(squares)


class Groups(NamedTuple):
    # Group after group, its pieces: each is a vector of persons, with a mask of its members.
    piece_ends: np.ndarray
    pieces: np.ndarray
    masks: np.ndarray
    covariates: np.ndarray  # terms x persons
    by_value: np.ndarray
    start: int  # within the position's last block
    # Scratch: theta less the regression, and a vector for each value.
    residuals: np.ndarray
    sums: np.ndarray


def person_order(responses: np.ndarray, group: np.ndarray | None) -> np.ndarray:
    """Persons with the same booklet go together, so that kernels skip what they were not asked.

    So should those of a group, which then has few pieces. The cheaper of the two comes first.
    """
    is_blank = np.isnan(responses)
    booklet = np.packbits(is_blank, axis=1).T
    if group is None:
        return np.lexsort(booklet)

    def cost(order: np.ndarray) -> float:
        skipped = np.logical_and.reduceat(is_blank[order], np.arange(0, len(order), WIDE))
        return _PIECE_COST * _pieces(group[order])[0].shape[1] - skipped.sum()

    return min(np.lexsort([*booklet, group]), np.lexsort([group, *booklet]), key=cost)


def _pieces(group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The group and the vector of each piece, and each person's piece."""
    n_vectors = len(group) // LANES + 1
    keys, piece = np.unique(group * n_vectors + np.arange(len(group)) // LANES, return_inverse=True)
    return np.array(np.divmod(keys, n_vectors)), piece


def groups(group: np.ndarray, covariates: np.ndarray, prior_sds: np.ndarray, start: int) -> Groups:
    (owners, vectors), piece = _pieces(group.astype(np.int64))
    masks = aligned_zeros(len(owners), LANES)
    masks[piece, np.arange(len(group)) % LANES] = 1
    terms = aligned_zeros(covariates.shape[1], padded(len(group), WIDER))
    terms[:, : len(group)] = covariates.T
    sizes, by_value = np.bincount(group), aligned_zeros(3, padded(len(prior_sds)))
    by_value[_PRIOR, : len(prior_sds)] = 1 / prior_sds**2
    by_value[_COUNT, len(sizes) : 2 * len(sizes)] = sizes
    ends = np.append(0, np.bincount(owners).cumsum())
    scratch = aligned_zeros(terms.shape[1]), aligned_zeros(by_value.shape[1] * LANES)
    return Groups(ends, LANES * vectors, masks, terms, by_value, start, *scratch)


@device
def grouped(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    """As `standard_normal`, with the prior and the gradient of the population's values."""
    own, start = model.population, model.own + model.population.start
    n_groups, values = len(own.piece_ends) - 1, position[start:]
    for at in range(0, 2 * n_groups, LANES):
        store(own.by_value[_PRECISION], at, exp(-2.0 * load(values, at, LANES)))
    for person in range(0, model.first, WIDER):
        residual = load(position, person, WIDER)
        for term in range(len(own.covariates)):
            residual -= values[2 * n_groups + term] * load(own.covariates[term], person, WIDER)
        store(own.residuals, person, residual)
        store(gradient, person, full(0, WIDER))
    result = full(0, LANES)
    for group in range(n_groups):
        mean, precision = values[group], own.by_value[_PRECISION, n_groups + group]
        pulls = squares = full(0, LANES)
        for piece in range(own.piece_ends[group], own.piece_ends[group + 1]):
            person = own.pieces[piece]
            d = (load(own.residuals, person, LANES) - mean) * load(own.masks, piece * LANES, LANES)
            pulls, squares = pulls + d, squares + d * d
            store(gradient, person, load(gradient, person, LANES) - d * precision)
        store(own.sums, group * LANES, pulls * precision)
        store(own.sums, (n_groups + group) * LANES, squares * precision)
        result -= 0.5 * squares * precision
    for term in range(len(own.covariates)):
        products = full(0, WIDER)
        for person in range(0, model.first, WIDER):
            products -= load(gradient, person, WIDER) * load(own.covariates[term], person, WIDER)
        store(own.sums, (2 * n_groups + term) * LANES, add_parts(full(0, LANES), products))
    for at in range(0, own.by_value.shape[1], LANES):
        value, count = load(values, at, LANES), load(own.by_value[_COUNT], at, LANES)
        pull = value * load(own.by_value[_PRIOR], at, LANES)
        store(gradient, start + at, totals(own.sums, at) - count - pull)
        result -= value * (count + 0.5 * pull)
    return np.float64(total(result))
