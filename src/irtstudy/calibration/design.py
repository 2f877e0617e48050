"""Patterns of answers that give no scale, or more than one."""

import numpy as np

from irtstudy.errors import InputError, listed


def check_design(responses: np.ndarray, names: list[str], is_bayesian: bool) -> list[str]:
    """Refuse what cannot be calibrated, and return warnings about what can."""
    if min(responses.shape) < 2:
        raise InputError(
            "A calibration needs at least 2 persons and 2 items with answers; "
            f"there are {len(responses)} and {len(names)}."
        )
    for code, meaning in ((1, "right"), (0, "wrong")):
        if not (responses == code).any():
            raise InputError(
                f"No answer in the data is {meaning}. Empty cells and --missing codes count as "
                f"not answered, so write {code} for a {meaning} answer, or check --key."
            )
    linked = _linked_to_first(~np.isnan(responses))
    if linked.all():
        return []
    few, many = sorted((list(np.array(names)[side]) for side in (linked, ~linked)), key=len)
    gap = f"Nobody answered both one of {listed(few, 6)} and one of {listed(many, 6)}."
    if not is_bayesian:  # whose slopes could then point opposite ways in the two sets
        raise InputError(f"{gap} Calibrate them apart with --items, or use the default method.")
    return [f"{gap} They share a scale only if those who took them are equally able."]


def _linked_to_first(answered: np.ndarray) -> np.ndarray:
    """The items that a chain of persons and items connects with the first."""
    linked = np.arange(answered.shape[1]) == 0
    while True:
        reached = answered[answered[:, linked].any(axis=1)].any(axis=0)
        if (reached == linked).all():
            return linked
        linked = reached
