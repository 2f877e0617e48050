"""The distribution of theta among persons."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Population:
    """A normal population. The standard one gives theta its zero and its unit."""

    mean: float = 0.0
    sd: float = 1.0

    def log_density(self, theta: np.ndarray) -> np.ndarray:
        """Up to a constant."""
        return -(((theta - self.mean) / self.sd) ** 2) / 2

    def draw(self, rng: np.random.Generator, n: int, skewness: float = 0) -> np.ndarray:
        """With `skewness`, from a gamma variable of the same mean and SD in the normal's place."""
        if abs(skewness) < 1e-6:
            return self.mean + self.sd * rng.standard_normal(n)
        shape = 4 / skewness**2
        standard = np.sign(skewness) * (rng.standard_gamma(shape, n) - shape) / np.sqrt(shape)
        return self.mean + self.sd * standard


STANDARD = Population()
