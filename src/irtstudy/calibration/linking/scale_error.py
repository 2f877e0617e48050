"""The error that known items pass on to all that is measured with them.

Under another imputation of the items, the same answers would place everybody a little higher or
lower, and a little further apart. That move of the scale follows from the items' curves alone.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from irtstudy.estimators.result import Estimate
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import Move, Normal, Population

_Z = np.linspace(-3.5, 3.5, 29)
_STEP = 1e-3


def centre_of(model: IrtModel, draws: np.ndarray) -> np.ndarray:
    """The items whose curves lie amid those of the draws. A mean of betas may lie far off."""
    centre = model.from_working(model.to_working(draws).mean(axis=1))
    return np.where((draws == draws[:, :1]).all(axis=1), draws[:, 0], centre)


def scale_moves(model: IrtModel, draws: np.ndarray, answered: np.ndarray, prior: Normal) -> Move:
    """One for each draw. `answered` is the share of the persons who answered each item.

    A person at theta would move by minus the change in their expected score for theta, over their
    information. The move is the line through those, weighted by the persons' reliability.
    """
    mean = float(np.mean(prior.mean))
    sd = float(np.sqrt(np.var(prior.mean) + np.mean(np.square(prior.sd))))
    theta, centre = (mean + sd * _Z)[:, None], model.tamed(centre_of(model, draws)).astype(float)
    below, at, above = (model.log_probabilities(centre, theta + x) for x in (-_STEP, 0, _STEP))
    score, chances = (above - below) / (2 * _STEP), np.exp(at)
    information = np.einsum("cti,cti,i->t", chances, score**2, answered)
    sets = model.tamed(draws).astype(float).swapaxes(0, 1)
    changes = (np.exp(model.log_probabilities(values, theta)) - chances for values in sets)
    pulls = np.array([np.einsum("cti,cti,i->t", x, score, answered) for x in changes])
    line = np.array([np.ones_like(_Z), sd * _Z])
    weighted = line * np.exp(-(_Z**2) / 2) / (information + sd**-2)
    found = np.linalg.solve(weighted * information @ line.T + 1e-9 * np.eye(2), -weighted @ pulls.T)
    shift, log_stretch = found - found.mean(axis=1, keepdims=True)
    return Move(mean + shift - np.exp(log_stretch) * mean, np.exp(log_stretch))


def widened(estimate: Estimate, variants: np.ndarray) -> Estimate:
    """With the variance of its variants, which lie along the first axis, added to its own."""
    value = estimate.value
    more = Estimate.normal(0 * value, (variants - variants[0]).std(axis=0, ddof=len(variants) > 1))
    return replace(
        estimate,
        sd=np.hypot(estimate.sd, more.sd),
        lower=value - np.hypot(value - estimate.lower, more.upper),
        upper=value + np.hypot(estimate.upper - value, more.upper),
    )


def widened_population(
    population: Population, estimates: Mapping[str, Estimate], moves: Move
) -> dict[str, Estimate]:
    values = population.values_of({name: estimate.value for name, estimate in estimates.items()})
    variants = population.reported(population.moved(values, moves))
    return {name: widened(estimates[name], own) for name, own in variants.items()}
