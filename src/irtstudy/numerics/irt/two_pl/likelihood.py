"""The 2PL's likelihoods, of which the pattern of answers decides the fastest."""

from collections.abc import Callable
from typing import Any

import numpy as np

from irtstudy.numerics.irt.density import Likelihood, Posterior, Sizes, new_items
from irtstudy.numerics.irt.two_pl.direct import direct_log_likelihood, pack
from irtstudy.numerics.irt.two_pl.interpolation import (
    choose_nodes,
    interpolated_log_likelihood,
    interpolation,
)
from irtstudy.numerics.irt.two_pl.scattered import add_cells, cells, n_slots
from irtstudy.numerics.jit import device
from irtstudy.numerics.simd import WIDE

# Nanoseconds: for a cell of the table by each route, and for a listed cell and its slot.
_INTERPOLATED, _DIRECT, _LISTED, _SLOT = 0.05, 0.2, 0.6, 0.2

# From persons x items and the error allowed in the value: a posterior's responses, items and work.
Prepare = Callable[[np.ndarray, float], tuple[Any, Any, Any]]


def two_pl_likelihood(responses: np.ndarray, may_interpolate: bool) -> tuple[Likelihood, Prepare]:
    """For persons in the order of their booklet. Without interpolation it compiles sooner."""
    answered = ~np.isnan(responses)
    if may_interpolate and answered.all():
        return _COMPLETE
    groups = np.logical_or.reduceat(answered, np.arange(0, len(answered), WIDE))
    costs = {
        _BY_GROUP: _DIRECT * WIDE * groups.sum(),
        _BY_ANSWER: _listed_cost(answered),
        _LESS_BLANKS: _INTERPOLATED * answered.size + _listed_cost(~answered)
        if may_interpolate
        else np.inf,
    }
    return min(costs, key=costs.__getitem__)


def _listed_cost(listed: np.ndarray) -> float:
    return _LISTED * listed.sum() + _SLOT * n_slots(listed).sum()


def _prepare_complete(responses: np.ndarray, allowed_error: float) -> tuple[Any, Any, Any]:
    answers, items, sums = pack(responses)
    return answers, items, interpolation(answers, sums, allowed_error)


@device
def _complete(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    responses, items, work = model.responses, model.items, model.work
    choice = choose_nodes(responses, items, work, position)
    if choice[0]:
        return interpolated_log_likelihood(responses, items, work, choice, position, gradient)
    return direct_log_likelihood(responses, items, position, gradient)


def _prepare_blanks(responses: np.ndarray, allowed_error: float) -> tuple[Any, Any, Any]:
    answers, items, work = _prepare_complete(responses, allowed_error)
    return answers, items, (work, cells(responses, of_blanks=True))


@device
def _less_blanks(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    responses, items, (work, blanks) = model.responses, model.items, model.work
    choice = choose_nodes(responses, items, work, position)
    if choice[0]:
        value = interpolated_log_likelihood(responses, items, work, choice, position, gradient)
        return value + add_cells(blanks, items, position, gradient)
    return direct_log_likelihood(responses, items, position, gradient)


def _prepare_groups(responses: np.ndarray, allowed_error: float) -> tuple[Any, Any, Any]:
    return *pack(responses)[:2], 0


@device
def _by_group(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    return direct_log_likelihood(model.responses, model.items, position, gradient)


def _prepare_answers(responses: np.ndarray, allowed_error: float) -> tuple[Any, Any, Any]:
    return Sizes(*responses.shape), new_items(responses.shape[1]), cells(responses, of_blanks=False)


@device
def _by_answer(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    for item in range(len(model.items.residual)):
        model.items.residual[item] = model.items.residual_theta[item] = 0
    return add_cells(model.work, model.items, position, gradient)


_COMPLETE = Likelihood("two_pl", _complete), _prepare_complete
_LESS_BLANKS = Likelihood("two_pl_less_blanks", _less_blanks), _prepare_blanks
_BY_GROUP = Likelihood("two_pl_by_group", _by_group), _prepare_groups
_BY_ANSWER = Likelihood("two_pl_by_answer", _by_answer), _prepare_answers
