"""Abilities that are not normal, and answers that are not missing by chance."""

from typing import Literal

import numpy as np

from irtstudy.errors import InputError
from irtstudy.models.items.logistic import logistic

Ability = Literal["normal", "bimodal", "uniform", "t"]
MissingBy = Literal["chance", "earlier_answers", "ability"]
_T_DEGREES, _SD_OF_A_MODE = 5, 0.5
# The log odds of a blank fall by this for each SD of its cause.
_STEEPNESS = 1.5


def abilities(rng: np.random.Generator, n: int, shape: Ability, skewness: float) -> np.ndarray:
    """From a distribution of mean 0 and SD 1."""
    if shape == "normal" and abs(skewness) < 1e-6:
        return rng.standard_normal(n)
    if shape == "normal":  # a gamma variable takes its place
        size = 4 / skewness**2
        return np.sign(skewness) * (rng.standard_gamma(size, n) - size) / np.sqrt(size)
    if skewness:
        raise InputError(f"skewness has no effect on an ability that is {shape}. Remove one.")
    if shape == "uniform":
        return rng.uniform(-np.sqrt(3), np.sqrt(3), n)
    if shape == "t":
        return rng.standard_t(_T_DEGREES, n) * np.sqrt(1 - 2 / _T_DEGREES)
    modes = rng.choice([-1, 1], n) * np.sqrt(1 - _SD_OF_A_MODE**2)
    return rng.normal(modes, _SD_OF_A_MODE)


def blanks(
    rng: np.random.Generator, responses: np.ndarray, theta: np.ndarray, share: float, by: MissingBy
) -> np.ndarray:
    """A mask of about this share of the answers, most of them the weaker persons'."""
    n_kept, cause = 0, theta
    if by == "earlier_answers":
        n_kept = -(-responses.shape[1] // 3)
        earlier = responses[:, :n_kept]
        means = np.nansum(earlier, axis=0) / (earlier >= 0).sum(axis=0).clip(1)
        cause = np.nansum(earlier - means, axis=1)
    may_go = (responses >= 0) & (np.arange(responses.shape[1]) >= n_kept)
    wanted, counts = share * (responses >= 0).sum(), may_go.sum(axis=1)
    if wanted >= counts.sum():
        raise InputError(
            "Under earlier_answers the first third of the items is always answered, so missing "
            f"must be below {counts.sum() / (responses >= 0).sum():.2f}."
        )
    logits = -_STEEPNESS * (cause - cause.mean()) / (cause.std() or 1)
    for step in 20 / 2.0 ** np.arange(30):  # bisection
        logits += step if logistic(logits) @ counts < wanted else -step
    return may_go & (rng.random(responses.shape) < logistic(logits)[:, None])
