"""The paper's Bayesian methods: a prior on (log alpha, beta), and an engine."""

from functools import partial

import numpy as np

from irtstudy.estimators import settings as s
from irtstudy.estimators.bayes import numba_engine
from irtstudy.estimators.bayes.centering import Weights, first_weights, of_free
from irtstudy.estimators.bayes.numba_engine import ItemPrior, Target
from irtstudy.estimators.bayes.pools import check_sampled, free_items
from irtstudy.estimators.bayes.sampling import HYPERPARAMETERS, Shifted
from irtstudy.estimators.bayes.scale import as_reported
from irtstudy.estimators.bayes.summary import summarise
from irtstudy.estimators.result import Fit, Runtime
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses
from irtstudy.numerics.irt import hyperpriors
from irtstudy.numerics.irt.hierarchy import PAPER
from irtstudy.numerics.irt.hyperpriors import Prior
from irtstudy.numerics.irt.partial_hierarchy import PARTIAL, PartialPrior
from irtstudy.numerics.simd import aligned_zeros, padded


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
    from irtstudy.estimators.bayes.stan_engine import response_data

    prior = prior_of(program, settings)
    hyperprior = {"family": prior.family, "shape": prior.shape, "scale": prior.scale}
    named = settings.model_dump(exclude=set(s.Bayesian.model_fields))
    return response_data(responses) | named | hyperprior


def any_model_data(
    data: dict[str, object], model: IrtModel, weights: Weights, shifted: Shifted | None = None
) -> dict[str, object]:
    """The data of stan/any_model.stan, from those of one of the paper's programs."""
    from irtstudy.estimators.bayes.stan_engine import format_data

    is_pooled = data["family"] != hyperpriors.FIXED
    sds = {} if is_pooled else {"mu_alpha_sd": data["log_alpha_sd"], "mu_beta_sd": data["beta_sd"]}
    own: dict[str, object] = {"shares_slope": model.shares_slope.astype(int)}
    own |= {f"{name}_weight": weights[name] for name in ("alpha", "beta")}
    mask, scale, bend = shifted or np.empty((3, 0))
    own |= {"n_shifts": len(scale), "shifted": np.argwhere(mask) + 1}
    own |= {"shift_scale": scale, "shift_bend": bend}
    return {"lkj_eta": 0} | data | sds | own | format_data(model, weights, is_pooled)


def target(
    program: str,
    responses: np.ndarray,
    model: IrtModel,
    settings: s.Bayesian,
    weights: Weights | None = None,
    shifted: Shifted | None = None,
) -> Target:
    """Without `weights`, the 2PL on the parameters of the paper's programs."""
    prior = prior_of(program, settings)
    free, shares_slope = free_items(model), model.shares_slope.any()
    is_pooled = prior.family != hyperpriors.FIXED and bool(free["beta"].any())
    names = list(HYPERPARAMETERS) if is_pooled else []
    is_free = np.full(len(HYPERPARAMETERS), is_pooled)
    is_free[0] = shares_slope or (is_pooled and free["alpha"].any())
    if is_pooled and not free["alpha"].any():
        names = ["mu_alpha"] * bool(shares_slope) + ["mu_beta", "tau_beta"]
        is_wishart = prior.family == hyperpriors.INVERSE_WISHART
        is_free[2:] = False, not is_wishart, is_wishart
        if is_wishart:  # this leaves tau_beta the prior that it has in two dimensions
            prior = prior._replace(shape=prior.shape - 2)
    reported = {name: HYPERPARAMETERS.index(name) for name in names}
    if weights is None:
        return Target(responses, model, ItemPrior(PAPER, lambda: prior, is_free, reported))

    def new_data() -> PartialPrior:
        rows = aligned_zeros(6, padded(model.n_items))
        rows[:2, : model.n_items] = weights["alpha"], weights["beta"]
        return PartialPrior(prior, rows[:2], rows[2:])

    item_prior = ItemPrior(PARTIAL, new_data, is_free, reported)
    return Target(responses, model, item_prior, weights, is_pooled, shifted=shifted)


def _weights(
    program: str,
    responses: np.ndarray,
    model: IrtModel,
    settings: s.Bayesian,
    seed: np.random.SeedSequence,
    shifted: Shifted | None,
) -> Weights:
    """The centered programs keep alpha and beta so. All else is as a trial run suggests."""
    weights = first_weights(model, responses)
    centered = of_free(model, dict.fromkeys(("alpha", "beta"), np.ones(model.n_items)))
    fixed = {} if program in ("noncentered", "any_model") else centered
    if program == "nonhierarchical" or fixed.keys() == weights.keys():
        return weights | fixed
    trial = partial(target, program, responses, model, settings, shifted=shifted)
    return numba_engine.trial_weights(trial, weights | fixed, settings, seed) | fixed


def _fit(
    program: str,
    responses: Responses,
    model: IrtModel,
    settings: s.Bayesian,
    seed: np.random.SeedSequence,
    runtime: Runtime,
    shifted: Shifted | None = None,
) -> Fit:
    check_sampled(model)
    answers = responses.values
    weights = (
        None
        if model.is_plain_two_pl and program != "any_model"
        else _weights(program, answers, model, settings, seed, shifted)
    )
    if settings.engine == "numba":
        aim = target(program, answers, model, settings, weights, shifted)
        sample = partial(numba_engine.sample, aim)
    else:
        from irtstudy.estimators.bayes import stan_engine

        data = stan_data(program, answers, settings)
        if weights is not None:
            data, program = any_model_data(data, model, weights, shifted), "any_model"
        sample = partial(stan_engine.sample, stan_engine.built_in_executable(program), data)
    return summarise(lambda: as_reported(sample(settings, seed, runtime), model), model)


noncentered = partial(_fit, "noncentered")
centered = partial(_fit, "centered")
partly_centered = partial(_fit, "any_model")
inverse_wishart = partial(_fit, "inverse_wishart")
nonhierarchical = partial(_fit, "nonhierarchical")
