"""Finding booklets from who answered what. A form is the set of a booklet's items.

Persons leave out items of their form, but answer none outside it. So each of two booklets must have
items that nobody answered in the other. Omissions and stopping early never give that.
"""

from typing import NamedTuple

import numpy as np

_FEWEST_OWN_ITEMS, _FEWEST_PERSONS, _MOST_BOOKLETS = 3, 8, 100
_MOST_FALSE_STARTS, _MOST_STRAYS = 3, 0.05
# The shares of a booklet's takers who answered an item that is surely in it, and surely not.
_INSIDE, _OUTSIDE = 0.3, 0.03
_CHUNK_CELLS = 1_000_000


class Booklets(NamedTuple):
    booklet: np.ndarray  # each person's
    is_sure: np.ndarray  # whether the person answered an item that rules out each other booklet
    forms: np.ndarray  # booklets x items


def find_booklets(responses: np.ndarray) -> Booklets | None:
    answered = ~np.isnan(responses, order="C")
    if answered.all():
        return None
    forms = _common_forms(answered)
    rates = np.where(forms, 0.9, 0.0)
    sizes = np.arange(len(forms))[::-1]
    # The first round mends forms that a few persons gave, and the second is judged.
    for n_round in range(_MOST_BOOKLETS):
        kept = _distinct(rates, sizes)
        if len(kept) < 2:
            return None
        if n_round > 1 and len(kept) == len(rates):
            break
        booklet, is_sure = _assign(answered, rates[kept])
        sizes = np.bincount(booklet, minlength=len(kept))
        rates = _rates(answered, booklet, sizes) * (sizes >= _FEWEST_PERSONS)[:, None]
    # The paths of an adaptive test fall into clusters too, but their edges are vague.
    if sizes @ (rates * (rates <= _INSIDE)).sum(axis=1) > _MOST_STRAYS * sizes @ rates.sum(axis=1):
        return None
    order = np.unique(booklet, return_index=True)[1].argsort()
    return Booklets(order.argsort()[booklet], is_sure, rates[order] > _INSIDE)


def forms_of(answered: np.ndarray, group: np.ndarray) -> np.ndarray:
    return _rates(answered, group, np.bincount(group)) > _INSIDE


def _rates(answered: np.ndarray, group: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    parts = np.split(answered[group.argsort()], sizes.cumsum()[:-1])
    return np.array([part.sum(axis=0, dtype=np.int32) for part in parts]) / sizes.clip(1)[:, None]


def _common_forms(answered: np.ndarray) -> np.ndarray:
    """Take a person whom no form covers yet. The items of those most like them are a new form."""
    bits, rows = _packed(answered), np.arange(len(answered))
    lengths = _count(bits)
    forms, false_starts = list[np.ndarray](), 0
    while len(rows) >= _FEWEST_PERSONS and false_starts < _MOST_FALSE_STARTS:
        if len(forms) == _MOST_BOOKLETS:
            return answered[:0]
        # The very longest pattern may be a stray's, and a short one fits many forms.
        place = len(rows) * 3 // 4
        start = lengths.argpartition(place)[place]
        likeness = _count(bits & bits[:, [start]]) - lengths / (answered.shape[1] + 1)
        nearest = likeness.argpartition(-_FEWEST_PERSONS)[-_FEWEST_PERSONS:]
        form = answered[rows[nearest]].mean(axis=0) > _INSIDE
        is_left = _count(bits & ~_packed(form[None])) >= _FEWEST_OWN_ITEMS
        if len(rows) - is_left.sum() >= _FEWEST_PERSONS:
            forms.append(form)
        else:
            false_starts += 1
        is_left[start] = False
        bits, rows, lengths = bits[:, is_left], rows[is_left], lengths[is_left]
    if len(rows) > _FEWEST_PERSONS + _MOST_STRAYS * len(answered):
        return answered[:0]
    return np.array(forms, bool).reshape(-1, answered.shape[1])


def _packed(mask: np.ndarray) -> np.ndarray:
    """Words x rows, with 64 items to a word."""
    padded = np.zeros((len(mask), -(-mask.shape[1] // 64) * 64), bool)
    padded[:, : mask.shape[1]] = mask
    return np.packbits(padded).view(np.uint64).reshape(len(mask), -1).T.copy()


def _count(bits: np.ndarray) -> np.ndarray:
    return np.bitwise_count(bits).sum(axis=0, dtype=np.int32)


def _distinct(rates: np.ndarray, sizes: np.ndarray) -> list[int]:
    """Of two forms that lack items of their own, the one with more takers stays."""
    own = (rates > _INSIDE).astype(np.float32) @ (rates < _OUTSIDE).T
    are_distinct = np.minimum(own, own.T) >= _FEWEST_OWN_ITEMS
    kept = list[int]()
    for form in np.argsort(-sizes):
        if are_distinct[form, kept].all():
            kept.append(form)
    return kept


def _assign(answered: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each person's likeliest booklet, and whether it is sure."""
    outside = (rates < _OUTSIDE).astype(np.float32)
    # Blanks only decide among the forms that hold the most of a person's answers.
    log_blanks = np.log1p(-rates.clip(max=0.99)).astype(np.float32)
    parts = []
    for part in np.array_split(answered, 1 + answered.size // _CHUNK_CELLS):
        ones = part.astype(np.float32).T
        n_outside = outside @ ones
        fits = n_outside == n_outside.min(axis=0)
        log_odds = log_blanks.sum(axis=1, keepdims=True) - log_blanks @ ones
        booklet = np.where(fits, log_odds, -np.inf).argmax(axis=0)
        parts.append((booklet, fits.sum(axis=0) == 1))
    booklet, is_sure = map(np.concatenate, zip(*parts, strict=True))
    return booklet, is_sure
