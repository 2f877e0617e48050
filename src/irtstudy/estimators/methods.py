"""The registry of built-in methods. Importing it loads no numerical code."""

from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np

from irtstudy.errors import InputError, did_you_mean
from irtstudy.estimators import settings as s
from irtstudy.estimators.result import Fit, Runtime


@dataclass(frozen=True)
class Method:
    # `module:function` in this package, called as function(responses, settings, seed, runtime).
    function: str
    settings: type[s.Settings]
    # Stored fits are reused until this changes, so raise it whenever the results do.
    revision: int = 1
    suits_adaptive_tests: bool = False

    @property
    def is_bayesian(self) -> bool:
        return issubclass(self.settings, s.Bayesian)


METHODS = {
    "noncentered_cauchy": Method("bayesian:noncentered", s.Cauchy),
    "noncentered_exponential": Method("bayesian:noncentered", s.Exponential),
    "noncentered_invgamma": Method("bayesian:noncentered", s.InverseGamma),
    "centered_cauchy": Method("bayesian:centered", s.Cauchy),
    "centered_exponential": Method("bayesian:centered", s.Exponential),
    "centered_invgamma": Method("bayesian:centered", s.InverseGamma),
    "inverse_wishart": Method("bayesian:inverse_wishart", s.InverseWishart),
    "nonhierarchical": Method("bayesian:nonhierarchical", s.Nonhierarchical),
    "normal_slopes": Method("normal_slopes:normal_slopes", s.Bayesian, suits_adaptive_tests=True),
    "ulsmv": Method("limited_information:ulsmv", s.LeastSquares, revision=3),
    "wlsmv": Method("limited_information:wlsmv", s.LeastSquares, revision=3),
    "mml": Method("mml:mml", s.Settings, revision=3, suits_adaptive_tests=True),
    "pairwise": Method("limited_information:pairwise", s.Factor, revision=3),
    "stochastic_pairwise": Method(
        "limited_information:stochastic_pairwise", s.Stochastic, revision=3
    ),
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'. {did_you_mean(name, METHODS)}")
    return METHODS[name]


def run_method(
    name: str,
    responses: np.ndarray,
    settings: s.Settings,
    seed: np.random.SeedSequence,
    runtime: Runtime = Runtime(),  # noqa: B008 (frozen)
) -> Fit:
    """Fit persons x items `responses` (floats, NaN = missing), then score the persons."""
    from irtstudy.estimators.scoring import person_scores

    module, function = find_method(name).function.split(":")
    estimator = getattr(import_module(f"irtstudy.estimators.{module}"), function)
    fit: Fit = estimator(responses, settings, seed, runtime)
    return replace(fit, estimates=fit.estimates | person_scores(responses, fit))
