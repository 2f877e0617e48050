"""What comparing models needs: information criteria, and leaving out one person at a time."""

import numpy as np

from irtstudy.estimators.marginal.posterior import marginal_log_likelihoods
from irtstudy.estimators.result import Fit

_MOST_DRAWS = 1000
# Past this tail shape, importance sampling says little about leaving that person out.
_HEAVY_TAIL = 0.7


def information_criteria(fit: Fit, n_persons: int) -> dict[str, float]:
    """For a fit by marginal ML. A prior on guessing is no part of its log likelihood."""
    size, deviance = fit.irt_model.table.n_free, -2 * fit.diagnostics["log_likelihood"]
    size += int(population.is_free.sum()) if (population := fit.irt_model.population) else 0
    bic = deviance + size * float(np.log(n_persons))
    return {"n_parameters": size, "aic": deviance + 2 * size, "bic": bic}


def leave_one_person_out(responses: np.ndarray, fit: Fit) -> tuple[dict[str, float], np.ndarray]:
    """By Pareto-smoothed importance sampling (Vehtari, Gelman & Gabry, 2017). Also by person.

    Theta is integrated out, so a person who is left out takes no parameter along.
    """
    from arviz_stats.base import array_stats
    from scipy.special import logsumexp

    draws, drawn = fit.item_draws(), fit.population_draws()
    kept = slice(None, None, -(-draws.shape[1] // _MOST_DRAWS))
    draws, drawn = draws[:, kept], None if drawn is None else drawn[kept]
    left_out, within, tails = np.empty((3, len(responses)))
    for rows, log_likelihood in marginal_log_likelihoods(responses, fit.irt_model, draws, drawn):
        log_weights, tails[rows] = array_stats.psislw(log_likelihood, axis=-1)
        left_out[rows] = logsumexp(log_weights + log_likelihood, axis=1)
        within[rows] = logsumexp(log_likelihood, axis=1) - np.log(draws.shape[1])
    summary = {
        "elpd_loo": float(left_out.sum()),
        "elpd_loo_se": float(np.sqrt(len(left_out) * left_out.var())),
        "p_loo": float((within - left_out).sum()),
        "n_unreliable": int((tails > _HEAVY_TAIL).sum()),
    }
    return summary, left_out
