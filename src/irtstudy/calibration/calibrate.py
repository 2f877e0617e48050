"""From responses to a calibration."""

import os
import warnings
from dataclasses import astuple, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from irtstudy.calibration.categories import (
    RIGHT_OR_WRONG,
    Scale,
    as_categories,
    find_scales,
    points,
    with_turns,
)
from irtstudy.calibration.checks import check_model
from irtstudy.calibration.classical import cronbach_alpha
from irtstudy.calibration.coherence import Coherence, coherence, fitted_coherence
from irtstudy.calibration.comparison import information_criteria
from irtstudy.calibration.design import ADAPTIVE, check_design, check_method
from irtstudy.calibration.item_table import item_table, items_not_to_fit, miskeyed, with_unfitted
from irtstudy.calibration.keying import check_keying
from irtstudy.calibration.limits import chosen_model, only_given, read_within_limits
from irtstudy.calibration.persons import person_columns
from irtstudy.calibration.result import Calibration
from irtstudy.calibration.storing import to_stored
from irtstudy.calibration.strange_codes import refuse_codes_for_no_answer, refuse_other_codes
from irtstudy.calibration.tuning import (
    DEFAULT_METHOD,
    NORMAL_SLOPES,
    fit_responses,
    shortfalls,
)
from irtstudy.errors import InputError, check_seed, listed
from irtstudy.estimators.faults import Cause, Fault
from irtstudy.estimators.item_choice import is_adaptive
from irtstudy.estimators.marginal.scoring import choose_imputations, eap_scores
from irtstudy.estimators.methods import find_method
from irtstudy.estimators.result import Fit, Status
from irtstudy.models.catalogue import DEFAULT_MODEL, ItemModel
from irtstudy.models.irt import IrtModel
from irtstudy.models.items.two_pl import TWO_PL
from irtstudy.models.responses import Responses
from irtstudy.reading.formats import Source
from irtstudy.reading.reader import ResponseReader

_STEP_LIKE_SLOPE, _LEAST_INFORMATION = 12, 0.05
_HYPERPARAMETER_COLUMNS = pd.Index(["parameter", "mean", "sd", "lower", "upper"])
# Replications of the checks. Beside a sampler, many take no time to speak of on small data.
_FEW, _MANY, _CELLS_FOR_MANY = 20, 100, 50_000


def calibrate(
    responses: Source,
    *,
    model: str = DEFAULT_MODEL,
    method: str | None = None,
    engine: str | None = None,
    chains: int | None = None,
    warmup: int | None = None,
    iterations: int | None = None,
    thin: int | None = None,
    guessing_mean: float | None = None,
    guessing_sd: float | None = None,
    seed: int = 0,
    cores: int | None = None,
    progress: bool = False,
    **reading: Any,
) -> Calibration:
    """Fit an item model to a DataFrame, an array or a file of persons x items.

    `model` is 2pl, rasch or 3pl for answers of 1 and 0; graded, gpcm or pcm for ordered categories;
    one of each kind, as in "3pl,gpcm"; or "module:function" for your own.

    The default method is the hierarchical model with half-Cauchy hyperpriors, in whichever of its
    two forms suits the data, or `normal_slopes` where neither does. It samples until R-hat < 1.01
    and ESS > 400, unless any of `chains`, `warmup`, `iterations` (per chain, after warm-up, before
    thinning) and `thin` is given. Each of the result's `warnings` is raised as a RuntimeWarning,
    and a fit that cannot be trusted has `ok` False. Results do not depend on `cores`.
    Other keywords are those of `read_responses`, except `ordinal`.
    """
    mcmc = {"chains": chains, "warmup": warmup, "iterations": iterations, "thin": thin}
    settings = mcmc | {"engine": engine, "guessing_mean": guessing_mean, "guessing_sd": guessing_sd}
    spec, method = chosen_model(model, method, reading)
    reader = ResponseReader(responses, ordinal=spec.is_ordered, **reading)
    frame = read_within_limits(reader, method, settings)
    result = calibrate_frame(frame, reader, spec, method, settings, seed, cores, progress)
    for warning in result.warnings:
        warnings.warn(warning, RuntimeWarning, stacklevel=2)
    return result


def calibrate_frame(
    chosen: pd.DataFrame,
    reader: ResponseReader,
    spec: ItemModel,
    method: str | None,
    settings: dict[str, Any],
    seed: int,
    cores: int | None,
    progress: bool,
) -> Calibration:
    check_seed(seed)
    if cores is not None and cores < 1:
        raise InputError(f"cores is 1 or more, not {cores}.")
    frame = chosen.clip(lower=0) if reader.key else chosen
    answers = frame.to_numpy()
    unfit = items_not_to_fit(answers, reader.items)
    is_fitted = [name not in unfit for name in reader.items]
    names, answers = list(compress(reader.items, is_fitted)), answers[:, is_fitted]
    has_answers = ~np.isnan(answers).all(axis=1)
    is_bayesian = find_method(method or DEFAULT_METHOD).is_bayesian
    cautions = check_design(answers[has_answers], names, is_bayesian, spec.is_ordered)
    adaptive = is_adaptive(answers[has_answers])
    if method:
        check_method(method, answers[has_answers], names, adaptive)
    elif adaptive:
        method = "mml" if spec.has_one_slope else NORMAL_SLOPES
    scales = _scales(answers, frame.index, names, reader, spec, method, adaptive)
    everyone = as_categories(answers, scales)
    data = Responses(everyone, np.array([len(s.codes) for s in scales])).of_persons(has_answers)
    responses, model = data.values, spec.build(data.declared)
    together = None if adaptive else coherence(responses)
    cores, is_futile = cores or os.cpu_count() or 1, together == Coherence.NONE
    runs = fit_responses(
        data, model, method, only_given(settings), seed, cores, progress, is_futile
    )
    method, fit = runs[-1].method, _with_items_named(runs[-1].fit, names)
    if not fit.estimates or not model.is_known(fit.item_values[:, 0]).any():
        advice = " Leave out such items with --items, or use the default method."
        advice = f" {ADAPTIVE}, which leaves some items few answers." * adaptive + advice
        advice *= bool(fit.fault and fit.fault.items)
        raise InputError(f"{method} gives no estimates: {fit.reason}.{advice}")
    values, draws = fit.item_values, fit.item_draws()
    together = together or fitted_coherence(draws[0])
    # Reversed items can cancel the others, and leave a common slope of 0.
    if spec.has_one_slope and model.peak_information(values).sum() < _LEAST_INFORMATION:
        together = Coherence.NONE
    if together == Coherence.NONE:
        fit = fit.with_fault(Fault(Cause.NOTHING_TOGETHER))

    imputations = _imputations(model, values, draws)
    replications = _MANY if fit.sampler and responses.size < _CELLS_FOR_MANY else _FEW
    checks = check_model(responses, model, draws, np.random.default_rng(seed), replications)
    options = chosen[names].to_numpy()[has_answers] if reader.key else responses
    keying = check_keying(options, model, values)
    items = with_unfitted(item_table(names, responses, scales, fit, checks, keying), frame, unfit)
    fixed = eap_scores(everyone, model, values)
    persons = person_columns(frame.index, everyone, points(answers, scales), model, imputations)
    persons |= {"theta_fixed": fixed.value, "theta_fixed_sd": fixed.sd}
    is_against, is_binary = miskeyed(keying, fit), model.n_categories == 2
    suspects = list(compress(names, is_against & is_binary))
    if against := list(compress(names, is_against & ~is_binary)):
        cautions.append(
            f"Probably reversed: {listed(against)}. Higher answers go with lower scores there. "
            "Recode the item, or use the model graded, which turns such items round."
        )
    summary = reader.summary
    if turned := [name for name, scale in zip(names, scales, strict=True) if scale.is_turned]:
        note = f"Turned round, as worded in reverse: {listed(turned, len(turned))}."
        summary = replace(summary, notes=[*summary.notes, note])
    criteria = information_criteria(fit, len(responses)) if method == "mml" else {}
    verdict = {"status": str(fit.status), "reason": fit.reason, "adaptive": adaptive}
    return Calibration(
        items=items,
        persons=pd.DataFrame(persons),
        hyperparameters=_hyperparameters(fit),
        diagnostics=verdict | _diagnostics(fit) | criteria,
        reliability={
            "empirical": _empirical_reliability(fixed.value[has_answers], fixed.sd[has_answers]),
            "cronbach_alpha": cronbach_alpha(responses),
        },
        warnings=_warnings(fit, suspects, together, adaptive, int((~has_answers).sum())) + cautions,
        seed=seed,
        runs=[
            {"method": r.method, "settings": r.settings.identity(), **_diagnostics(r.fit)}
            for r in runs
        ],
        data=summary,
        stored=to_stored(
            reader, spec, method, fit, dict(zip(names, scales, strict=True)), imputations
        ),
        responses=responses,
        fit=fit,
        checks=checks,
    )


def _scales(
    answers: np.ndarray,
    ids: pd.Index,
    names: list[str],
    reader: ResponseReader,
    spec: ItemModel,
    method: str | None,
    adaptive: bool,
) -> list[Scale]:
    if not spec.is_ordered:
        return [RIGHT_OR_WRONG] * answers.shape[1]
    declared = range(1, len(reader.categories) + 1) if reader.categories else None
    # Without a prior, a category that nobody chose has no finite estimate.
    may_drop = method == "mml" and not spec.own
    # An item left with two categories is a 2PL item, and must not be taken for one with guessing.
    scales = find_scales(
        answers, declared, (2 + (spec.first.binary != TWO_PL)) if may_drop else np.inf
    )
    refuse_other_codes(answers, scales, ids, names)
    if not (declared or adaptive):
        refuse_codes_for_no_answer(answers, ids, names, reader.missing)
    if spec.turns_items and not adaptive:
        return with_turns(as_categories(answers, scales), scales)
    return scales


def _imputations(model: IrtModel, values: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """A faulty item's slope can have a tail of hundreds, whose mean would distort every draw."""
    capped = draws.copy("K")
    capped[0] = np.minimum(draws[0], _STEP_LIKE_SLOPE)
    chosen = choose_imputations(model, capped, model.is_known(values[:, 0]))
    return draws if chosen is None else chosen


def _diagnostics(fit: Fit) -> dict[str, float]:
    return {name: int(x) if x % 1 == 0 else float(x) for name, x in fit.diagnostics.items()}


def _with_items_named(fit: Fit, names: list[str]) -> Fit:
    if not (fit.fault and fit.fault.items):
        return fit
    return replace(fit, reason=f"{fit.reason}: {listed([names[i] for i in fit.fault.items])}")


def _hyperparameters(fit: Fit) -> pd.DataFrame:
    rows = [
        (name, *np.concatenate(astuple(estimate)))
        for name, estimate in fit.estimates.items()
        if len(estimate.value) == 1
    ]
    return pd.DataFrame(rows, columns=_HYPERPARAMETER_COLUMNS)


def _empirical_reliability(theta: np.ndarray, sd: np.ndarray) -> float:
    spread = theta.var(ddof=1)
    return float(spread / (spread + np.mean(sd**2)))


def _warnings(
    fit: Fit, suspects: list[str], together: Coherence, adaptive: bool, n_unscored: int
) -> list[str]:
    found = []
    if fit.status != Status.OK:
        advice = ""
        if adaptive:
            advice = f" {ADAPTIVE}. Such a test tells little about the slopes: add persons, or "
            advice += "give each person some of the items at random."
        elif together == Coherence.NONE:
            advice = (
                " Check the key, any reversed items, and that each row holds one person's answers."
            )
        found.append(f"Do not use these results. The fit is {fit.status}: {fit.reason}.{advice}")
    elif missed := shortfalls(fit):
        found.append(f"Sampling fell short of the targets: {'; '.join(missed)}.")
    if together == Coherence.UNSHOWN:
        found.append("There are too few answers to show that the items measure anything together.")
    if suspects:
        found.append(
            f"Probably miskeyed: {listed(suspects)}. Stronger examinees preferred another "
            "answer there. Correct the key or leave the item out, and calibrate again."
        )
    if n_unscored:
        found.append(f"Persons without answers, marked as not scored: {n_unscored:,}.")
    return found
