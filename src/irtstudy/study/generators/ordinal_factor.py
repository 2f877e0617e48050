"""Ordinal answers from correlated normal factors, each item loading on one."""

from typing import Annotated

import numpy as np
from pydantic import Field

from irtstudy.errors import InputError
from irtstudy.study.dataset import DataSet

_Loading = Annotated[float, Field(gt=0, lt=1)]


def ordinal_factor(
    rng: np.random.Generator,
    *,
    n_persons: Annotated[int, Field(ge=2)],
    n_items: Annotated[int, Field(ge=3, le=600)] = 40,
    n_factors: Annotated[int, Field(ge=1, le=60)] = 4,
    thresholds: Annotated[tuple[float, ...], Field(min_length=1, max_length=29)] = (-1.2, 0.0, 1.2),
    min_loading: _Loading = 0.2,
    max_loading: _Loading = 0.8,
    missing: Annotated[float, Field(ge=0, lt=1)] = 0.0,
) -> DataSet:
    """Loadings are uniform, and the items are shared out evenly among the factors, in order.

    Factors f and g correlate c_f c_g, with each c uniform on (0.2, 0.8).
    """
    if n_items < 2 * n_factors:
        raise InputError(f"n_items is {n_items}, but {n_factors} factors need two items each.")
    if min_loading > max_loading:
        raise InputError(f"min_loading ({min_loading}) is above max_loading ({max_loading}).")
    if (np.diff(thresholds) <= 0).any():
        raise InputError(f"thresholds must rise, but are {list(thresholds)}.")
    owner = np.arange(n_items) * n_factors // n_items
    loading, common = (
        rng.uniform(min_loading, max_loading, n_items),
        rng.uniform(0.2, 0.8, n_factors),
    )
    factors = common * rng.standard_normal((n_persons, 1))
    factors += np.sqrt(1 - common**2) * rng.standard_normal((n_persons, n_factors))
    underlying = np.sqrt(1 - loading**2) * rng.standard_normal((n_persons, n_items))
    underlying += loading * factors[:, owner]
    responses = np.digitize(underlying, thresholds).astype(float)
    if missing:
        responses[rng.random(responses.shape) < missing] = np.nan
    truth = {"loading": loading, "threshold": np.tile(thresholds, n_items)}
    if n_factors > 1:
        truth["correlation"] = np.outer(common, common)[np.triu_indices(n_factors, 1)]
    return DataSet(responses, truth, {"pattern": np.eye(n_factors, dtype=int)[owner].tolist()})
