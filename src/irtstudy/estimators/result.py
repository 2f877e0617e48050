"""The one kind of result that every estimator gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import TYPE_CHECKING, Self

import numpy as np

from irtstudy.estimators.faults import Fault, Status
from irtstudy.models.irt import IrtModel

if TYPE_CHECKING:
    from irtstudy.models.factor import FactorModel

INTERVAL = (0.025, 0.975)
_PARTS = ("value", "sd", "lower", "upper")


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
class PValues:
    """Of one test or one for each item, unadjusted. NaN stands for a test that was not made."""

    values: np.ndarray


@dataclass(frozen=True)
class Fit:
    """What a method made of one data set. A fit that is not OK keeps whatever it did estimate."""

    status: Status
    # A fixed phrase, by which fits are counted, then optionally ": " and the particulars.
    reason: str = ""
    # By name: the model's parameters, a prior's hyperparameters, theta, theta_joint, and so on.
    estimates: dict[str, Estimate] = field(default_factory=dict)
    # max_rhat, divergences, step_size, leapfrogs, ess_tau_alpha, chisq_scaled, df, and so on.
    diagnostics: dict[str, float] = field(default_factory=dict)
    # By parameter, shaped (chains, draws, length). Frequentist methods give one chain of the item
    # parameters from their asymptotic normal.
    draws: dict[str, np.ndarray] = field(default_factory=dict)
    # MCMC only, shaped (chains, draws): divergent, step_size, leapfrogs, depth, acceptance, energy.
    sampler: dict[str, np.ndarray] = field(default_factory=dict)
    # Its table labels the estimates. None for a user's method whose model is not known.
    model: "IrtModel | FactorModel | None" = None
    # What `reason` says, where a built-in method's estimates are at fault.
    fault: Fault | None = None
    # An optimiser's progress, as two named columns: the work done, and what was left to do.
    trace: dict[str, np.ndarray] = field(default_factory=dict)
    # By the name of the true value whose being 0 they test.
    tests: dict[str, PValues] = field(default_factory=dict)

    def with_fault(self, fault: Fault | None) -> Self:
        if fault is None:
            return self
        return replace(self, status=fault.status, reason=fault.reason, fault=fault)

    def free_parameters(self) -> Estimate:
        """In the order of the model's table, for a model that reports just those."""
        assert self.model is not None
        parts = ({n: getattr(e, part) for n, e in self.estimates.items()} for part in _PARTS)
        return Estimate(*map(self.model.table.gather, parts))

    @property
    def irt_model(self) -> IrtModel:
        assert isinstance(self.model, IrtModel)
        return self.model

    @property
    def item_values(self) -> np.ndarray:
        """The estimates of the item parameters, as one set: shaped (names, 1, items)."""
        return np.array([[self.estimates[name].value] for name in self.irt_model.names])

    def item_draws(self) -> np.ndarray:
        """Shaped (names, draws, items). A fit without draws gives its estimates as one."""
        model = self.irt_model
        if not self.draws.keys() >= set(model.names):
            return self.item_values
        # Each parameter's draws lie together, as the samplers leave them.
        by_item = np.array([np.transpose(self.draws[name], (2, 0, 1)) for name in model.names])
        return by_item.reshape(*model.exists.shape, -1).swapaxes(1, 2)

    def population_draws(self) -> np.ndarray | None:
        """The values that go with `item_draws`, shaped (draws, values), if there are any."""
        if (population := self.irt_model.population) is None:
            return None
        estimates = {name: estimate.value for name, estimate in self.estimates.items()}
        return population.values_of(self.draws or estimates).reshape(-1, len(population.kinds))


@dataclass(frozen=True)
class Runtime:
    """How a fit is run. Nothing here changes its result."""

    cores: int = 1
    # Called with each share of the work as it is done; the shares add up to 1.
    progress: Callable[[float], object] = lambda share: None
