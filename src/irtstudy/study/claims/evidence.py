"""The quantities that claims speak of, with their Monte Carlo errors, from a study's tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import copysign, hypot, inf, isfinite, nan, sqrt

import pandas as pd
from scipy.special import ndtri, stdtrit

from irtstudy.study.claims.criteria import Expectation, Quantity

# With fewer replications, the Monte Carlo error is itself too uncertain to decide anything.
FEWEST_REPLICATIONS = 10
_SHARES = ("converged", "admissible")


@dataclass(frozen=True)
class Measured:
    value: float = nan
    mcse: float = nan
    n: int = 0
    is_share: bool = False

    def interval(self, tail: float) -> tuple[float, float]:
        """Limits with probability `tail` beyond each: Student's, or Wilson's for a share."""
        if self.n < FEWEST_REPLICATIONS or not isfinite(self.value + self.mcse):
            return -inf, inf
        if not self.is_share:
            half = stdtrit(self.n - 1, 1 - tail) * self.mcse
            return self.value - half, self.value + half
        # A share of 100 in 100 has a standard error of 0, yet is not certainly 1.
        p, w = self.value, ndtri(1 - tail) ** 2 / self.n
        centre, half = p + w / 2, sqrt(w * p * (1 - p) + w**2 / 4)
        return (centre - half) / (1 + w), (centre + half) / (1 + w)


@dataclass(frozen=True)
class SizeDifference(Measured):
    """|a| - |b|, which has a kink at 0 in each: its interval comes from those of a - b and a + b.

    A precise a - b alone does not say which is larger while the sign of a + b is in doubt.
    """

    parts: tuple[Measured, ...] = ()

    def interval(self, tail: float) -> tuple[float, float]:
        corners = product(*(part.interval(tail) for part in self.parts))
        values = [copysign(min(abs(d), abs(s)), d * s) for d, s in corners]
        return min(values), max(values)


def pool(cells: Sequence[Measured]) -> Measured:
    """The mean over independent cells of equal size."""
    value = sum(cell.value for cell in cells) / len(cells)
    mcse = hypot(*(cell.mcse for cell in cells)) / len(cells)
    return Measured(value, mcse, sum(cell.n for cell in cells), cells[0].is_share)


class Evidence:
    """Look-ups in the tables of a study whose cells are told apart by n_persons and n_items."""

    def __init__(self, performance: pd.DataFrame, contrasts: pd.DataFrame) -> None:
        key = ["n_persons", "n_items", "parameter", "measure", "method"]
        self._levels = _index(performance, key, ["value", "mcse", "n_used"])
        self._differences = _index(contrasts, [*key, "versus"], ["difference", "mcse", "n_pairs"])

    def measure(self, expectation: Expectation) -> Measured:
        first, second = expectation.quantity, expectation.minus
        a = self._quantity(first)
        if second is None:
            return a
        b = self._quantity(second)
        # Cells are independent. Within one, the sum is the largest that the error can be.
        same_cell = (first.n_persons, first.n_items) == (second.n_persons, second.n_items)
        mcse = a.mcse + b.mcse if same_cell else hypot(a.mcse, b.mcse)
        return Measured(a.value - b.value, mcse, min(a.n, b.n))

    def _quantity(self, q: Quantity) -> Measured:
        if q.versus is None:
            return self._level(q, q.method)
        if q.measure == "absolute_bias":
            bias = replace(q, measure="bias")
            a, b = self._level(bias, q.method), self._level(bias, q.versus)
            return _size_difference(a, b, self._difference(bias))
        difference = self._difference(q)
        if q.compare == "gap":
            return replace(difference, value=abs(difference.value))
        if q.compare == "ratio":
            return _ratio(self._level(q, q.method), self._level(q, q.versus), difference)
        return difference

    def _level(self, q: Quantity, method: str) -> Measured:
        if q.measure == "absolute_bias":
            bias = self._level(replace(q, measure="bias"), method)
            return replace(bias, value=abs(bias.value))
        level = self._levels.get((q.n_persons, q.n_items, q.parameter, q.measure, method), ())
        if not level and q.parameter == "theta_joint":  # least squares has two-stage scores only
            return self._level(replace(q, parameter="theta"), method)
        return replace(Measured(*level), is_share=q.measure in _SHARES)

    def _difference(self, q: Quantity) -> Measured:
        where = (q.n_persons, q.n_items, q.parameter, q.measure)
        if found := self._differences.get((*where, q.method, q.versus)):
            return Measured(*found)
        reverse = Measured(*self._differences.get((*where, q.versus, q.method), ()))
        return replace(reverse, value=-reverse.value)


def _index(table: pd.DataFrame, key: list[str], values: list[str]) -> dict[tuple, tuple]:
    if table.empty:
        return {}
    rows = zip(*(table[column].tolist() for column in key + values), strict=True)
    return {row[: len(key)]: row[len(key) :] for row in rows}


def _size_difference(a: Measured, b: Measured, d: Measured) -> Measured:
    # The method with fewer usable fits is the one whose mean is over the pairs.
    value = 2 * a.value - d.value if a.n < b.n else 2 * b.value + d.value
    variance = 2 * (a.mcse**2 * a.n + b.mcse**2 * b.n) / max(d.n, 1) - d.mcse**2
    total = Measured(value, sqrt(max(variance, 0)), d.n)
    nearer = min(d, total, key=lambda part: abs(part.value))
    size = copysign(nearer.value, d.value * total.value)
    return SizeDifference(size, nearer.mcse, d.n, parts=(d, total))


def _ratio(a: Measured, b: Measured, difference: Measured) -> Measured:
    """a / b = 1 + d / b for the paired difference d, with its error by the delta method.

    The covariance of d and b follows from var(a) = var(b) + var(d) + 2 cov(d, b).
    """
    if not b.value > 0:
        return Measured()
    excess = difference.value / b.value
    bound = difference.mcse * b.mcse
    covariance = min(max((a.mcse**2 - b.mcse**2 - difference.mcse**2) / 2, -bound), bound)
    variance = difference.mcse**2 - 2 * excess * covariance + (excess * b.mcse) ** 2
    return Measured(1 + excess, sqrt(max(variance, 0)) / b.value, difference.n)
