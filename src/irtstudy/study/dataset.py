"""What a generator returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class DataSet:
    """Simulated responses, and the parameters behind them."""

    # Persons x items, floats, NaN = missing.
    responses: np.ndarray
    # By parameter, one-dimensional. Estimates are matched to these by name.
    truth: dict[str, np.ndarray]
    # What the analyst knows, as JSON values, such as the `pattern` of free loadings.
    given: dict[str, Any] = field(default_factory=dict)

    def truth_of(self, parameter: str) -> np.ndarray | None:
        """`theta_joint`, `theta_imputed` and the like are further estimates of theta."""
        if parameter not in self.truth and parameter.startswith("theta_"):
            return self.truth.get("theta")
        return self.truth.get(parameter)
