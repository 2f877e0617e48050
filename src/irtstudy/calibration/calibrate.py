"""From responses to a calibration."""

import os
import warnings
from dataclasses import astuple, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from irtstudy.calibration.checks import check_model
from irtstudy.calibration.classical import cronbach_alpha
from irtstudy.calibration.coherence import Coherence, coherence, fitted_coherence
from irtstudy.calibration.design import ADAPTIVE, check_design, check_method
from irtstudy.calibration.item_table import item_table, items_not_to_fit, miskeyed, with_unfitted
from irtstudy.calibration.keying import check_keying
from irtstudy.calibration.persons import person_columns
from irtstudy.calibration.result import Calibration
from irtstudy.calibration.stored import StoredCalibration, StoredItem
from irtstudy.calibration.tuning import (
    DEFAULT_METHOD,
    NORMAL_SLOPES,
    checked_settings,
    fit_responses,
    shortfalls,
)
from irtstudy.errors import InputError, check_seed, listed
from irtstudy.estimators.faults import Cause, Fault
from irtstudy.estimators.item_choice import is_adaptive
from irtstudy.estimators.marginal.scoring import choose_imputations, eap_scores
from irtstudy.estimators.methods import find_method
from irtstudy.estimators.result import Estimate, Fit, Status
from irtstudy.models.irt import IrtModel, two_pl_model
from irtstudy.models.responses import Responses
from irtstudy.reading.formats import Source
from irtstudy.reading.reader import ResponseReader

MAX_ITEMS = 1000
MAX_CELLS = 50_000_000
MAX_MCMC_CELLS, MAX_MCMC_PERSONS = 5_000_000, 50_000
MAX_DRAWN_VALUES = 400_000_000
_STEP_LIKE_SLOPE = 12
_USE_MML = "For more, use --method mml, or calibrate on a sample and score the rest."


def calibrate(
    responses: Source,
    *,
    method: str | None = None,
    engine: str | None = None,
    chains: int | None = None,
    warmup: int | None = None,
    iterations: int | None = None,
    thin: int | None = None,
    seed: int = 0,
    cores: int | None = None,
    progress: bool = False,
    **reading: Any,
) -> Calibration:
    """Fit the 2PL to a DataFrame, an array or a file of persons x items (1, 0 or missing).

    The default method is the hierarchical model with half-Cauchy hyperpriors, in whichever of its
    two forms suits the data, or `normal_slopes` where neither does. It samples until R-hat < 1.01
    and ESS > 400, unless any of `chains`, `warmup`, `iterations` (per chain, after warm-up, before
    thinning) and `thin` is given. Each of the result's `warnings` is raised as a RuntimeWarning,
    and a fit that cannot be trusted has `ok` False. Results do not depend on `cores`.
    Other keywords are those of `read_responses`, except `ordinal`.
    """
    mcmc = {"chains": chains, "warmup": warmup, "iterations": iterations, "thin": thin}
    reader = ResponseReader(responses, ordinal=False, **reading)
    settings = mcmc | {"engine": engine}
    frame = read_within_limits(reader, method, settings)
    result = calibrate_frame(frame, reader, method, settings, seed, cores, progress)
    for warning in result.warnings:
        warnings.warn(warning, RuntimeWarning, stacklevel=2)
    return result


def read_within_limits(
    reader: ResponseReader, method: str | None, settings: dict[str, Any]
) -> pd.DataFrame:
    """All responses, unless they or the settings are more than a calibration can take.

    With a key, each wrong option is a negative number of its own.
    """
    checked = checked_settings(method, _given(settings))
    if len(reader.items) > MAX_ITEMS:
        raise InputError(
            f"There are {len(reader.items):,} items; the limit is {MAX_ITEMS:,}. "
            "Persons belong in rows, and items in columns."
        )
    if not find_method(method or DEFAULT_METHOD).is_bayesian:
        return reader.frame(MAX_CELLS, "Calibrate on a sample, and score the rest.", options=True)
    most = min(MAX_MCMC_CELLS, MAX_MCMC_PERSONS * len(reader.items))
    frame = reader.frame(most, _USE_MML, options=True)
    chain = checked.model_dump()
    values = (
        chain["chains"] * chain["iterations"] // chain["thin"] * (len(frame) + 2 * frame.shape[1])
    )
    if values > MAX_DRAWN_VALUES:
        raise InputError(
            f"The draws would hold {values:,} numbers; the limit is {MAX_DRAWN_VALUES:,}. "
            "Raise --thin."
        )
    return frame


def calibrate_frame(
    chosen: pd.DataFrame,
    reader: ResponseReader,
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
    unfit = items_not_to_fit(frame)
    names = [name for name in frame if name not in unfit]
    everyone = frame[names].to_numpy()
    has_answers = ~np.isnan(everyone).all(axis=1)
    data = Responses.right_or_wrong(everyone).of_persons(has_answers)
    responses = data.values
    cautions = check_design(responses, names, find_method(method or DEFAULT_METHOD).is_bayesian)
    adaptive = is_adaptive(responses)
    if method:
        check_method(method, responses, names, adaptive)
    elif adaptive:
        method = NORMAL_SLOPES
    together = None if adaptive else coherence(responses)
    cores, is_futile = cores or os.cpu_count() or 1, together == Coherence.NONE
    model = two_pl_model(data.n_items)
    runs = fit_responses(data, model, method, _given(settings), seed, cores, progress, is_futile)
    method, fit = runs[-1].method, _with_items_named(runs[-1].fit, names)
    if "theta" not in fit.estimates:
        advice = " Leave out such items with --items, or use the default method."
        advice = f" {ADAPTIVE}, which leaves some items few answers." * adaptive + advice
        advice *= bool(fit.fault and fit.fault.items)
        raise InputError(f"{method} gives no estimates: {fit.reason}.{advice}")
    values, draws = fit.item_values, fit.item_draws()
    together = together or fitted_coherence(draws[0])
    if together == Coherence.NONE:
        fit = fit.with_fault(Fault(Cause.NOTHING_TOGETHER))

    imputations = _imputations(model, values, draws)
    checks = check_model(responses, model, draws, np.random.default_rng(seed))
    options = chosen[names].to_numpy()[has_answers] if reader.key else responses
    keying = check_keying(options, model, values)
    items = with_unfitted(item_table(names, responses, fit, checks, keying), frame, unfit)
    fixed = eap_scores(everyone, model, values)
    persons = pd.DataFrame(person_columns(frame.index, everyone, model, imputations))
    persons = persons.assign(theta_fixed=fixed.value, theta_fixed_sd=fixed.sd)
    stored_items = _stored_items(reader, names, model, values[:, 0], imputations)
    suspects = list(compress(names, miskeyed(keying, fit)))
    verdict = {"status": str(fit.status), "reason": fit.reason, "adaptive": adaptive}
    return Calibration(
        items=items,
        persons=persons,
        hyperparameters=_hyperparameters(fit),
        diagnostics=verdict | _diagnostics(fit),
        reliability={
            "empirical": _empirical_reliability(fit.estimates["theta"]),
            "cronbach_alpha": cronbach_alpha(responses),
        },
        warnings=_warnings(fit, suspects, together, adaptive, int((~has_answers).sum())) + cautions,
        seed=seed,
        runs=[
            {"method": r.method, "settings": r.settings.model_dump(), **_diagnostics(r.fit)}
            for r in runs
        ],
        data=reader.summary,
        stored=StoredCalibration(
            method=method, status=fit.status, reason=fit.reason, items=stored_items
        ),
        fit=fit,
        checks=checks,
    )


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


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


def _stored_items(
    reader: ResponseReader,
    fitted: list[str],
    model: IrtModel,
    values: np.ndarray,
    imputations: np.ndarray,
) -> list[StoredItem]:
    items = {
        name: StoredItem(name=name, key=reader.key.get(name), points=reader.points.get(name))
        for name in reader.items
    }
    for item in np.flatnonzero(model.is_known(values)):
        numbers = model.by_name(values[:, item]), model.by_name(imputations[:, :, item])
        items[fitted[item]] = items[fitted[item]].with_numbers(*numbers)
    return list(items.values())


def _hyperparameters(fit: Fit) -> pd.DataFrame:
    rows = [
        (name, *np.concatenate(astuple(estimate)))
        for name, estimate in fit.estimates.items()
        if len(estimate.value) == 1
    ]
    return pd.DataFrame(rows, columns=["parameter", "mean", "sd", "lower", "upper"])


def _empirical_reliability(theta: Estimate) -> float:
    spread = theta.value.var(ddof=1)
    return float(spread / (spread + np.mean(theta.sd**2)))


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
            advice = " Check the key, and that each row holds one person's answers."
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
