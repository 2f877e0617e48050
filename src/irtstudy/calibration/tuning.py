"""Getting a fit that can be trusted, without asking the user to tune a sampler."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from irtstudy.errors import InputError
from irtstudy.estimators.bayes.diagnostics import effective_sample_size, rank_diagnostics
from irtstudy.estimators.bayes.pools import free_items
from irtstudy.estimators.bayes.rescaling import may_rescale, rescale
from irtstudy.estimators.bayes.sampling import SPREADS, Sample
from irtstudy.estimators.bayes.scale import varying
from irtstudy.estimators.bayes.summary import CONVERGED_RHAT, summarise
from irtstudy.estimators.methods import estimate, find_method
from irtstudy.estimators.result import Fit, Runtime, Status
from irtstudy.estimators.settings import Cauchy, InverseGamma, Marginal, Settings
from irtstudy.models.irt import IrtModel
from irtstudy.models.responses import Responses
from irtstudy.progress import progress_bar
from irtstudy.validation import validate

DEFAULT_METHOD, CENTERED_TWIN = "noncentered_cauchy", "centered_cauchy"
PARTIAL_TWIN = "partial_cauchy"
NORMAL_SLOPES, WITHOUT_FUNNEL = "normal_slopes", "centered_invgamma"
UNPOOLED = "nonhierarchical"
# Beside fixed items, fewer free ones than this say too little about a hierarchy.
_FEWEST_TO_POOL = 5
TARGET_RHAT, TARGET_ESS = 1.01, 400
# Shares of the kept draws: above the first we take smaller steps, above the second a fit fails.
_FEW_DIVERGENCES, _MANY_DIVERGENCES = 0.001, 0.01
_DEFAULTS = {"chains": 4, "warmup": 500, "iterations": 2000}
_PILOT = {"chains": 2, "warmup": 150, "iterations": 150, "thin": 1}
# To an item. With fewer, the centered form is no faster and often diverges.
_PILOT_FROM_ANSWERS = 200
_KEPT_PER_CHAIN = 1000
_SMALLER_STEPS = {0.8: 0.95, 0.95: 0.99}
_MOST_RUNS, _MOST_ITERATIONS = 5, 32_000
# A run is not made longer than this many leapfrog steps a chain: about 15 usual runs.
_MOST_LEAPFROGS = 2_000_000
_PARAMETERS_AT_ONCE = 32  # their transforms stay in the processor's cache
_WILD_SLOPE = 15
_HOPELESS_RHAT = 1.1  # if a second run ends above this as well, a third will not help


@dataclass(frozen=True)
class Run:
    method: str
    settings: Settings
    fit: Fit


def checked_settings(method: str | None, given: dict[str, Any]) -> Settings:
    """A method's settings for real data, with those that the user gave in place."""
    entry = find_method(method or DEFAULT_METHOD)
    for name in (given.keys() & Marginal.model_fields.keys()) - entry.settings.model_fields.keys():
        raise InputError(f"--{name.replace('_', '-')} is a setting of mml alone.")
    if not entry.is_bayesian:
        for name in (name for name in given if name not in entry.settings.model_fields):
            raise InputError(f"{method} draws no chains, so --{name} does not apply.")
        return validate(entry.settings, given)
    values = _DEFAULTS | given
    iterations = validate(entry.settings, {"thin": 1} | values).model_dump()["iterations"]
    return validate(entry.settings, {"thin": max(1, iterations // _KEPT_PER_CHAIN)} | values)


def fit_responses(
    responses: Responses,
    model: IrtModel,
    method: str | None,
    given: dict[str, Any],
    seed: int,
    cores: int,
    progress: bool,
    is_futile: bool = False,
) -> list[Run]:
    """Every run that was made, in order. The last one is the result. Futile data get only one."""
    if (
        method is None
        and model.is_fixed.any()
        and free_items(model)["beta"].sum() < _FEWEST_TO_POOL
    ):
        method = UNPOOLED
    settings = checked_settings(method, given)
    may_adapt = not given.keys() - {"engine"} and not is_futile
    may_switch = method is None and not is_futile

    def run(name: str, settings: Settings, label: str, stream: int) -> Run:
        with progress_bar(label, progress) as advance:
            random = np.random.SeedSequence(seed, spawn_key=(stream,))
            fit = estimate(name, responses, model, settings, random, Runtime(cores, advance))
        return Run(name, settings, fit)

    method = method or DEFAULT_METHOD
    n_answers = np.count_nonzero(~np.isnan(responses.values)) / responses.n_items
    has_choice = may_switch and model.is_plain_two_pl and responses.n_persons >= _PILOT_FROM_ANSWERS
    if has_choice and n_answers < _PILOT_FROM_ANSWERS:
        method = PARTIAL_TWIN  # so few answers pin down a difficulty, but not a slope
    elif has_choice:
        pilot = run(CENTERED_TWIN, settings.model_copy(update=_PILOT), "Trial run", 0)
        method = CENTERED_TWIN if _is_free_of_funnels(pilot.fit) else method
    runs: list[Run] = []
    while True:
        label = method + (f", run {len(runs) + 1}" if runs else "")
        latest = run(method, settings, label, len(runs) + 1)
        if not latest.fit.sampler:
            return [*runs, latest]
        fit = latest.fit
        if isinstance(settings, Cauchy | InverseGamma) and may_rescale(model) and _is_slow(fit):
            fit = _rescaled(fit, settings, np.random.default_rng([seed, len(runs)]))
        runs.append(replace(latest, fit=_with_rank_diagnostics(fit, model, cores)))
        if not may_adapt or fit.status == Status.INADMISSIBLE:
            return runs
        if may_switch and (other := _better_method(runs, model)):
            method, settings = other, checked_settings(other, given)
        elif changes := _remedy(runs):
            settings = settings.model_copy(update=changes)
        else:
            return [*runs[:-1], _judged(runs[-1])]
        runs[-1] = replace(runs[-1], fit=replace(runs[-1].fit, draws={}))  # to free the memory


def shortfalls(fit: Fit, divergent_share: float = _FEW_DIVERGENCES) -> list[str]:
    """How a sampler's run misses the targets."""
    if not fit.sampler:
        return []
    rhat, ess = fit.diagnostics["max_rhat"], fit.diagnostics["min_ess"]
    found = {
        f"R-hat is {rhat:.3f}, not below {TARGET_RHAT}": not rhat < TARGET_RHAT,
        f"the least ESS is {ess:.0f}, not above {TARGET_ESS}": not ess > TARGET_ESS,
        f"{fit.diagnostics['divergences']:.0f} draws diverged": _diverged(fit, divergent_share),
    }
    return [text for text, holds in found.items() if holds]


def _is_free_of_funnels(fit: Fit) -> bool:
    """The centered form mixes several times faster, provided that neither tau can get near 0."""
    if not fit.sampler or _diverged(fit, 0):
        return False
    taus = (fit.draws[name] for name in SPREADS)
    return all(np.quantile(tau, 0.01) > 0.5 * np.median(tau) for tau in taus)


def _is_slow(fit: Fit) -> bool:
    """Ordered items pin down each theta as a long test does, and slow the scale's unit as much."""
    if fit.irt_model.n_categories.max() > 2:
        return True
    locations = fit.draws[fit.irt_model.location]
    return bool(effective_sample_size(locations[..., :100]).min() < 2.5 * TARGET_ESS)


def _rescaled(fit: Fit, settings: Cauchy | InverseGamma, random: np.random.Generator) -> Fit:
    rescale(fit.draws, fit.irt_model, settings, random)
    return summarise(partial(Sample, fit.draws, fit.sampler), fit.irt_model)


def _diverged(fit: Fit, share: float) -> bool:
    return bool(fit.sampler["divergent"].mean() > share)


def _with_rank_diagnostics(fit: Fit, model: IrtModel, cores: int) -> Fit:
    """The targets come with the rank-normalised statistics; studies keep the classic ones."""
    parts = [
        draws[..., start : start + _PARAMETERS_AT_ONCE]
        for draws in varying(fit.draws, model).values()
        for start in range(0, draws.shape[2], _PARAMETERS_AT_ONCE)
    ]
    with ThreadPoolExecutor(cores) as pool:
        rhats, *sizes = map(np.concatenate, zip(*pool.map(rank_diagnostics, parts), strict=True))
    rhat = float(np.nan_to_num(rhats, nan=np.inf, posinf=np.inf).max())
    bulk, tail = (float(np.nan_to_num(size).min()) for size in sizes)
    found = {
        "max_rhat": rhat,
        "min_ess": min(bulk, tail),
        "min_ess_bulk": bulk,
        "min_ess_tail": tail,
    }
    fit = replace(fit, diagnostics=fit.diagnostics | found)
    if fit.status == Status.INADMISSIBLE:
        return fit
    if rhat < CONVERGED_RHAT:
        return replace(fit, status=Status.OK, reason="")
    reason = f"R-hat of {CONVERGED_RHAT} or more: {rhat:.3f}"
    return replace(fit, status=Status.NOT_CONVERGED, reason=reason)


def _better_method(runs: list[Run], model: IrtModel) -> str | None:
    """What the default turns to where tuning the sampler will not do."""
    method, fit = runs[-1].method, runs[-1].fit
    if method == CENTERED_TWIN and _diverged(fit, _FEW_DIVERGENCES):
        return DEFAULT_METHOD
    if method not in (DEFAULT_METHOD, PARTIAL_TWIN):
        return None
    has_failed = bool(shortfalls(fit, _MANY_DIVERGENCES)) and not _remedy(runs)
    if _diverged(fit, _FEW_DIVERGENCES):
        # With few items, a log-normal prior reaches slopes in the hundreds, where chains stick.
        has_small_steps = runs[-1].settings.model_dump()["adapt_delta"] > min(_SMALLER_STEPS)
        # Guessing excuses any right answer, so no step size holds such slopes back.
        runs_away = "guessing" in model.names and _reaches_wild_slopes(fit)
        is_stuck = (has_small_steps or runs_away) and _diverged(fit, _MANY_DIVERGENCES)
        if not (has_failed or is_stuck):
            return None
        free = free_items(model)
        return WITHOUT_FUNNEL if (free["beta"] & ~free["alpha"]).any() else NORMAL_SLOPES
    # Slopes much alike make a funnel of the centered form, and precise difficulties a narrow
    # ridge of the other. The inverse gamma keeps tau out of the funnel.
    crawls = fit.diagnostics["leapfrogs"] > 100 and fit.diagnostics["min_ess"] < TARGET_ESS / 4
    return WITHOUT_FUNNEL if has_failed or crawls else None


def _reaches_wild_slopes(fit: Fit) -> bool:
    return bool(np.quantile(fit.draws[fit.irt_model.slope].max(axis=2), 0.95) > _WILD_SLOPE)


def _is_worth_another(runs: list[Run]) -> bool:
    same_form = [run.fit for run in runs if run.method == runs[-1].method]
    stuck = sum(fit.diagnostics["max_rhat"] > _HOPELESS_RHAT for fit in same_form[-2:]) == 2
    return len(same_form) < _MOST_RUNS and not stuck


def _remedy(runs: list[Run]) -> dict[str, Any]:
    """The settings to change for the next run; none if all is well or nothing more can be done."""
    run = runs[-1]
    now, changes = run.settings.model_dump(), {}
    affordable = min(_MOST_ITERATIONS, int(_MOST_LEAPFROGS / run.fit.diagnostics["leapfrogs"]))
    if affordable < now["iterations"] or not _is_worth_another(runs):
        return {}
    if _diverged(run.fit, _FEW_DIVERGENCES) and now["adapt_delta"] in _SMALLER_STEPS:
        changes["adapt_delta"] = _SMALLER_STEPS[now["adapt_delta"]]
    if shortfalls(run.fit, divergent_share=1):
        wanted = math.ceil(1.5 * TARGET_ESS / max(run.fit.diagnostics["min_ess"], 1))
        factor = min(max(wanted, 2), 4, affordable // now["iterations"])
        if factor > 1:
            iterations = factor * now["iterations"]
            thin = max(1, iterations // _KEPT_PER_CHAIN)
            changes |= {"iterations": iterations, "thin": thin, "warmup": 2 * now["warmup"]}
    return changes


def _judged(run: Run) -> Run:
    if missed := shortfalls(run.fit, _MANY_DIVERGENCES):
        reason = f"off target, and more sampling is unlikely to help: {'; '.join(missed)}"
        return replace(run, fit=replace(run.fit, status=Status.NOT_CONVERGED, reason=reason))
    return run
