"""Rough costs of a fit, which size the batches and the requests to a cluster."""

from irtstudy.estimators.methods import METHODS, Method
from irtstudy.study.record import Cell, StudyMethod

# A user's function could cost anything. This gives it batches of 24.
_UNKNOWN_SECONDS = 5.0


def fit_seconds(cell: Cell, method: StudyMethod) -> float:
    n, k = cell.shape
    if method.kind == "function":
        return _UNKNOWN_SECONDS
    is_two_pl = (method.settings.get("model") or cell.arguments.get("model", "2pl")) == "2pl"
    if method.kind == "frequentist":
        seconds = 0.005 + 2e-8 * (n + 500) * k**2
        seconds *= METHODS[method.use].effort * (1 if is_two_pl else 4)
        return seconds * 10 if method.settings.get("sem_engine") == "semopy" else seconds
    settings = method.settings
    if settings.get("engine") == "numba":
        # Per leapfrog step, between a core with AVX2 and one with AVX-512, which is much faster.
        microseconds = 0.05 + 0.0017 * n + 0.006 * k + (0.00004 if is_two_pl else 0.0005) * n * k
    else:
        microseconds = 15 + 0.04 * n * k
    iterations = settings["chains"] * (settings["warmup"] + settings["iterations"])
    leapfrogs = METHODS[method.use].leapfrogs if method.is_built_in else Method.leapfrogs
    return 0.02 + iterations * leapfrogs * microseconds / 1e6


def fit_megabytes(cell: Cell, method: StudyMethod, batch: range) -> int:
    n, k = cell.shape
    settings = method.settings
    if method.kind in ("bayesian", "stan"):
        draws = settings["chains"] * settings["iterations"] // settings["thin"]
        working = 4 * draws * (n + 4 * k)
    else:
        working = k**3 + 200 * n
    stored = 2 * 5 * len(batch) * (3 * n + 2 * k)
    return (500 if method.is_built_in else 2000) + 8 * (working + stored + 10 * n * k) // 10**6


def in_words(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
