"""One row for each item: its parameters, its classical statistics, its fit, and flags."""

import numpy as np
import pandas as pd

from irtstudy.calibration.checks import Checks
from irtstudy.calibration.classical import item_rest_correlations
from irtstudy.calibration.keying import Keying
from irtstudy.estimators.result import INTERVAL, Estimate, Fit, Status

FEW_ANSWERS = 20
_ALIKE_BEYOND_CHANCE = 5  # right answers, and wrong ones


def estimate_columns(name: str, estimate: Estimate) -> dict[str, np.ndarray]:
    parts = {"": estimate.value, "_sd": estimate.sd, "_lower": estimate.lower}
    return {name + suffix: x for suffix, x in (parts | {"_upper": estimate.upper}).items()}


def items_not_to_fit(frame: pd.DataFrame) -> dict[str, str]:
    """With the flag of each. A copy of an item would send the slopes of both to infinity."""
    unfit, first_with = {}, dict[bytes, str]()
    for name, answers in frame.items():
        right, wrong = answers.to_numpy() == 1, answers.to_numpy() == 0
        original = first_with.setdefault(np.packbits([right, wrong]).tobytes(), name)
        if not (right | wrong).any():
            unfit[name] = "no answers"
        elif original != name and min(right.sum(), wrong.sum()) >= _ALIKE_BEYOND_CHANCE:
            unfit[name] = f"left out as a copy of {original}"
    return unfit


def with_unfitted(table: pd.DataFrame, frame: pd.DataFrame, unfit: dict[str, str]) -> pd.DataFrame:
    """`table` with a row for each of `frame`'s items, in its order."""
    whole = table.set_index("item").reindex(frame.columns.rename("item"))
    whole = whole.assign(n_answered=frame.count(), flags=whole["flags"].fillna(unfit))
    return whole.reset_index()


def item_table(
    names: list[str], responses: np.ndarray, fit: Fit, checks: Checks, keying: Keying
) -> pd.DataFrame:
    estimates = {name: fit.estimates[name] for name in fit.irt_model.names} | _intercepts(fit)
    table = pd.DataFrame(
        {
            "item": names,
            **{k: x for name, e in estimates.items() for k, x in estimate_columns(name, e).items()},
            "n_answered": (~np.isnan(responses)).sum(axis=0),
            "proportion_right": np.nanmean(responses, axis=0),
            "item_rest_correlation": item_rest_correlations(responses),
            "fit_p": checks.fit_p,
            "fit_rmsd": checks.fit_rmsd,
        }
    )
    return table.assign(flags=_flags(table, checks, keying, fit))


def miskeyed(keying: Keying, fit: Fit) -> np.ndarray:
    return keying.is_miskeyed & (fit.status != Status.INADMISSIBLE)


def _intercepts(fit: Fit) -> dict[str, Estimate]:
    """Those of the estimates, and not their own means, so that both forms give the same curve."""
    model = fit.irt_model
    values, draws = model.to_working(fit.item_values[:, 0]), model.to_working(fit.item_draws())

    def estimate(value: np.ndarray, drawn: np.ndarray) -> Estimate:
        if not fit.draws:
            return Estimate.normal(value, np.nan * value)
        return Estimate(value, drawn.std(axis=0, ddof=1), *np.quantile(drawn, INTERVAL, axis=0))

    return {
        n: estimate(values[row], draws[row].astype(float)) for n, row in model.intercepts.items()
    }


def _flags(table: pd.DataFrame, checks: Checks, keying: Keying, fit: Fit) -> list[str]:
    slope, has_few = table[fit.irt_model.slope], table["n_answered"] < FEW_ANSWERS
    rules = {
        "probably miskeyed": miskeyed(keying, fit),
        "nobody right": table["proportion_right"] == 0,
        "everybody right": table["proportion_right"] == 1,
        "too few answers": has_few,
        "barely related to the other items": keying.is_weak & ~keying.is_miskeyed & ~has_few,
        # Two items that depend on each other can pull the scale to themselves, and hide from Q3.
        "suspiciously steep": (slope > max(4, 3 * slope.median()))
        & table["item_rest_correlation"].notna(),
        "fits the model poorly": (table["fit_p"] < 0.025) & (table["fit_rmsd"] > 0.05),
    }
    flags = [[text for text, holds in rules.items() if holds[item]] for item in table.index]
    if fit.fault:
        for item in fit.fault.items:
            flags[item].append(fit.fault.reason)
    partners: dict[int, list[str]] = {}
    for pair in checks.dependent_pairs():
        for item, other in (pair, pair[::-1]):
            partners.setdefault(item, []).append(table["item"][other])
    for item, others in partners.items():
        flags[item].append(f"answered like {', '.join(others[:3])}")
    return ["; ".join(found) for found in flags]
