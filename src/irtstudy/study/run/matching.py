"""Where each estimate finds its true value: by its name, and within a name by its label.

The parameters of items and of persons are labelled by their place. For thresholds, whose true
labels have to be worked out, see `thresholds`.
"""

import numpy as np

from irtstudy.estimators.result import Fit
from irtstudy.models.irt import IrtModel
from irtstudy.study.dataset import DataSet


def true_values(fit: Fit, data: DataSet, name: str) -> np.ndarray | None:
    """The truth in the order of the estimates, with NaN where the generator has no such label."""
    truth, pattern = data.truth_of(name), data.given.get("pattern")
    if truth is None or not pattern or fit.model is None or isinstance(fit.model, IrtModel):
        return truth
    fitted = fit.model
    if np.array_equal(fitted.pattern, pattern):
        return truth
    generating = type(fitted)(np.array(pattern))
    own, true = (m.table.labels[m.table.named(name)] for m in (fitted, generating))
    if len(true) != len(truth):
        return truth  # the pattern does not describe it
    if name == "loading" and fitted.is_simple and generating.is_simple:
        # The item says which loading is meant, however the factors are merged or split.
        own, true = own["item"], true["item"]
    else:
        own = _with_true_factors(own, fitted.pattern != 0, generating.pattern != 0)
    by_label = dict(zip(true.tolist(), truth, strict=True))
    return np.array([by_label.get(label, np.nan) for label in own.tolist()])


def tested_values(fit: Fit, data: DataSet, name: str) -> np.ndarray:
    """The truth behind a test's p-values, or NaN. One p-value for many tests that all are 0."""
    truth, p_values = true_values(fit, data, name), fit.tests[name].values
    if truth is None:
        return np.full(len(p_values), np.nan)
    if len(p_values) == 1 < len(truth):
        return np.fmax.reduce(np.abs(truth), keepdims=True)
    return truth


def _with_true_factors(labels: np.ndarray, fitted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """A fitted factor is the true one with which it has more than half of their items in common."""
    common = fitted.T.astype(int) @ true
    overlap = common / (fitted.sum(axis=0)[:, None] + true.sum(axis=0) - common)
    # One that matches none gets a number that no true factor has.
    number = np.where(overlap.max(axis=1) > 0.5, overlap.argmax(axis=1), true.shape[1])
    labels, is_pair = labels.copy(), labels["other_factor"] >= 0
    first, second = number[labels["factor"]], number[labels["other_factor"]]
    labels["factor"] = np.where(is_pair, np.minimum(first, second), first)
    labels["other_factor"] = np.where(is_pair, np.maximum(first, second), -1)
    return labels
