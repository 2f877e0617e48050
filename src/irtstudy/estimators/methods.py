"""The registry of built-in methods. Importing it loads neither numba nor SciPy."""

from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from irtstudy.errors import InputError, did_you_mean
from irtstudy.estimators import settings as s
from irtstudy.estimators.marginal.scoring import person_scores
from irtstudy.estimators.result import Fit, Runtime
from irtstudy.models.catalogue import DEFAULT_MODEL, ItemModel
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses

if TYPE_CHECKING:
    from irtstudy.estimators.ordinal.tables import PairTables
    from irtstudy.models.factor import FactorModel


@dataclass(frozen=True)
class Method:
    # `module:function` in this package, with the arguments of `estimate` after the name.
    function: str
    settings: type[s.Settings]
    # Stored fits are reused until this changes, so raise it whenever the results do.
    revision: int = 1
    suits_adaptive_tests: bool = False
    # A sampler's usual steps to an iteration, for estimates of cost.
    leapfrogs: int = 30
    # Likewise, how many plain fits a frequentist method's work comes to.
    effort: int = 1
    # The method that samples the same posterior, and stands for this one in figures of accuracy.
    twin_of: str | None = None

    @property
    def is_bayesian(self) -> bool:
        return issubclass(self.settings, s.Bayesian)

    @property
    def tests_dif(self) -> bool:
        return issubclass(self.settings, s.Dif)

    @property
    def fits_factor_models(self) -> bool:
        return issubclass(self.settings, s.Factor)


_NONCENTERED = partial(Method, "bayes.paper:noncentered", leapfrogs=60)
_CENTERED = partial(Method, "bayes.paper:centered")
METHODS = {
    "noncentered_cauchy": _NONCENTERED(s.Cauchy),
    "noncentered_exponential": _NONCENTERED(s.Exponential),
    "noncentered_invgamma": _NONCENTERED(s.InverseGamma),
    "centered_cauchy": _CENTERED(s.Cauchy, twin_of="noncentered_cauchy"),
    "centered_exponential": _CENTERED(s.Exponential, twin_of="noncentered_exponential"),
    "centered_invgamma": _CENTERED(s.InverseGamma, twin_of="noncentered_invgamma"),
    "partial_cauchy": Method("bayes.paper:partly_centered", s.Cauchy, twin_of="noncentered_cauchy"),
    "inverse_wishart": Method("bayes.paper:inverse_wishart", s.InverseWishart),
    "nonhierarchical": Method("bayes.paper:nonhierarchical", s.Nonhierarchical),
    "normal_slopes": Method(
        "bayes.normal_slopes:normal_slopes", s.Bayesian, suits_adaptive_tests=True
    ),
    "ulsmv": Method("ordinal.estimators:ulsmv", s.LeastSquares, revision=3),
    "wlsmv": Method("ordinal.estimators:wlsmv", s.LeastSquares, revision=3),
    "mml": Method("marginal.mml:mml", s.Marginal, revision=3, suits_adaptive_tests=True),
    "pairwise": Method("ordinal.estimators:pairwise", s.Factor, revision=3),
    "stochastic_pairwise": Method(
        "ordinal.estimators:stochastic_pairwise", s.Stochastic, revision=3
    ),
    "dif_likelihood_ratio": Method(
        "dif.likelihood_ratio:likelihood_ratio", s.LikelihoodRatioDif, effort=5
    ),
    "dif_mantel_haenszel": Method("dif.mantel_haenszel:mantel_haenszel", s.Dif),
    "dif_hierarchical": Method("dif.hierarchical:hierarchical", s.HierarchicalDif),
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'. {did_you_mean(name, METHODS)}")
    return METHODS[name]


def check_fits(name: str, spec: ItemModel) -> None:
    """Refuse an item model that this method cannot fit."""
    method = find_method(name)
    if spec.own and (method.is_bayesian or method.fits_factor_models):
        raise InputError(f"Only mml fits an item model of your own, and {name} does not.")
    if method.fits_factor_models and spec.name != DEFAULT_MODEL:
        raise InputError(
            f"{name} fits only the 2PL. For {spec.name}, use mml or the default method."
        )
    if method.settings is s.Bayesian and spec.has_one_slope:
        raise InputError(f"{name} is a prior on slopes that differ. For {spec.name}, use mml.")


def estimate(
    name: str,
    data: "Responses | PairTables",
    model: "IrtModel | FactorModel",
    settings: s.Settings,
    seed: np.random.SeedSequence,
    runtime: Runtime = Runtime(),  # noqa: B008 (frozen)
) -> Fit:
    """The one way to every estimator."""
    module, function = find_method(name).function.split(":")
    estimator = getattr(import_module(f"irtstudy.estimators.{module}"), function)
    return estimator(data, model, settings, seed, runtime)


def run_method(
    name: str,
    responses: Responses,
    model: "IrtModel | FactorModel",
    settings: s.Settings,
    seed: np.random.SeedSequence,
    runtime: Runtime = Runtime(),  # noqa: B008 (frozen)
) -> Fit:
    """Estimate and, under an item response model, score the persons. Tests of DIF score none."""
    fit = estimate(name, responses, model, settings, seed, runtime)
    if find_method(name).tests_dif:
        return fit
    return replace(fit, estimates=fit.estimates | person_scores(responses.values, fit))
