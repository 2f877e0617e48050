"""The distribution of items that a stored calibration's items could have come from."""

from pathlib import Path
from typing import Any

import numpy as np

from irtstudy.calibration.stored import load_calibration
from irtstudy.errors import InputError
from irtstudy.estimators.methods import find_method


def population_like(folder: Path) -> dict[str, Any]:
    """Arguments of `two_pl`.

    Posterior means are shrunk together, and items that alike would be too easy to estimate.
    So the spread of a Bayesian calibration is taken from its draws.
    """
    calibration = load_calibration(folder)
    names = [item.name for item in calibration.estimated]
    is_bayesian = find_method(calibration.method).is_bayesian
    alpha, beta = calibration.values(names, imputed=is_bayesian)
    if len(faulty := np.flatnonzero((alpha <= 0).any(axis=0))):
        raise InputError(
            f"Item '{names[faulty[0]]}' of {folder} has a negative slope. "
            "Calibrate without it, or with the default method."
        )
    if len(names) < 3:
        raise InputError(f"{folder} has too few items to show how they vary.")
    log_alpha = np.log(alpha)
    covariance = np.mean([np.cov(pair) for pair in zip(log_alpha, beta, strict=True)], axis=0)
    tau_alpha, tau_beta = np.sqrt(np.diag(covariance))
    moments = {
        "mu_alpha": log_alpha.mean(),
        "mu_beta": beta.mean(),
        "tau_alpha": tau_alpha,
        "tau_beta": tau_beta,
        "rho": covariance[0, 1] / (tau_alpha * tau_beta),
    }
    return {"n_items": len(names)} | {name: round(float(x), 3) for name, x in moments.items()}
