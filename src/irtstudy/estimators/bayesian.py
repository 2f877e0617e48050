"""The Bayesian methods: a prior, an engine, and a summary of the draws."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np

from irtstudy.estimators import numba_engine
from irtstudy.estimators import settings as s
from irtstudy.estimators.diagnostics import effective_sample_size, split_rhat
from irtstudy.estimators.result import INTERVAL, Estimate, Fit, Runtime, Status
from irtstudy.estimators.sampling import HYPERPARAMETERS, Sample, SamplingError
from irtstudy.numerics import hyperpriors
from irtstudy.numerics.hyperpriors import Prior

CONVERGED_RHAT = 1.05
_REPORTED = ("alpha", "beta", "theta_joint", *HYPERPARAMETERS)


def prior_of(program: str, settings: s.Bayesian) -> Prior:
    """The prior that `settings` give to one of the programs in stan/."""
    numbers: tuple[float, ...]
    match settings:
        case s.Nonhierarchical():
            return Prior(
                True, hyperpriors.FIXED, float(settings.log_alpha_sd), float(settings.beta_sd)
            )
        case s.InverseWishart():
            family, numbers = hyperpriors.INVERSE_WISHART, (0, settings.df, settings.scale)
        case s.Cauchy():
            family, numbers = hyperpriors.CAUCHY, (settings.lkj_eta, 0, settings.scale)
        case s.Exponential():
            family, numbers = hyperpriors.EXPONENTIAL, (settings.lkj_eta, 0, 1 / settings.rate)
        case s.InverseGamma():
            family = hyperpriors.INVERSE_GAMMA
            numbers = (settings.lkj_eta, settings.shape, settings.scale)
        case _:
            raise TypeError(f"{type(settings).__name__} names no prior")
    numbers = (settings.mu_alpha_sd, settings.mu_beta_sd, *numbers)
    return Prior(program != "noncentered", family, *map(float, numbers))


def stan_data(program: str, responses: np.ndarray, settings: s.Bayesian) -> dict[str, object]:
    from irtstudy.estimators.stan_engine import response_data

    prior = prior_of(program, settings)
    hyperprior = {"family": prior.family, "shape": prior.shape, "scale": prior.scale}
    named = settings.model_dump(exclude=set(s.Bayesian.model_fields))
    return response_data(responses) | named | hyperprior


def _fit(
    program: str,
    responses: np.ndarray,
    settings: s.Bayesian,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    if settings.engine == "numba":
        target = numba_engine.paper_target(prior_of(program, settings), settings)
        return summarise(partial(numba_engine.sample, responses, target, settings, seed, runtime))
    from irtstudy.estimators import stan_engine

    executable = stan_engine.built_in_executable(program)
    data = stan_data(program, responses, settings)
    return summarise(partial(stan_engine.sample, executable, data, settings, seed, runtime))


noncentered = partial(_fit, "noncentered")
centered = partial(_fit, "centered")
inverse_wishart = partial(_fit, "inverse_wishart")
nonhierarchical = partial(_fit, "nonhierarchical")


def summarise(sample: Callable[[], Sample], reported: Collection[str] | None = _REPORTED) -> Fit:
    """Run a sampler, and give posterior means, central intervals and a verdict on convergence.

    With `reported` None, every variable of the program is summarised.
    """
    try:
        everything, sampler = sample()
    except SamplingError as error:
        return Fit(Status.FAILED, str(error))
    names = everything if reported is None else reported
    draws = {name: everything[name] for name in names if name in everything}
    rhats = {}
    for name, x in draws.items():
        # What never moved has no R-hat: a fault in our parameters, a constant in other variables.
        unmoved = np.inf if name in _REPORTED else 1
        rhats[name] = np.nan_to_num(split_rhat(x), nan=unmoved, posinf=np.inf).max()
    worst = max(rhats, key=rhats.__getitem__)
    diagnostics = {
        "max_rhat": rhats[worst],
        "divergences": sampler["divergent"].sum(),
        "step_size": sampler["step_size"].mean(),
        "leapfrogs": sampler["leapfrogs"].mean(),
    }
    for name in draws.keys() & {"tau_alpha", "tau_beta"}:
        diagnostics[f"ess_{name}"] = effective_sample_size(draws[name])[0]
    converged = rhats[worst] < CONVERGED_RHAT
    return Fit(
        Status.OK if converged else Status.NOT_CONVERGED,
        "" if converged else f"R-hat of {CONVERGED_RHAT} or more: {rhats[worst]:.3f} for {worst}",
        {name: _estimate(x) for name, x in draws.items()},
        {name: float(diagnostics[name]) for name in sorted(diagnostics)},
        draws,
        sampler,
    )


def _estimate(draws: np.ndarray) -> Estimate:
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
