"""Faults and remarks in the user's names."""

import numpy as np

from irtstudy.errors import listed
from irtstudy.estimators.faults import Cause, Fault
from irtstudy.estimators.ordinal.checks.direction import clearly_against
from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.factor_analysis.specification import Specification

_ADVICE = {
    Cause.CONSTANT_ITEM: "Fewer than two different answers to {items}. Take them out of the model.",
    Cause.NOT_IDENTIFIED: "The model is not identified at {factors} (items {items}). A factor "
    "needs three items, or two and a free correlation with another factor; a factor whose items "
    "all belong to another needs a correlation of 0 with it; and common items must link all "
    "booklets. Mend the model, or leave factors out (--factors).",
    Cause.NO_RESIDUAL_VARIANCE: "Boundary solution: no residual variance is left in {items}. "
    "Look for an item that repeats another, or a factor with too few items.",
    Cause.COLLAPSED_FACTORS: "Boundary solution: the correlations of {factors} "
    "are not positive definite, so the data cannot tell these factors apart. Merge them, or leave "
    "some out (--factors).",
    Cause.PERFECT_PAIR: "A correlation beyond 0.99 among {items}. Keep one item of each such pair.",
    Cause.SINGULAR: "The data do not determine the estimates: "
    "their information is singular. Look for a factor whose loadings are near 0, or one of two "
    "items that correlates with no other.",
    Cause.CONDITIONAL_ITEMS: "Whether a person answered {items} depends on their other "
    "answers, as with skip logic or in an adaptive test. That biases every estimator here. Take "
    "those items out of the model or, for right and wrong answers, use calibrate.",
    Cause.NO_CONVERGENCE: "The estimates did not converge. The estimator pairwise is the surest; "
    "if it fails too, look for a factor whose loadings are near 0.",
}


def explain(fault: Fault, spec: Specification) -> str:
    return _ADVICE[fault.cause].format(
        items=listed([spec.items[index] for index in fault.items]),
        factors=listed([spec.factors[index] for index in fault.factors]),
    )


def remarks(
    spec: Specification, tables: PairTables, structure: np.ndarray, diagnostics: dict[str, float]
) -> list[str]:
    """What a user should know of a fit, though none of it is a fault."""
    model, items = spec.model, np.array(spec.items)
    scale = np.unique(np.concatenate(tables.categories))
    gaps = [
        np.count_nonzero((scale >= used[0]) & (scale <= used[-1])) > len(used)
        for used in tables.categories
    ]
    against = clearly_against(structure, tables, model)
    keyed = (model.pattern < 0).any()
    reverse = "Loadings against the key" if keyed else "Negative loadings (reverse-keyed items)"
    found = {
        "Items with an unused category, whose thresholds divide the used ones": items[gaps],
        reverse: items[np.unique(model.items[against])],
    }
    notes = [f"{what}: {listed(list(names))}." for what, names in found.items() if len(names)]
    if apart := len(items) * (len(items) - 1) // 2 - len(tables.pairs):
        notes.append(f"Pairs of items that nobody answered together, left out: {apart:,}.")
    if "finished_by_newton" in diagnostics:
        notes.append("Sampling did not settle this fit, so these are the estimates of pairwise.")
    return notes
