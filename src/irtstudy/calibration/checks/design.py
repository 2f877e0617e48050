"""Patterns of answers that give no scale or more than one, or that a method cannot take."""

from itertools import compress

import numpy as np

from irtstudy.errors import InputError, listed
from irtstudy.estimators.methods import find_method
from irtstudy.models.population import Population
from irtstudy.numerics.linkage import linked_sets, n_together

FEWEST_ITEMS = 3
ADAPTIVE = "Which items a person got depends on their answers, as in an adaptive test"


def check_design(
    responses: np.ndarray, names: list[str], is_bayesian: bool, is_ordered: bool = False
) -> list[str]:
    """Refuse what cannot be calibrated, and return warnings about what can."""
    if min(responses.shape) < 2:
        raise InputError(
            "A calibration needs at least 2 persons and 2 items with answers; "
            f"there are {len(responses)} and {len(names)}."
        )
    for code, meaning in ((1, "right"), (0, "wrong")):
        if not is_ordered and not (responses == code).any():
            raise InputError(
                f"No answer in the data is {meaning}. Empty cells and --missing codes count as "
                f"not answered, so write {code} for a {meaning} answer, or check --key."
            )
    together = n_together(~np.isnan(responses))
    varies = np.fmax.reduce(responses) > np.fmin.reduce(responses)
    most = np.bincount(linked_sets(together[np.ix_(varies, varies)]), minlength=1).max()
    if most < FEWEST_ITEMS:
        kinds = "different" if is_ordered else "both right and wrong"
        raise InputError(
            f"Too few items to identify the model: it needs {FEWEST_ITEMS} that have {kinds} "
            f"answers and are linked by common persons, and there are {most}. "
            "Add items, or check --items."
        )
    linked = linked_sets(together) == 0
    if linked.all():
        return []
    few, many = sorted((list(np.array(names)[side]) for side in (linked, ~linked)), key=len)
    gap = f"Nobody answered both one of {listed(few, 6)} and one of {listed(many, 6)}."
    if not is_bayesian:  # whose slopes could then point opposite ways in the two sets
        raise InputError(f"{gap} Calibrate them apart with --items, or use the default method.")
    return [f"{gap} They share a scale only if those who took them are equally able."]


def check_links(
    population: Population, names: list[str], responses: np.ndarray, is_anchor: np.ndarray | None
) -> None:
    """Refuse groups whose ability cannot be told from the difficulty of their items."""
    if apart := list(compress(names, population.unlinked(responses, is_anchor))):
        others = "the other groups" if is_anchor is None else "the anchors"
        raise InputError(
            f"--group: no common item links {listed(apart, 6)} to {others}, so an abler group "
            "cannot be told from easier items. Add items that both took, or calibrate them apart."
        )


def check_method(
    method: str, responses: np.ndarray, names: list[str], adaptive: bool, has_cohorts: bool
) -> None:
    """Refuse a method that answers missing in this way would bias."""
    entry, cause = find_method(method), ""
    if entry.suits_adaptive_tests or not np.isnan(responses).any():
        return
    if adaptive:
        cause = ADAPTIVE
    elif entry.fits_factor_models and has_cohorts:
        cause = "The booklets went to persons who differ in ability"
    elif entry.fits_factor_models:
        from irtstudy.estimators.ordinal.checks.conditional_items import conditional_items
        from irtstudy.estimators.ordinal.tables import PairTables, as_bytes

        if found := conditional_items(PairTables([as_bytes(responses)])):
            items = listed([names[item] for item in found.items], 6)
            cause = f"Whether a person answered {items} depends on their other answers, as in an "
            cause += "adaptive test or with skip logic"
    if cause:
        raise InputError(
            f"{cause}, and {method} gives wrong slopes there. Use the default method, or mml."
        )
