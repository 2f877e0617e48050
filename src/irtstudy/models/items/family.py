"""What every kind of item provides. Only `log_probabilities` and `start` have no default.

`values` holds the family's parameters along its first axis, in the order of `names`. Each of them
broadcasts against `theta`, and a result has the categories in a first axis of its own.
"""

from abc import ABC, abstractmethod

import numpy as np

# No grid of theta reaches further.
FARTHEST_THETA = 30
_STEP = 1e-4
_PEAK_SEARCH = np.linspace(-6, 6, 97)


class ItemFamily(ABC):
    # As a report states it.
    formula = ""
    # The parameters as users read them. The first is the slope.
    names: tuple[str, ...]
    n_categories: int
    # The reported parameter that places an item on the scale of theta.
    location: str
    # The names of the working parameters that a shift of theta moves. They follow the slope.
    intercepts: tuple[str, ...] = ()

    # Whether turning theta round is the same as changing the sign of the slope.
    is_symmetric = False

    @abstractmethod
    def log_probabilities(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """Of each category, in the precision of the arguments."""

    @abstractmethod
    def start(self, slope: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        """Working values for items whose logit of c or more is about slope theta + intercept_c."""

    def priors(self, guessing: tuple[float, float]) -> list[tuple[str, float, float]]:
        """For marginal ML: a name, and the mean and SD of a normal prior on its working parameter.

        `guessing` is the one that the user chose for the 3PL.
        """
        return []

    def to_working(self, values: np.ndarray) -> np.ndarray:
        """The form in which estimates are about normal, with the slope first and unchanged."""
        return values

    def from_working(self, working: np.ndarray) -> np.ndarray:
        """The reverse. It must take complex numbers, by which it is differentiated."""
        return working

    def allows(self, working: np.ndarray) -> bool:
        """Whether these values give probabilities."""
        return True

    def reported(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """The parameters, and any quantity that follows from them."""
        return dict(zip(self.names, values, strict=True))

    def at_least(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """P(answer >= c), for each category but the lowest."""
        return np.exp(self.log_probabilities(values, theta)[:0:-1]).cumsum(axis=0)[::-1]

    def information(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """Fisher's, on theta."""
        below, at, above = (
            self.log_probabilities(values.astype(float), np.add(theta, step, dtype=float))
            for step in (-_STEP, 0, _STEP)
        )
        return (np.exp(at) * ((above - below) / (2 * _STEP)) ** 2).sum(axis=0)

    def peak_information(self, values: np.ndarray) -> np.ndarray:
        return self.information(values[..., None], _PEAK_SEARCH).max(axis=-1)

    def weights(self, values: np.ndarray) -> np.ndarray | None:
        """Where log P(c) - log P(0) is straight in theta, its slope for each c from 1.

        A person's weighted sum then stands for their answers, which makes scoring faster.
        """
        return None

    def tamed(self, values: np.ndarray) -> np.ndarray:
        """Values that fit float32 and give the same posterior, however wild the estimates."""
        return values.astype(np.float32)

    def scores(self, working: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """The derivatives of the log probabilities by each working parameter in turn."""
        return np.stack(
            [
                self._at(working, step, theta) - self._at(working, -step, theta)
                for step in _STEP * np.eye(len(working))
            ]
        ) / (2 * _STEP)

    def curvatures(self, working: np.ndarray, theta: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Parameters x parameters x items: minus the Hessian of sum(counts * log probabilities).

        `counts` is shaped (categories, values of theta, items).
        """
        size = len(working)
        steps = np.vstack([np.zeros(size), _STEP / 10 * np.eye(size)])
        scores = self.scores(working[:, None, None] + steps.T[:, :, None, None], theta[None])
        gradients = np.einsum("cti,acbti->abi", counts, scores)
        result = (gradients[:, :1] - gradients[:, 1:]) / (_STEP / 10)
        return (result + result.swapaxes(0, 1)) / 2

    def _at(self, working: np.ndarray, step: np.ndarray, theta: np.ndarray) -> np.ndarray:
        return self.log_probabilities(self.from_working((working.T + step).T), theta)
