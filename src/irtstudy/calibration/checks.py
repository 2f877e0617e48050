"""Posterior predictive checks: the fit of each item, and dependence within pairs of items.

Each replication draws item parameters, then every person's theta given them. If the model holds,
the answers are then independent draws with known chances, as are the replicated answers.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from irtstudy.estimators.marginal.posterior import posterior_draws
from irtstudy.models.irt import IrtModel, draw_answers, score_moments

REPLICATIONS = 200
_PAIR_EVERY = 8  # replications; pairs cost items^2, and need only a mean
_MOST_CELLS = 1_000_000  # larger data are checked on a random sample of persons
_NOTABLE_Q3 = 0.2


@dataclass(frozen=True)
class Checks:
    persons: int
    # Persons are put in equal groups by theta. Means over replications, shaped (groups, items):
    group_theta: np.ndarray
    group_answers: np.ndarray
    group_mean: np.ndarray
    # The share of replications in which the replicated answers miss the curve by as much.
    fit_p: np.ndarray
    # The root mean square gap between the groups' mean scores and the curve.
    fit_rmsd: np.ndarray
    # Items x items: Yen's correlation of residuals, and its size in standard errors.
    q3: np.ndarray
    q3_z: np.ndarray

    def dependent_pairs(self) -> list[tuple[int, int]]:
        """Pairs whose Q3 is notable and beyond chance (5% for all pairs together), worst first."""
        first, second = np.triu_indices(len(self.q3), 1)
        q3, critical = self.q3[first, second], NormalDist().inv_cdf(1 - 0.05 / len(first))
        found = np.flatnonzero((q3 > _NOTABLE_Q3) & (self.q3_z[first, second] > critical))
        return [(int(first[i]), int(second[i])) for i in found[np.argsort(-q3[found])]]


def check_model(
    responses: np.ndarray, model: IrtModel, draws: np.ndarray, rng: np.random.Generator
) -> Checks:
    """`draws` of the item parameters are shaped (names, draws, items)."""
    if responses.size > _MOST_CELLS:
        responses = rng.choice(responses, _MOST_CELLS // responses.shape[1], replace=False)
    n_persons, n_items = responses.shape
    scores = np.ascontiguousarray(np.fmax(responses, 0), np.float32)
    answered = np.ascontiguousarray(~np.isnan(responses), np.float32)
    n_groups = int(np.clip(answered.sum(axis=0).mean() // 50, 5, 10))
    groups = np.arange(n_groups)[:, None]
    by_group = np.zeros((4, n_groups, n_items))
    by_pair = np.zeros((3, n_items, n_items))
    as_large = np.zeros(n_items)
    for number, (theta, at_least) in enumerate(_replications(responses, model, draws, rng)):
        at_least *= answered
        mean, noise = score_moments(at_least)
        replicated = draw_answers(at_least, rng)
        member = (theta.argsort().argsort() * n_groups // n_persons == groups).astype(np.float32)
        observed, simulated, expected, variance = (
            member @ x for x in (scores, replicated, mean, noise)
        )
        real, fake = ((x - expected) ** 2 / (variance + 1e-6) for x in (observed, simulated))
        as_large += fake.sum(axis=0) >= real.sum(axis=0)
        by_group += [member @ answered, (member * theta) @ answered, observed, expected]
        if number % _PAIR_EVERY == 0:
            residual = scores - mean
            square = residual**2
            # The larger of the modelled and the observed variance: one person who fails two easy
            # items makes the first too small, and none doing so the second.
            spread = np.maximum(noise.T @ noise, square.T @ square)
            by_pair += [residual.T @ residual, square.T @ answered, spread]
    count, theta_sum, observed, expected = by_group / REPLICATIONS
    product, squares, spread = by_pair / (REPLICATIONS // _PAIR_EVERY)
    with np.errstate(divide="ignore", invalid="ignore"):
        return Checks(
            n_persons,
            theta_sum / count,
            count,
            observed / count,
            as_large / REPLICATIONS,
            np.sqrt(np.nansum((observed - expected) ** 2 / count, axis=0) / count.sum(axis=0)),
            product / np.sqrt(squares * squares.T),
            product / np.sqrt(spread),
        )


def _replications(
    responses: np.ndarray, model: IrtModel, draws: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each person's theta, and their chances of reaching each category."""
    chosen = np.linspace(0, draws.shape[1] - 1, REPLICATIONS).astype(int)
    for batch in chosen.reshape(-1, 10):
        sets = draws[:, batch].astype(np.float32)
        thetas = posterior_draws(responses, model, sets, rng, refinement=2).T.astype(np.float32)
        for theta, values in zip(thetas, sets.swapaxes(0, 1), strict=True):
            yield theta, model.at_least(values, theta[:, None])
