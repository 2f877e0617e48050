"""Person scores under the 2PL."""

import numpy as np

from irtstudy.estimators.result import Estimate

_NODES = np.linspace(-6, 6, 121)


def two_stage_scores(responses: np.ndarray, alpha: np.ndarray, beta: np.ndarray) -> Estimate:
    """EAP scores under N(0, 1), with the item parameters taken as known."""
    logit = alpha[:, None] * (_NODES - beta[:, None])
    log_posterior = -(responses == 1).astype(float) @ np.logaddexp(0, -logit)
    log_posterior -= (responses == 0) @ np.logaddexp(0, logit) + _NODES**2 / 2
    weights = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    mean = weights @ _NODES
    return Estimate.normal(mean, np.sqrt(np.maximum(weights @ _NODES**2 - mean**2, 0)))
