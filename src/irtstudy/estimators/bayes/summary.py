"""From a sampler's draws to a `Fit`."""

from collections.abc import Callable, Collection

import numpy as np

from irtstudy.estimators.bayes.diagnostics import effective_sample_size, split_rhat
from irtstudy.estimators.bayes.pools import pools_of
from irtstudy.estimators.bayes.sampling import (
    HYPERPARAMETERS,
    SHIFT,
    SPREADS,
    Sample,
    SamplingError,
)
from irtstudy.estimators.bayes.scale import constants, varying
from irtstudy.estimators.result import INTERVAL, Estimate, Fit, Status
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import REPORTED

CONVERGED_RHAT = 1.05


def summarise(
    sample: Callable[[], Sample],
    model: IrtModel,
    hyperparameters: Collection[str] = HYPERPARAMETERS,
    is_foreign: bool = False,
) -> Fit:
    """Run a sampler, and give posterior means, central intervals and a verdict on convergence.

    A foreign program may fit any model, and has every one of its variables summarised.
    """
    try:
        everything, sampler = sample()
    except SamplingError as error:
        return Fit(Status.FAILED, str(error))
    pooled = (name for pool in pools_of(model) for name in pool.hyperparameters)
    parameters = (*model.reported_names, "theta_joint", *hyperparameters, *pooled)
    parameters += (*REPORTED, SHIFT) if model.population else ()
    names = everything if is_foreign else parameters
    draws = {name: everything[name] for name in names if name in everything}
    rhats = {}
    for name, x in (draws if is_foreign else varying(draws, model)).items():
        # What never moved has no R-hat: a fault in our parameters, a constant in other variables.
        unmoved = np.inf if name in parameters else 1
        rhats[name] = np.nan_to_num(split_rhat(x), nan=unmoved, posinf=np.inf).max()
    worst = max(rhats, key=rhats.__getitem__)
    diagnostics = {
        "max_rhat": rhats[worst],
        "divergences": sampler["divergent"].sum(),
        "step_size": sampler["step_size"].mean(),
        "leapfrogs": sampler["leapfrogs"].mean(),
    }
    for name in draws.keys() & set(SPREADS):
        diagnostics[f"ess_{name}"] = effective_sample_size(draws[name])[0]
    estimates = {name: summary_of(x) for name, x in draws.items()}
    for name, values in constants(model).items():  # the draws have them only to float32
        found, is_known = estimates[name], ~np.isnan(values)
        found.sd[is_known] = 0
        for part in (found.value, found.lower, found.upper):
            part[is_known] = values[is_known]
    converged = rhats[worst] < CONVERGED_RHAT
    return Fit(
        Status.OK if converged else Status.NOT_CONVERGED,
        "" if converged else f"R-hat of {CONVERGED_RHAT} or more: {rhats[worst]:.3f} for {worst}",
        estimates,
        {name: float(diagnostics[name]) for name in sorted(diagnostics)},
        draws,
        sampler,
        None if is_foreign else model,
    )


def summary_of(draws: np.ndarray) -> Estimate:
    # A vectorised sort is several times faster than np.quantile's partitions.
    ordered = np.sort(draws.transpose(2, 0, 1).reshape(draws.shape[2], -1))
    count = ordered.shape[1]
    bounds = []
    for probability in INTERVAL:
        index, fraction = divmod(probability * (count - 1), 1)
        bounds.append(ordered[:, int(index) : int(index) + 2] @ [1 - fraction, fraction])
    mean = ordered.mean(axis=1)
    ordered -= mean[:, None]
    sd = np.sqrt(np.vecdot(ordered, ordered) / (count - 1))
    return Estimate(mean.astype(float), sd.astype(float), *bounds)
