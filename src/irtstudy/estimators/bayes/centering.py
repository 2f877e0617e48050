"""How far to center each item parameter, for every model but the paper's plain 2PL.

A value that the data pin down mixes best centered, and one that its level pins down as a z-score.
The best weight is the share of its level's variance that the data explain. It is lowered where the
level's SD can get near 0, since any centering there makes a funnel.
"""

import numpy as np

from irtstudy.estimators.bayes.pools import Pool, free_items, pools_of
from irtstudy.models.irt import IrtModel

# By block: "alpha", "beta" and each pool's name.
Weights = dict[str, np.ndarray]
TRIAL = {"chains": 1, "warmup": 150, "iterations": 200, "thin": 1}
_ANSWERS_FOR_HALF = 500
# Guessing trades off against all betas at once, and gives a hard item's a flat tail.
_MOST_IF_GUESSED = 0.5


def first_weights(model: IrtModel, responses: np.ndarray) -> Weights:
    """For the trial run."""
    n_answers = np.count_nonzero(~np.isnan(responses), axis=0)
    share = n_answers / (n_answers + _ANSWERS_FOR_HALF)
    weights = {"alpha": share, "beta": np.ones(model.n_items)}
    for pool in pools_of(model):
        weights[pool.name] = share[pool.items].repeat(pool.sizes) * (pool.name == "spacing")
    return of_free(model, weights)


def of_free(model: IrtModel, weights: Weights) -> Weights:
    """With 0 for a fixed value or a shared slope, which leaves it out of its level."""
    is_free = free_items(model) | {pool.name: pool.is_free for pool in pools_of(model)}
    return {name: own * is_free[name] for name, own in weights.items()}


def learned_weights(model: IrtModel, draws: dict[str, np.ndarray]) -> Weights:
    """From a trial run's draws. A block that has no level in them is left out."""
    pools: list[Pool] = pools_of(model)
    with np.errstate(all="ignore"):
        blocks = {"alpha": np.log(draws["alpha"]), "beta": draws["beta"]}
        blocks |= {pool.name: pool.on_level(draws[pool.name]) for pool in pools}
        weights = {
            name: _weights(values, draws[f"mu_{name}"], draws[f"tau_{name}"])
            for name, values in blocks.items()
            if f"tau_{name}" in draws
        }
    for pool in pools:
        if pool.name == "guessing" and "beta" in weights:
            weights["beta"][pool.items] = weights["beta"][pool.items].clip(max=_MOST_IF_GUESSED)
    return of_free(model, weights)


def _weights(values: np.ndarray, mu: np.ndarray, tau: np.ndarray) -> np.ndarray:
    unexplained = ((values - mu) / tau).var(axis=(0, 1), dtype=float).clip(1e-3, 1)
    odds = (1 / unexplained - 1) * (np.quantile(tau, 0.02) / np.median(tau)) ** 2
    return np.nan_to_num(odds / (1 + odds))
