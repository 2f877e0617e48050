"""The paper's data-generating model, and departures from it."""

from inspect import signature
from typing import Annotated

import numpy as np
from pydantic import Field

from irtstudy.errors import InputError
from irtstudy.models.irt import draw_answers, two_pl_model
from irtstudy.study.dataset import DataSet
from irtstudy.study.generators.fixed_items import FixedItems

# The arguments whose place `items` takes.
ITEM_DISTRIBUTION = ("mu_alpha", "mu_beta", "tau_alpha", "tau_beta", "rho")


def two_pl(
    rng: np.random.Generator,
    *,
    n_persons: Annotated[int, Field(ge=2)],
    n_items: Annotated[int, Field(ge=2)] | None = None,
    mu_alpha: Annotated[float, Field(ge=-5, le=5)] = 0.0,
    mu_beta: float = 0.0,
    tau_alpha: Annotated[float, Field(ge=0, le=5)] = 0.25,
    tau_beta: Annotated[float, Field(ge=0)] = 1.0,
    rho: Annotated[float, Field(ge=-1, le=1)] = 0.3,
    items: FixedItems | None = None,
    skewness: Annotated[float, Field(ge=-4, le=4)] = 0.0,
    guessing: Annotated[float, Field(ge=0, lt=1)] = 0.0,
    missing: Annotated[float, Field(ge=0, lt=1)] = 0.0,
) -> DataSet:
    """P(y = 1) = guessing + (1 - guessing) logistic(alpha (theta - beta)).

    (log alpha, beta) is bivariate normal, unless `items` fixes them. theta has mean 0 and SD 1.
    """
    if items is not None:
        if n_items not in (None, len(items.alpha)):
            raise InputError(f"n_items is {n_items}, but items has {len(items.alpha)} rows.")
        drawn = zip(ITEM_DISTRIBUTION, (mu_alpha, mu_beta, tau_alpha, tau_beta, rho), strict=True)
        defaults = signature(two_pl).parameters
        if idle := [name for name, value in drawn if value != defaults[name].default]:
            raise InputError(f"{idle[0]} has no effect when items are fixed. Remove one of them.")
        truth = {"alpha": np.array(items.alpha), "beta": np.array(items.beta)}
    elif n_items is None:
        raise InputError("Give n_items, or a file of items.")
    else:
        z = rng.standard_normal((2, n_items))
        truth = {
            "alpha": np.exp(mu_alpha + tau_alpha * z[0]),
            "beta": mu_beta + tau_beta * (rho * z[0] + np.sqrt(1 - rho**2) * z[1]),
            "mu_alpha": np.array([mu_alpha]),
            "mu_beta": np.array([mu_beta]),
            "tau_alpha": np.array([tau_alpha]),
            "tau_beta": np.array([tau_beta]),
            "rho": np.array([rho]),
        }
    model = two_pl_model(len(truth["alpha"]))
    truth["theta"] = model.population.draw(rng, n_persons, skewness)
    chances = model.at_least(model.stack(truth), truth["theta"][:, None])
    responses = draw_answers(guessing + (1 - guessing) * chances, rng)
    if missing:
        responses[rng.random(responses.shape) < missing] = np.nan
    return DataSet(responses, truth)
