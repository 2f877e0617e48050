"""Booklets whose takers differ in ability, told from random booklets and from routing."""

import numpy as np

from irtstudy.calibration.booklets.forms import find_booklets, forms_of
from irtstudy.calibration.booklets.gaps import differ_in_ability
from irtstudy.calibration.booklets.routing import FEWEST_LINKS, compare_pairs
from irtstudy.numerics.linkage import linked_sets

__all__ = ["is_routed", "unequal_booklets"]

_MOST_CELLS, _ENOUGH_PERSONS = 4_000_000, 300


def unequal_booklets(responses: np.ndarray, group: np.ndarray | None = None) -> np.ndarray | None:
    """Each person's booklet, from 0 as they first appear, or None if booklets are no groups.

    With `group`, booklets must differ in ability within those groups.
    """
    if (found := find_booklets(responses)) is None:
        return None
    booklet, is_sure, forms = found
    is_linked = forms.astype(np.float32) @ forms.T >= FEWEST_LINKS
    if linked_sets(is_linked).any():
        return None
    rows = _sample(booklet, responses.shape[1])
    group = np.zeros(len(booklet), int) if group is None else group
    # Those who stopped before their booklet shows are often weak. Neither guessing their booklet
    # nor leaving them out may be what makes the gap.
    sure = np.arange(len(booklet))[rows][is_sure[rows]]
    for chosen in [rows] if is_sure.all() else [rows, sure]:
        if not differ_in_ability(responses[chosen], booklet[chosen], group[chosen]):
            return None
    for pair in compare_pairs(responses[sure], booklet[sure], forms):
        if pair.is_routed:
            return None
        is_linked[pair.places, pair.places[::-1]] &= pair.are_cohorts
    return None if linked_sets(is_linked).any() else booklet


def is_routed(responses: np.ndarray, group: np.ndarray) -> bool:
    """Whether the persons' answers clearly chose these groups, whose codes count from 0."""
    rows = _sample(group, responses.shape[1])
    responses, group = responses[rows].astype(np.float32, copy=False), group[rows]
    forms = forms_of(~np.isnan(responses), group)
    return any(
        pair.is_routed for pair in compare_pairs(responses, group, forms, may_be_biased=True)
    )


def _sample(group: np.ndarray, n_items: int) -> np.ndarray | slice:
    """The rows of enough persons to judge by. Small groups stay whole."""
    sizes = np.bincount(group)
    if len(group) * n_items <= _MOST_CELLS:
        return slice(None)
    shares = np.maximum(_MOST_CELLS / n_items / len(group), _ENOUGH_PERSONS / sizes.clip(1))
    return np.flatnonzero(np.random.default_rng(0).random(len(group)) < shares[group])
