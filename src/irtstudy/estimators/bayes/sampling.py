"""What the two engines of the Bayesian methods have in common."""

from typing import NamedTuple

import numpy as np


class Sample(NamedTuple):
    draws: dict[str, np.ndarray]  # by parameter, shaped (chains, draws, length)
    sampler: dict[str, np.ndarray]  # by statistic, shaped (chains, draws)


class Shifted(NamedTuple):
    """The locations that differ for a group, each by scale sinh(bend u) with u standard normal."""

    mask: np.ndarray  # groups x items
    # Of each shift.
    scale: np.ndarray
    bend: np.ndarray


class SamplingError(RuntimeError):
    """A chain did not finish. The message is the reason of the failed fit."""


# Of the paper's hierarchy.
SPREADS = ("tau_alpha", "tau_beta")
HYPERPARAMETERS = ("mu_alpha", "mu_beta", *SPREADS, "rho")
# The names of the draws of a population's free values, and of the shifts in their mask's order.
POPULATION, SHIFT = "population", "shift"


def defined(draws: np.ndarray) -> np.ndarray:
    """Without the items of a mixed test that lack this parameter."""
    has = ~np.isnan(draws[0, 0])
    return draws if has.all() else draws[..., has]
