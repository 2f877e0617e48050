"""One row for each item: its parameters, its classical statistics, its fit, and flags."""

from dataclasses import replace

import numpy as np
import pandas as pd

from irtstudy.calibration.categories import Scale
from irtstudy.calibration.checks.classical import item_rest_correlations
from irtstudy.calibration.checks.item_fit import Checks
from irtstudy.calibration.checks.keying import Keying
from irtstudy.estimators.bayes.summary import summary_of
from irtstudy.estimators.result import Estimate, Fit, Status

FEW_ANSWERS = 20
TURNED, UNCHOSEN = "turned round", "nobody chose"
_ALIKE_BEYOND_CHANCE = 5  # answers other than the commonest
_NONE = 127


def estimate_columns(name: str, estimate: Estimate) -> dict[str, np.ndarray]:
    parts = {"": estimate.value, "_sd": estimate.sd, "_lower": estimate.lower}
    return {name + suffix: x for suffix, x in (parts | {"_upper": estimate.upper}).items()}


def items_not_to_fit(answers: np.ndarray, names: list[str]) -> dict[str, str]:
    """With the flag of each. A copy of an item would send the slopes of both to infinity."""
    unfit, first_with = {}, dict[bytes, str]()
    for name, own in zip(names, np.fmin(answers.T, _NONE).astype(np.int8, order="C"), strict=True):
        original = first_with.setdefault(own.tobytes(), name)
        if own.min() == _NONE:
            unfit[name] = "no answers"
        elif original != name:
            counts = np.unique(own[own != _NONE], return_counts=True)[1]
            if counts.sum() - counts.max() >= _ALIKE_BEYOND_CHANCE:
                unfit[name] = f"left out as a copy of {original}"
    return unfit


def with_unfitted(table: pd.DataFrame, frame: pd.DataFrame, unfit: dict[str, str]) -> pd.DataFrame:
    """`table` with a row for each of `frame`'s items, in its order."""
    if not unfit:
        return table
    whole = table.set_index("item").reindex(frame.columns.rename("item"))
    whole = whole.assign(n_answered=frame.count(), flags=whole["flags"].fillna(unfit))
    return whole.reset_index()


def item_table(
    names: list[str],
    responses: np.ndarray,
    codes: np.ndarray,
    scales: list[Scale],
    fit: Fit,
    checks: Checks,
    keying: Keying,
) -> pd.DataFrame:
    model = fit.irt_model
    estimates = {name: fit.estimates[name] for name in model.reported_names} | _intercepts(fit)
    columns = {
        **{k: x for name, e in estimates.items() for k, x in estimate_columns(name, e).items()},
        "n_answered": (~np.isnan(responses)).sum(axis=0),
        "proportion_right": np.nanmean(responses, axis=0) / (model.n_categories - 1),
        "item_rest_correlation": item_rest_correlations(responses),
        "fit_p": checks.fit_p,
        "fit_rmsd": checks.fit_rmsd,
    }
    flags = _flags(columns, names, checks, keying, fit)
    for own, scale, answers in zip(flags, scales, codes.T, strict=True):
        own += _scale_flags(scale, answers)
    return pd.DataFrame({"item": names, **columns, "flags": list(map("; ".join, flags))})


def miskeyed(keying: Keying, fit: Fit) -> np.ndarray:
    return keying.is_miskeyed & (fit.status != Status.INADMISSIBLE)


def _intercepts(fit: Fit) -> dict[str, Estimate]:
    """Those of the estimates, and not their own means, so that both forms give the same curve."""
    model = fit.irt_model
    values, draws = (model.intercepts_of(x) for x in (fit.item_values[:, 0], fit.item_draws()))
    return {
        name: replace(summary_of(draws[name][None].astype(float)), value=value)
        if fit.draws
        else Estimate.normal(value, np.nan * value)
        for name, value in values.items()
    }


def _flags(
    table: dict[str, np.ndarray], names: list[str], checks: Checks, keying: Keying, fit: Fit
) -> list[list[str]]:
    slope, has_few = table[fit.irt_model.slope], table["n_answered"] < FEW_ANSWERS
    is_binary, is_against = fit.irt_model.n_categories == 2, miskeyed(keying, fit)
    rules = {
        "probably miskeyed": is_against & is_binary,
        "probably reversed": is_against & ~is_binary,
        "nobody right": (table["proportion_right"] == 0) & is_binary,
        "everybody right": (table["proportion_right"] == 1) & is_binary,
        "too few answers": has_few,
        "barely related to the other items": keying.is_weak & ~keying.is_miskeyed & ~has_few,
        # Two items that depend on each other can pull the scale to themselves, and hide from Q3.
        "suspiciously steep": (slope > max(4, 3 * np.nanmedian(slope)))
        & ~np.isnan(table["item_rest_correlation"]),
        "fits the model poorly": (table["fit_p"] < 0.025) & (table["fit_rmsd"] > 0.05),
    }
    flags = [[text for text, holds in rules.items() if holds[item]] for item in range(len(names))]
    if fit.fault:
        for item in fit.fault.items:
            flags[item].append(fit.fault.reason)
    partners: dict[int, list[str]] = {}
    for pair in checks.dependent_pairs():
        for item, other in (pair, pair[::-1]):
            partners.setdefault(item, []).append(names[other])
    for item, others in partners.items():
        flags[item].append(f"answered like {', '.join(others[:3])}")
    return flags


def _scale_flags(scale: Scale, codes: np.ndarray) -> list[str]:
    low, high = scale.ends
    if high - low < 2:
        return []
    unused = ", ".join(str(code) for code in range(low, high + 1) if code not in codes)
    return [TURNED] * scale.is_turned + [f"{UNCHOSEN} {unused}"] * bool(unused)
