"""Small simulated data sets. Tests hold lavaan's and mirt's results for exactly these."""

import json
from pathlib import Path

import numpy as np

from irtstudy.estimators.methods import find_method, run_method
from irtstudy.models.factor import FactorModel
from irtstudy.models.responses import Responses
from validation.problems import two_pl

# Three factors of three items each; the fourth item also loads on the first factor.
LOADINGS = np.zeros((9, 3))
LOADINGS[range(9), np.repeat(range(3), 3)] = [0.7, 0.6, 0.8, 0.5, 0.7, -0.6, 0.6, 0.7, 0.5]
LOADINGS[3, 0] = 0.3
PHI = np.array([[1, 0.4, 0], [0.4, 1, -0.3], [0, -0.3, 1]])
THRESHOLDS = [[0.2], [-0.5, 0.5], [-1, 0, 0.8, 1.5]] * 3


def binary(n_persons=120, n_items=6, missing=0.0, seed=1):
    rng = np.random.default_rng(seed)
    alpha, beta = np.linspace(0.9, 1.8, n_items), np.linspace(-1.5, 1.5, n_items)
    logit = alpha * (rng.standard_normal((n_persons, 1)) - beta)
    responses = (rng.logistic(size=logit.shape) < logit).astype(float)
    responses[rng.random(logit.shape) < missing] = np.nan
    return responses


def ordinal(n_persons=600, missing=0.0, seed=1, loadings=LOADINGS, phi=PHI):
    rng = np.random.default_rng(seed)
    correlations = loadings @ phi @ loadings.T
    np.fill_diagonal(correlations, 1)
    latent = rng.standard_normal((n_persons, len(loadings))) @ np.linalg.cholesky(correlations).T
    columns = [np.digitize(y, THRESHOLDS[item % 9]) for item, y in enumerate(latent.T)]
    responses = np.column_stack(columns).astype(float)
    responses[rng.random(responses.shape) < missing] = np.nan
    return responses


def fit_method(method, responses, seed=0, **settings):
    chosen = find_method(method).settings(**settings)
    pattern = settings.get("pattern")
    problem = (Responses(responses), FactorModel(pattern)) if pattern else two_pl(responses)
    return run_method(method, *problem, chosen, np.random.SeedSequence(seed))


def peer_values(data, method):
    """lavaan's or mirt's `est` and `se`, as peer_values.R made them."""
    values = json.loads(Path(__file__).with_name("peer_values.json").read_text())[data][method]
    return {name: np.array(value) for name, value in values.items()}
