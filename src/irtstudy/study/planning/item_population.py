"""The distribution of items that a stored calibration's items could have come from."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit

from irtstudy.calibration.storage.stored import load_calibration
from irtstudy.errors import InputError
from irtstudy.estimators.methods import find_method
from irtstudy.models.items.ordered import Graded, Ordered


def population_like(folder: Path) -> dict[str, Any]:
    """Arguments of `two_pl` or, for any other model, of `irt`.

    Posterior means are shrunk together, and items that alike would be too easy to estimate.
    So the spread of a Bayesian calibration is taken from its draws.
    """
    calibration = load_calibration(folder)
    names = [item.name for item in calibration.estimated]
    is_bayesian = find_method(calibration.method).is_bayesian
    model, values = calibration.irt_model(names), calibration.values(names, imputed=is_bayesian)
    alpha, beta = (model.reported(values)[name] for name in ("alpha", "beta"))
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
        "rho": covariance[0, 1] / (tau_alpha * tau_beta) if tau_alpha > 1e-9 else 0,
    }
    design: dict[str, Any] = {"n_items": len(names)}
    if calibration.model:
        design["model"] = calibration.model
    if "guessing" in model.names:
        logits = logit(model.by_name(values)["guessing"])
        moments |= {"guessing": expit(np.nanmean(logits)), "tau_guessing": np.nanstd(logits)}
    if isinstance(family := model.blocks[-1].family, Ordered):
        spacings = np.diff(values[[model.names.index(name) for name in family.names[1:]]], axis=0)
        is_log = isinstance(family, Graded)
        spacings = np.log(spacings.clip(1e-3)) if is_log else spacings
        level = np.nanmean(spacings)
        moments |= {
            "spacing": np.exp(level) if is_log else level,
            "tau_spacing": np.nanstd(spacings),
        }
        design["n_categories"] = [model.n_categories.tolist()]  # one level of the design
    return design | {name: round(float(x), 3) for name, x in moments.items()}
