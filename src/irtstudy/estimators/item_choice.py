"""What the pattern of who was asked what shows. Responses are persons x items, NaN if not asked."""

import numpy as np

from irtstudy.models.population import members

# Omitted answers and cohorts of unequal ability give correlations of up to about 0.25.
NOTABLE_CORRELATION = 0.33
_MOST_PERSONS = 5000


def placement(responses: np.ndarray) -> np.ndarray:
    """Where each item lies, from those asked of the weakest to those asked of the strongest.

    It is the first axis of a correspondence analysis of "was asked", with mean 0 and SD 1.
    """
    return _axis(responses)[0]


def exposure(responses: np.ndarray) -> np.ndarray:
    """The log of how often each item was asked, centred, with an SD of at most 1."""
    logs = np.log((~np.isnan(responses)).sum(axis=0).clip(1))
    return (logs - logs.mean()) / max(logs.std(), 0.5)


def is_adaptive(responses: np.ndarray, group: np.ndarray | None = None) -> bool:
    """Whether the items that persons got follow how well they answered, within any groups."""
    rows: slice | np.ndarray = slice(None)
    if len(responses) > _MOST_PERSONS:
        rows = np.random.default_rng(0).choice(len(responses), _MOST_PERSONS, replace=False)
    _, correlation, z = _axis(responses[rows], None if group is None else group[rows])
    return bool(correlation > NOTABLE_CORRELATION and z > 3)


def asked_and_deviations(
    responses: np.ndarray, dtype: type = float
) -> tuple[np.ndarray, np.ndarray]:
    """1 where asked, and there the answer less its item's mean. Both are 0 elsewhere."""
    asked: np.ndarray = (~np.isnan(responses)).astype(dtype)
    deviations = np.fmax(responses, 0, dtype=dtype)
    deviations += np.fmin(responses, 0)  # with no branches, this is faster than np.where
    deviations -= deviations.sum(axis=0) / asked.sum(axis=0).clip(1)
    deviations *= asked
    return asked, deviations


def _axis(
    responses: np.ndarray, group: np.ndarray | None = None
) -> tuple[np.ndarray, float, float]:
    """The items' places; the correlation of persons' places with their success; its z."""
    unplaced = np.zeros(responses.shape[1]), 0.0, 0.0
    if not np.isnan(responses).any():
        return unplaced
    has_answers = ~np.isnan(responses).all(axis=1)
    responses = responses[has_answers]
    parts = [responses] if group is None else [responses[x] for x in members(group[has_answers])]
    blocks = list(map(asked_and_deviations, parts))
    counts = np.array([asked.sum(axis=0) for asked, _ in blocks])
    by_item = counts.sum(axis=0).clip(1)
    scaled = np.concatenate([asked / np.sqrt(asked.sum(axis=1))[:, None] for asked, _ in blocks])
    scaled /= np.sqrt(by_item)
    # The axes that only tell the groups apart, or without groups nobody.
    trivial = np.sqrt(counts / counts.sum(axis=1, keepdims=True) * (counts / by_item))
    values, vectors = np.linalg.eigh(scaled.T @ scaled - trivial.T @ trivial)
    places = vectors[:, -1] / np.sqrt(by_item)
    shares, spreads = zip(*(_covariance(*block, places) for block in blocks), strict=True)
    if values[-1] < 1e-9 or not sum(spreads):
        return unplaced
    each = np.concatenate(shares)
    correlation = each.sum() / sum(spreads)
    z = abs(each.mean()) / (each.std() + 1e-12) * np.sqrt(len(each))
    places = (places - places.mean()) / places.std()
    return np.copysign(1, correlation) * places, abs(correlation), z


def _covariance(
    asked: np.ndarray, deviations: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each person's share in the covariance of place and success, and the most they can sum to."""
    by_item = asked.sum(axis=0).clip(1)
    # The items that most persons got come early in the test, where an answer decides the most.
    deviations = deviations * (by_item / len(asked)) ** 2
    success, reached = deviations.sum(axis=1), asked @ places / asked.sum(axis=1)
    shares = reached * success - deviations @ (reached @ asked / by_item)
    return shares, len(asked) * reached.std() * success.std()
