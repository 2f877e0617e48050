"""The 2PL's two likelihoods: direct, and interpolated wherever that is precise and faster."""

from typing import Any

import numpy as np

from irtstudy.numerics.irt.density import Likelihood, Posterior
from irtstudy.numerics.irt.two_pl.direct import direct_log_likelihood, pack
from irtstudy.numerics.irt.two_pl.interpolation import (
    choose_nodes,
    interpolated_log_likelihood,
    interpolation,
)
from irtstudy.numerics.jit import device


def _prepare(responses: np.ndarray, allowed_error: float) -> tuple[Any, Any, Any]:
    answers, items, sums = pack(responses)
    return answers, items, interpolation(answers, sums, allowed_error)


@device
def _log_likelihood(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    responses, items, work = model.responses, model.items, model.work
    choice = choose_nodes(responses, items, work, position)
    if choice[0]:
        return interpolated_log_likelihood(responses, items, work, choice, position, gradient)
    return direct_log_likelihood(responses, items, position, gradient)


def _prepare_direct(responses: np.ndarray, allowed_error: float) -> tuple[Any, Any, Any]:
    return *pack(responses)[:2], 0


@device
def _direct(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    return direct_log_likelihood(model.responses, model.items, position, gradient)


TWO_PL = Likelihood("two_pl", _prepare, _log_likelihood)
# It compiles sooner.
DIRECT_TWO_PL = Likelihood("direct_two_pl", _prepare_direct, _direct)
