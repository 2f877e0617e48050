"""What a generator returns."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import numpy as np

# Of the means and SDs of the groups other than the reference.
FOCAL_NAMES = "impact", "focal_sd"


@dataclass(frozen=True)
class DataSet:
    """Simulated responses, and the parameters behind them."""

    # Persons x items, floats, NaN = missing.
    responses: np.ndarray
    # By parameter, one-dimensional. Estimates are matched to these by name.
    truth: dict[str, np.ndarray]
    # What the analyst knows, as JSON values, such as the `pattern` of free loadings.
    given: dict[str, Any] = field(default_factory=dict)

    def arguments(self, names: Container[str]) -> dict[str, Any]:
        """What a function with these arguments is given. A list would spoil `group == 1`."""
        known = {name: value for name, value in self.given.items() if name in names}
        return known | ({"group": np.array(known["group"])} if "group" in known else {})

    def truth_of(self, parameter: str) -> np.ndarray | None:
        """`theta_joint`, `theta_imputed` and the like are further estimates of theta."""
        if parameter not in self.truth and parameter.startswith("theta_"):
            return self.truth.get("theta")
        return self.truth.get(parameter)
