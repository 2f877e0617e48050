"""The criteria in claims.yaml, as objects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from math import inf
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict

CRITERIA = Path(__file__).with_name("claims.yaml")
SCORES = {"theta": "two-stage", "theta_joint": "single-stage"}

Compare = Literal["difference", "ratio", "gap"]


@dataclass(frozen=True)
class Quantity:
    """A method's performance in one cell or, with `versus`, a paired comparison of two methods."""

    n_persons: int
    n_items: int
    parameter: str
    measure: str
    method: str
    versus: str | None
    compare: Compare


@dataclass(frozen=True)
class Expectation:
    """That `quantity`, less `minus` if there is one, lies between `above` and `below`."""

    quantity: Quantity
    minus: Quantity | None
    above: float
    below: float


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Check(_Strict):
    measure: str
    parameters: tuple[str, ...] = ("fit",)
    methods: tuple[str, ...] = ()
    versus: tuple[str | None, ...] = (None,)
    pairs: tuple[tuple[str, str], ...] = ()
    compare: Compare = "difference"
    n_persons: tuple[int, ...] = (50, 75, 100, 150, 200, 500)
    n_items: tuple[int, ...] = (25, 50)
    without: tuple[tuple[int, int], ...] = ()
    minus: tuple[dict[str, Any], ...] = ({},)
    above: float = -inf
    below: float = inf

    def expectations(self, score: str) -> Iterator[Expectation]:
        pairs = self.pairs or [(a, b) for a in self.methods for b in self.versus]
        parameters = [score if name == "theta" else name for name in self.parameters]
        for k, n, parameter, (method, versus), changes in product(
            self.n_items, self.n_persons, parameters, pairs, self.minus
        ):
            if (n, k) not in self.without:
                quantity = Quantity(n, k, parameter, self.measure, method, versus, self.compare)
                minus = replace(quantity, **changes) if changes else None
                yield Expectation(quantity, minus, self.above, self.below)


class Claim(_Strict):
    id: str
    topic: str
    claim: str
    criterion: str
    combine: Literal["every", "most", "some", "pooled"]
    checks: tuple[Check, ...]
    score: str = ""  # for a claim on trait scores, the parameter that stands for them

    def expectations(self) -> list[Expectation]:
        return [each for check in self.checks for each in check.expectations(self.score)]


@cache
def load_claims() -> tuple[Claim, ...]:
    """Every claim; those on trait scores come once for each kind of score."""
    claims = []
    for entry in yaml.safe_load(CRITERIA.read_text(encoding="utf-8"))["claims"]:
        claim = Claim.model_validate(entry)
        on_scores = any("theta" in check.parameters for check in claim.checks)
        claims += [claim.model_copy(update={"score": s}) for s in (SCORES if on_scores else [""])]
    return tuple(claims)
