"""What the pattern of who was asked what shows. Responses are persons x items, NaN if not asked."""

import numpy as np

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


def is_adaptive(responses: np.ndarray) -> bool:
    """Whether the items that persons got follow how well they answered."""
    _, correlation, z = _axis(_sample(responses))
    return bool(correlation > NOTABLE_CORRELATION and z > 3)


def _sample(responses: np.ndarray) -> np.ndarray:
    if len(responses) <= _MOST_PERSONS:
        return responses
    return responses[np.random.default_rng(0).choice(len(responses), _MOST_PERSONS, replace=False)]


def asked_and_deviations(responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """1 where asked, and there the answer less its item's mean. Both are 0 elsewhere."""
    asked = ~np.isnan(responses)
    answers = np.where(asked, responses, 0).astype(float)
    return asked * 1.0, asked * (answers - answers.sum(axis=0) / asked.sum(axis=0).clip(1))


def _axis(responses: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The items' places; the correlation of persons' places with their success; its z."""
    unplaced = np.zeros(responses.shape[1]), 0.0, 0.0
    if not np.isnan(responses).any():
        return unplaced
    asked, deviations = asked_and_deviations(responses[~np.isnan(responses).all(axis=1)])
    by_person, by_item = asked.sum(axis=1), asked.sum(axis=0).clip(1)
    scaled = asked / np.sqrt(by_person)[:, None] / np.sqrt(by_item)
    trivial = np.sqrt(asked.sum(axis=0) / asked.sum())
    values, vectors = np.linalg.eigh(scaled.T @ scaled - np.outer(trivial, trivial))
    places = vectors[:, -1] / np.sqrt(by_item)
    # The items that most persons got come early in the test, where an answer decides the most.
    deviations *= by_item**2
    success = deviations.sum(axis=1)
    if values[-1] < 1e-9 or not success.any():
        return unplaced
    reached = asked @ places / by_person
    correlation = np.corrcoef(reached, success)[0, 1]
    shares = reached * success - deviations @ (reached @ asked / by_item)  # of their covariance
    z = abs(shares.mean()) / (shares.std() + 1e-12) * np.sqrt(len(shares))
    places = (places - places.mean()) / places.std()
    return np.copysign(1, correlation) * places, abs(correlation), z
