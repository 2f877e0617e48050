"""The 2PL by marginal maximum likelihood (Bock and Aitkin, 1981), on a grid that fits the test.

Each cycle takes the E-step's expected counts and one scoring step. EM takes that step with the
complete-data information; subtracting the missing information (Louis, 1982) makes it Newton's,
which is tried first and needs a handful of cycles where EM needs hundreds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve
from scipy.special import expit, ndtri

from irtstudy.estimators.asymptotic import two_pl_estimates
from irtstudy.estimators.item_choice import is_adaptive, placement
from irtstudy.estimators.ordinal.model import FactorModel
from irtstudy.estimators.result import Fit, Runtime, Status
from irtstudy.estimators.settings import Settings
from irtstudy.numerics.positive_definite import cholesky, inverse
from irtstudy.numerics.trait_grid import tamed, trait_grid

# An item this steep is all but a step function, and its slope has no estimate.
LARGEST_SLOPE = 10.0

# A grid is made finer than it must be, so that it still serves when the slopes have grown.
_GRID_NEEDED, _GRID_MADE = 1.2, 1.6
_NEGLIGIBLE_LOG_WEIGHT = -25
_PATTERNS_AT_ONCE = 512
_MOST_CYCLES = 300


@dataclass(frozen=True)
class _Block:
    """Distinct answer patterns, in order of their booklet: the set of items that they answer."""

    right: np.ndarray  # items x patterns
    count: np.ndarray
    booklets: np.ndarray  # items x booklets
    booklet: np.ndarray
    booklet_starts: np.ndarray


@dataclass(frozen=True)
class _Point:
    """The E-step at `parameters`: the slopes, then the intercepts."""

    parameters: np.ndarray
    log_likelihood: float
    gradient: np.ndarray
    complete_information: np.ndarray
    missing_information: np.ndarray


def mml(
    responses: np.ndarray, settings: Settings, seed: np.random.SeedSequence, runtime: Runtime
) -> Fit:
    k = responses.shape[1]
    right, answered = responses == 1, ~np.isnan(responses)
    n_right, n_answered = right.sum(axis=0), answered.sum(axis=0)
    if constant := _columns((n_right == 0) | (n_right == n_answered)):
        return Fit(Status.INADMISSIBLE, "constant item", items_at_fault=constant)
    together = (
        np.full((k, k), len(right)) if answered.all() else answered.T.astype(float) @ answered
    )
    if loose := _unidentified(together):
        return Fit(Status.INADMISSIBLE, "not identified", items_at_fault=loose)
    blocks, share = _blocks(right, answered), n_right / n_answered
    point, cycles = _maximise(blocks, _start(right, answered, together, share))
    # Gaps can turn the correlations round, and lead to a lower peak with many slopes mirrored.
    if not answered.all() and 0.05 < np.mean(point.parameters[:k] < 0) < 0.95:
        places = placement(responses) if is_adaptive(responses) else 0
        other = _maximise(blocks, np.append(np.ones(k), 1.7 * ndtri(share) - places))
        point, cycles = max((point, cycles), other, key=lambda peak: peak[0].log_likelihood)
    runtime.progress(1.0)

    slope, intercept = point.parameters.reshape(2, k)
    # One wild slope from few answers must not turn the scale round.
    sign = -1.0 if slope.clip(-1, 1) @ n_answered < 0 else 1.0
    covariance = inverse(point.complete_information - point.missing_information)
    if covariance is not None:
        covariance *= np.outer(np.repeat([sign, 1], k), np.repeat([sign, 1], k))
    estimates, draws = two_pl_estimates(sign * slope, intercept, covariance, seed)
    status, reason = Status.OK, ""
    if runaway := _columns(np.abs(slope) >= LARGEST_SLOPE):
        status, reason = Status.INADMISSIBLE, "slope without a finite estimate"
    elif cycles >= _MOST_CYCLES:
        status, reason = Status.NOT_CONVERGED, "no convergence"
    elif covariance is None:
        status, reason = Status.INADMISSIBLE, "covariance of the estimates not positive definite"
    diagnostics = {"log_likelihood": point.log_likelihood, "cycles": cycles}
    return Fit(status, reason, estimates, diagnostics, draws, items_at_fault=runaway)


def _columns(mask: np.ndarray) -> tuple[int, ...]:
    return tuple(np.flatnonzero(mask).tolist())


def _unidentified(together: np.ndarray) -> tuple[int, ...]:
    """Slopes that the pairs answered together leave open. Rounding can hide them from `inverse`."""
    if len(together) >= 3 and together.all():
        return ()
    one_factor = FactorModel(np.ones((len(together), 1)))
    return _columns(one_factor.undetermined(np.argwhere(np.triu(together, 1))))


def _blocks(right: np.ndarray, answered: np.ndarray) -> list[_Block]:
    bits = np.ascontiguousarray(np.packbits(np.hstack([answered, right]), axis=1))
    _, first, count = np.unique(
        bits.view(f"V{bits.shape[1]}"), return_index=True, return_counts=True
    )
    blocks = []
    for start in range(0, len(first), _PATTERNS_AT_ONCE):
        part = slice(start, start + _PATTERNS_AT_ONCE)
        given = answered[first[part]]
        is_new = np.append(True, (given[1:] != given[:-1]).any(axis=1))
        blocks.append(
            _Block(
                right[first[part]].T.astype(float, order="C"),
                count[part].astype(float),
                given[is_new].T.astype(float, order="C"),
                is_new.cumsum() - 1,
                np.flatnonzero(is_new),
            )
        )
    return blocks


def _start(
    right: np.ndarray, answered: np.ndarray, together: np.ndarray, share: np.ndarray
) -> np.ndarray:
    """The normal-ogive item that has each item's share right and first-order loading."""
    threshold = ndtri(share)
    centred = (right - share) * answered * (np.sqrt(2 * np.pi) * np.exp(threshold**2 / 2))
    correlations = (centred.T @ centred / np.maximum(together, 1)).clip(-0.9, 0.9)
    np.fill_diagonal(correlations, 0)
    values, vectors = np.linalg.eigh(correlations)
    size = max(values[-1] * len(share) / (len(share) - 1), 0.05)
    loading = (vectors[:, -1] * np.sqrt(size)).clip(-0.85, 0.85)
    return 1.7 * np.concatenate([loading, threshold]) / np.tile(np.sqrt(1 - loading**2), 2)


def _maximise(blocks: list[_Block], parameters: np.ndarray) -> tuple[_Point, int]:
    """Climb, and go on with a new grid until the one used suits the estimates."""
    booklets, cycles = np.hstack([block.booklets for block in blocks]), 0
    while True:
        nodes = _grid(parameters, booklets, _GRID_MADE)
        point, more = _climb(blocks, nodes, parameters)
        parameters, cycles = point.parameters, cycles + more
        needed = _grid(parameters, booklets, _GRID_NEEDED)
        step = needed[1] - needed[0]
        reaches = nodes[0] <= needed[0] + step and nodes[-1] >= needed[-1] - step
        if (reaches and nodes[1] - nodes[0] <= step) or cycles >= _MOST_CYCLES:
            return point, cycles


def _grid(parameters: np.ndarray, booklets: np.ndarray, refinement: float) -> np.ndarray:
    slope, intercept = parameters.reshape(2, 1, -1)
    # One item far steeper than the rest puts an edge in the posterior, narrower than its SD.
    refinement *= 1 + np.max(slope**2) / (4 + np.sum(slope**2))
    with np.errstate(divide="ignore", invalid="ignore"):
        return trait_grid(*tamed(slope, -intercept / slope), refinement, booklets)


def _climb(blocks: list[_Block], nodes: np.ndarray, start: np.ndarray) -> tuple[_Point, int]:
    k = len(start) // 2
    bound = np.repeat([LARGEST_SLOPE, np.inf], k)
    point = _expectation(blocks, nodes, start)
    for cycle in range(_MOST_CYCLES):
        held = (np.abs(point.parameters) >= bound) & (point.parameters * point.gradient > 0)
        free = np.ix_(~held, ~held)
        # From Newton's step (1) through EM's (0) to ever shorter ones.
        for share in (1, 0.97, 0.85, 0.5, 0, -3, -30):
            information = point.complete_information - share * point.missing_information
            if share < 0:
                information = point.complete_information * (1 - share)
            root = cholesky(information[free])
            if root is None:
                continue
            step = np.zeros(2 * k)
            step[~held] = cho_solve((root, True), point.gradient[~held], check_finite=False)
            longest = np.abs(step).max()
            if longest < 1e-6:
                return point, cycle
            moved = (point.parameters + step / max(longest / 2, 1)).clip(-bound, bound)
            trial = _expectation(blocks, nodes, moved)
            if trial.log_likelihood >= point.log_likelihood * (1 + 1e-14):
                point = trial
                break
        else:
            break
    return point, _MOST_CYCLES


def _expectation(blocks: list[_Block], nodes: np.ndarray, parameters: np.ndarray) -> _Point:
    """At node t, a person's score for item i is r_i (t, 1), with r_i = right_i - answered_i P_i(t).

    The gradient sums its posterior mean over persons, and the missing information its covariance.
    """
    slope, intercept = parameters.reshape(2, -1)
    k = len(slope)
    log_prior = -(nodes**2) / 2 - np.log(np.exp(-(nodes**2) / 2).sum())
    powers = nodes ** np.array([[2], [1], [0]])
    logit = slope[:, None] * nodes + intercept[:, None]
    p, log_wrong = expit(logit), -np.logaddexp(0, logit)
    p_by_power = (powers[:, None] * p).reshape(3 * k, -1)
    log_likelihood, gradient = 0.0, np.zeros(2 * k)
    expected_answers = np.zeros_like(p)
    # Sums over persons of E[t^2 r r'], E[t r r'] and E[r r'], and of the mean score's square.
    moments, squared_mean = np.zeros((3, k, k)), np.zeros((2 * k, 2 * k))
    without_gaps, with_gaps = np.zeros(len(nodes)), []
    for block in blocks:
        # Nodes x patterns, built in place: fresh arrays of this size cost more than the arithmetic.
        base = log_wrong.T @ block.booklets + log_prior[:, None]
        posterior = np.multiply.outer(nodes, slope @ block.right)
        posterior += base if block.booklets.all() else base[:, block.booklet]
        peak = posterior.max(axis=0)
        posterior -= peak
        # Exact zeros keep out subnormal numbers, which are slow, and let a node skip most persons.
        matters = posterior > _NEGLIGIBLE_LOG_WEIGHT
        np.exp(np.maximum(posterior, _NEGLIGIBLE_LOG_WEIGHT, out=posterior), out=posterior)
        total = posterior.sum(axis=0)
        log_likelihood += float((np.log(total) + peak + intercept @ block.right) @ block.count)
        posterior *= block.count / total
        posterior *= matters

        fitted = (p_by_power @ posterior).reshape(3, k, -1)
        by_booklet = np.add.reduceat(posterior, block.booklet_starts, axis=1).T
        expected_answers += block.booklets @ by_booklet
        if block.booklets.all():
            without_gaps += by_booklet[0]
        else:
            fitted *= block.booklets[:, block.booklet]
            with_gaps.append((block.booklets.T, by_booklet))
        half_observed = (powers @ posterior / 2)[:, None] * block.right
        fitted -= half_observed
        cross = (fitted.reshape(3 * k, -1) @ block.right.T).reshape(3, k, k)
        moments -= cross + cross.transpose(0, 2, 1)
        half_observed -= fitted
        mean = half_observed[1:].reshape(2 * k, -1)
        gradient += mean.sum(axis=1)
        mean /= np.sqrt(block.count)
        squared_mean += mean @ mean.T

    moments += ((p_by_power * without_gaps) @ p.T).reshape(3, k, k)
    if with_gaps:
        booklets, by_booklet = map(np.vstack, zip(*with_gaps, strict=True))
        for node in np.flatnonzero(by_booklet.any(axis=0)):
            present = np.flatnonzero(by_booklet[:, node])
            rows = booklets[present] * np.sqrt(by_booklet[present, node, None]) * p[:, node]
            moments += powers[:, node, None, None] * (rows.T @ rows)
    weights = powers @ (expected_answers * p * (1 - p)).T
    complete = _two_by_two(weights[:, :, None] * np.eye(k))
    return _Point(
        parameters, log_likelihood, gradient, complete, _two_by_two(moments) - squared_mean
    )


def _two_by_two(parts: np.ndarray) -> np.ndarray:
    """Slopes and intercepts by slopes and intercepts, from the parts in t^2, t and 1."""
    return np.block([[parts[0], parts[1]], [parts[1], parts[2]]])
