"""A normal level x ~ N(mean, sd), each of whose values is centered as far as its weight w says.

    u ~ N(w mean, sd^w),    z = (u - w mean) / sd^w,    x = mean + sd z

A weight of 1 samples x itself, and one of 0 its z-score (Papaspiliopoulos, Roberts & Skold, 2003).
"""

from typing import Any

from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import exp


@device
def z_score(u: Any, weight: Any, mean: Any, log_sd: float) -> tuple[Any, Any]:
    """With its derivative by u."""
    shrink = exp(weight * -log_sd)
    return (u - weight * mean) * shrink, shrink


@device
def carry_back(
    by_x: Any, by_z: Any, z: Any, shrink: Any, weight: Any, sd: float, log_sd: float
) -> tuple[Any, Any, Any, Any]:
    """The log prior, and the posterior's derivatives by u, by the mean and by log sd.

    `by_x` and `by_z` are those of all else that depends on x, or on z in another way.
    """
    by_z = by_z + by_x * sd - z
    by_u = by_z * shrink
    by_log_sd = by_x * sd * z - weight * (by_z * z + 1.0)
    return weight * -log_sd - 0.5 * z * z, by_u, by_x - weight * by_u, by_log_sd
