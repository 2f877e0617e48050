"""Answers, with what is known of their items."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Responses:
    # Persons x items, floats, NaN = missing.
    values: np.ndarray
    # An item that declares n categories has the codes 0 to n - 1, whether or not each was chosen.
    # None declares nothing: the categories are then whichever whole numbers occur.
    n_categories: np.ndarray | None = None

    @classmethod
    def right_or_wrong(cls, values: np.ndarray) -> Self:
        return cls(values, np.full(values.shape[1], 2))

    @property
    def n_persons(self) -> int:
        return self.values.shape[0]

    @property
    def n_items(self) -> int:
        return self.values.shape[1]

    @property
    def declared(self) -> np.ndarray:
        assert self.n_categories is not None
        return self.n_categories

    def undeclared(self) -> np.ndarray:
        """The answers that are not among their item's categories."""
        values = self.values
        is_stray = values != np.floor(values)
        if self.n_categories is not None:
            is_stray |= (values < 0) | (values >= self.n_categories)
        return values[is_stray & ~np.isnan(values)]

    def of_persons(self, rows: np.ndarray) -> Self:
        values = np.ascontiguousarray(self.values[rows], float)
        return type(self)(values, self.n_categories)
