"""From responses to a calibration."""

import warnings
from dataclasses import astuple, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from irtstudy.calibration.categories import (
    points,
)
from irtstudy.calibration.checks.classical import cronbach_alpha
from irtstudy.calibration.checks.coherence import Coherence, coherence, fitted_coherence
from irtstudy.calibration.checks.design import ADAPTIVE
from irtstudy.calibration.checks.item_fit import check_model
from irtstudy.calibration.checks.keying import check_keying
from irtstudy.calibration.comparison import information_criteria
from irtstudy.calibration.groups.grouping import Grouping, in_order_of
from irtstudy.calibration.item_table import item_table, miskeyed, with_unfitted
from irtstudy.calibration.limits import read_within_limits
from irtstudy.calibration.linking.bank_table import bank_table
from irtstudy.calibration.linking.link import Link
from irtstudy.calibration.persons import person_columns
from irtstudy.calibration.request import Request
from irtstudy.calibration.result import Calibration
from irtstudy.calibration.sample import Sample, sample_of
from irtstudy.calibration.storage.storing import to_stored
from irtstudy.calibration.tuning import (
    Run,
    fit_responses,
    shortfalls,
)
from irtstudy.errors import InputError, listed
from irtstudy.estimators.faults import Cause, Fault
from irtstudy.estimators.marginal.scoring import choose_imputations, eap_scores
from irtstudy.estimators.result import Fit, Status
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import REPORTED
from irtstudy.reading.formats import Source
from irtstudy.reading.reader import ResponseReader, Words

_STEP_LIKE_SLOPE, _LEAST_INFORMATION = 12, 0.05
_HYPERPARAMETER_COLUMNS = pd.Index(["parameter", "mean", "sd", "lower", "upper"])
# Replications of the checks. Beside a sampler, many take no time to speak of on small data.
_FEW, _MANY, _CELLS_FOR_MANY = 20, 100, 50_000
_ADVICE = {
    Cause.RUNAWAY_GROUP: "A group's answers are too much alike. Use the default method.",
    Cause.LOST_LINK: "Check that the items' names, key and codes are those of the anchor, and that "
    "a table gives difficulties on the logistic scale.",
}


def calibrate(
    responses: Source,
    *,
    model: str | None = None,
    method: str | None = None,
    group: Any = None,
    reference: Any = None,
    covariates: Words = None,
    anchor: Any = None,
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

    `model` is 2pl (the default), rasch or 3pl for answers of 1 and 0; graded, gpcm or pcm for
    ordered categories; one of each kind, as in "3pl,gpcm"; or "module:function" for your own.

    `group` names a column, and each of its groups gets a mean and an SD; the `reference` has 0 and
    1. Ability is regressed on the columns in `covariates`. `anchor` is an earlier calibration, its
    folder or a table of item parameters, whose scale and model the result takes.

    The default method is the hierarchical model with half-Cauchy hyperpriors, in whichever of its
    two forms suits the data, or `normal_slopes` where neither does. It samples until R-hat < 1.01
    and ESS > 400, unless any of `chains`, `warmup`, `iterations` (per chain, after warm-up, before
    thinning) and `thin` is given. Each of the result's `warnings` is raised as a RuntimeWarning,
    and a fit that cannot be trusted has `ok` False. Results do not depend on `cores`.
    Other keywords are those of `read_responses`, except `ordinal`.
    """
    mcmc = {"chains": chains, "warmup": warmup, "iterations": iterations, "thin": thin}
    settings = mcmc | {"engine": engine, "guessing_mean": guessing_mean, "guessing_sd": guessing_sd}
    grouping = Grouping(in_order_of(responses, group), reference, covariates)
    request = Request.of(model, method, settings, grouping, anchor, seed, cores)
    reader = request.reader(responses, reading)
    result = calibrate_frame(read_within_limits(reader, request), reader, request, progress)
    for warning in result.warnings:
        warnings.warn(warning, RuntimeWarning, stacklevel=2)
    return result


def calibrate_frame(
    chosen: pd.DataFrame, reader: ResponseReader, request: Request, progress: bool
) -> Calibration:
    frame = chosen.clip(lower=0) if reader.key else chosen
    sample = sample_of(frame, reader, request)
    names, has_answers, responses = sample.names, sample.has_answers, sample.data.values
    link = sample.bank and Link.of(sample.bank, names, responses, sample.model)
    model = link.model if link else sample.model
    runs, fit, together = _fitted(sample, model, request, progress)
    method, values, draws = runs[-1].method, fit.item_values, fit.item_draws()

    imputations, rng = _imputations(model, values, draws), np.random.default_rng(request.seed)
    replications = _MANY if fit.sampler and responses.size < _CELLS_FOR_MANY else _FEW
    checks = check_model(responses, model, draws, rng, replications, fit.population_draws())
    options = chosen[names].to_numpy()[has_answers] if reader.key else responses
    keying = check_keying(options, model, values)
    if link:
        fit, imputations = link.with_error(fit, imputations, responses, rng)
    items = item_table(names, responses, sample.answers, sample.scales, fit, checks, keying)
    items = with_unfitted(items, frame, sample.unfit)
    persons = _persons(frame.index, sample, fit, imputations)
    scored = (persons[name][has_answers] for name in ("theta_fixed", "theta_fixed_sd"))
    is_against, is_binary = miskeyed(keying, fit), model.n_categories == 2
    suspects, cautions = list(compress(names, is_against & is_binary)), list(sample.warnings)
    if against := list(compress(names, is_against & ~is_binary)):
        cautions.append(
            f"Probably reversed: {listed(against)}. Higher answers go with lower scores there. "
            "Recode the item, or use the model graded, which turns such items round."
        )
    found = _warnings(fit, suspects, together, sample.is_adaptive, int((~has_answers).sum()))
    notes = [*reader.summary.notes, *sample.notes, *(link.notes() if link else ())]
    criteria = information_criteria(fit, len(responses)) if method == "mml" else {}
    verdict = {"status": str(fit.status), "reason": fit.reason, "adaptive": sample.is_adaptive}
    scales = dict(zip(names, sample.scales, strict=True))
    return Calibration(
        items=bank_table(items, link) if link else items,
        persons=pd.DataFrame(persons),
        hyperparameters=_hyperparameters(fit),
        diagnostics=verdict | _diagnostics(fit) | criteria | (link.diagnostics() if link else {}),
        reliability={
            "empirical": _empirical_reliability(*scored),
            "cronbach_alpha": cronbach_alpha(responses),
        },
        warnings=found + cautions + (link.warnings(reader.key) if link else []),
        seed=request.seed,
        runs=[
            {"method": r.method, "settings": r.settings.identity(), **_diagnostics(r.fit)}
            for r in runs
        ],
        data=replace(reader.summary, notes=notes),
        stored=to_stored(reader, request.spec, method, fit, scales, imputations, sample.bank),
        fitted_names=names,
        membership=sample.groups,
        responses=responses,
        fit=fit,
        checks=checks,
    )


def _fitted(
    sample: Sample, model: IrtModel, request: Request, progress: bool
) -> tuple[list[Run], Fit, Coherence]:
    """All runs, and the last one's fit with the verdict on whether it measures anything."""
    together = None if sample.is_adaptive else coherence(sample.data.values)
    options = request.settings, request.seed, request.cores, progress, together == Coherence.NONE
    runs = fit_responses(sample.data, model, sample.method, *options)
    fit = _with_items_named(runs[-1].fit, sample.names)
    if not fit.estimates or not model.is_known(fit.item_values[:, 0]).any():
        advice = " Leave out such items with --items, or use the default method."
        advice = f" {ADAPTIVE}, which leaves some items few answers." * sample.is_adaptive + advice
        advice *= bool(fit.fault and fit.fault.items)
        raise InputError(f"{runs[-1].method} gives no estimates: {fit.reason}.{advice}")
    together = together or fitted_coherence(fit.item_draws()[0])
    # Reversed items can cancel the others, and leave a common slope of 0.
    has_one_slope = request.spec.has_one_slope
    if has_one_slope and model.peak_information(fit.item_values).sum() < _LEAST_INFORMATION:
        together = Coherence.NONE
    if together == Coherence.NONE:
        fit = fit.with_fault(Fault(Cause.NOTHING_TOGETHER))
    return runs, fit, together


def _persons(ids: pd.Index, sample: Sample, fit: Fit, imputations: np.ndarray) -> dict[str, Any]:
    model, n_right = fit.irt_model, points(sample.answers, sample.scales)
    fixed = eap_scores(sample.everyone, model, fit.item_values)
    columns = person_columns(ids, sample.everyone, n_right, model, imputations)
    columns |= {"theta_fixed": fixed.value, "theta_fixed_sd": fixed.sd}
    if len(sample.groups.names) > 1:
        columns["group"] = np.full(len(ids), "", object)
        columns["group"][sample.has_answers] = sample.groups.labels
    return columns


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
        if len(estimate.value) == 1 and name not in REPORTED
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
        elif fit.fault and fit.fault.cause in _ADVICE:
            advice = f" {_ADVICE[fit.fault.cause]}"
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
