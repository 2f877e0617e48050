"""The one kind of result that every estimator gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import NormalDist

import numpy as np

INTERVAL = (0.025, 0.975)


class Status(StrEnum):
    OK = "ok"
    NOT_CONVERGED = "not_converged"
    INADMISSIBLE = "inadmissible"
    FAILED = "failed"


@dataclass(frozen=True)
class Estimate:
    """Point estimates with their SDs and 95% intervals: one-dimensional arrays of one length."""

    value: np.ndarray
    sd: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def normal(cls, value: np.ndarray, sd: np.ndarray) -> "Estimate":
        half_width = NormalDist().inv_cdf(INTERVAL[1]) * sd
        return cls(value, sd, value - half_width, value + half_width)


@dataclass(frozen=True)
class Fit:
    """What a method made of one data set. A fit that is not OK keeps whatever it did estimate."""

    status: Status
    # A fixed phrase, by which fits are counted, then optionally ": " and the particulars.
    reason: str = ""
    # By parameter: alpha, beta, theta, theta_joint, tau_alpha, tau_beta, mu_alpha, mu_beta, rho.
    estimates: dict[str, Estimate] = field(default_factory=dict)
    # max_rhat, divergences, step_size, leapfrogs, ess_tau_alpha, chisq_scaled, df, and so on.
    diagnostics: dict[str, float] = field(default_factory=dict)
    # By parameter, shaped (chains, draws, length). Frequentist methods give one chain of alpha
    # and beta from their asymptotic normal.
    draws: dict[str, np.ndarray] = field(default_factory=dict)
    # MCMC only, shaped (chains, draws): divergent, step_size, leapfrogs, depth, acceptance, energy.
    sampler: dict[str, np.ndarray] = field(default_factory=dict)
    # The columns that `reason` speaks of, so that a caller who knows their names can give them.
    items_at_fault: tuple[int, ...] = ()


@dataclass(frozen=True)
class Runtime:
    """How a fit is run. Nothing here changes its result."""

    cores: int = 1
    # Called with each share of the work as it is done; the shares add up to 1.
    progress: Callable[[float], object] = lambda share: None
