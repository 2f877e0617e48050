"""How a fit ended, and the causes that built-in methods give for one that is not ok."""

from dataclasses import dataclass
from enum import Enum, StrEnum

import numpy as np
from numpy.typing import ArrayLike


class Status(StrEnum):
    OK = "ok"
    NOT_CONVERGED = "not_converged"
    INADMISSIBLE = "inadmissible"
    FAILED = "failed"


class Cause(Enum):
    """Each with the phrase by which stored fits are counted."""

    NO_CONVERGENCE = "no convergence"
    CONSTANT_ITEM = "constant item"
    UNUSED_CATEGORY = "unused category"
    NOT_IDENTIFIED = "not identified"
    RUNAWAY_SLOPE = "slope without a finite estimate"
    RUNAWAY_GROUP = "group mean or SD without a finite estimate"
    LOST_LINK = "half of the anchors or more disagree with their stored values"
    SINGULAR = "covariance of the estimates not positive definite"
    PERFECT_PAIR = "correlation beyond 0.99"
    NO_RESIDUAL_VARIANCE = "residual variance not positive"
    COLLAPSED_FACTORS = "factor correlations not positive definite"
    CONDITIONAL_ITEMS = "asked depending on other answers"
    TOO_FEW_ANSWERS = "too few answers for so many items"
    NOTHING_TOGETHER = "the items measure nothing together"


@dataclass(frozen=True)
class Fault:
    cause: Cause
    # By place, so that a caller who knows their names can give them.
    items: tuple[int, ...] = ()
    factors: tuple[int, ...] = ()

    @property
    def status(self) -> Status:
        return Status.NOT_CONVERGED if self.cause is Cause.NO_CONVERGENCE else Status.INADMISSIBLE

    @property
    def reason(self) -> str:
        return self.cause.value


NOT_CONVERGED, SINGULAR = Fault(Cause.NO_CONVERGENCE), Fault(Cause.SINGULAR)


def fault_at(cause: Cause, items: ArrayLike, factors: ArrayLike = ()) -> Fault | None:
    """A fault of the items and factors where these masks are true, if there are any."""
    if not (np.count_nonzero(items) or np.count_nonzero(factors)):
        return None
    return Fault(cause, *(tuple(np.flatnonzero(mask).tolist()) for mask in (items, factors)))
