"""From comparisons to cells, and from cells to a verdict on each claim."""

from collections import defaultdict
from dataclasses import dataclass, replace
from enum import StrEnum
from math import inf, isfinite
from typing import TYPE_CHECKING

import pandas as pd

from irtstudy.study.claims.criteria import SCORES, Claim, Expectation, load_claims
from irtstudy.study.claims.evidence import Evidence, Measured, pool
from irtstudy.study.claims.scope import Scope

if TYPE_CHECKING:
    from irtstudy.study.analysis.results import Results

_TAIL = 0.025


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not reproduced"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTED = "not tested"


class Side(StrEnum):
    """What a comparison, or a cell, says of a claim. The worst comes first."""

    AGAINST = "against"
    UNDECIDED = "undecided"
    FOR = "for"


@dataclass(frozen=True)
class Comparison:
    expectation: Expectation
    measured: Measured
    side: Side

    @property
    def slack(self) -> float:
        """How many Monte Carlo errors the value lies inside its bounds; negative outside them."""
        value, mcse = self.measured.value, self.measured.mcse
        inside = min(value - self.expectation.above, self.expectation.below - value)
        return inside / max(mcse, 1e-12) if isfinite(inside + mcse) else -inf


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    verdict: Verdict
    note: str
    # By the name of each cell, its comparison least favourable to the claim, which decides it.
    cells: dict[str, Comparison]

    def cells_on(self, side: Side) -> list[str]:
        return [name for name, comparison in self.cells.items() if comparison.side is side]


def judge(results: "Results") -> list[Judgement]:
    """Every claim's verdict. An untested claim still carries the cells that the study has."""
    scope = Scope(results.study)
    evidence = Evidence(scope.select(results.performance), scope.select(results.contrasts))
    judgements = []
    for claim in load_claims():
        expectations = claim.expectations()
        cells = weigh(claim, [each for each in expectations if scope.covers(each)], evidence)
        lacking = scope.lacks(expectations)
        verdict = Verdict.NOT_TESTED if lacking else combine(claim, cells)
        judgements.append(Judgement(claim, verdict, lacking or scope.remark(expectations), cells))
    return judgements


def judge_claims(results: "Results") -> pd.DataFrame:
    """The verdicts as the table that a study stores."""
    return pd.DataFrame(
        {
            "id": each.claim.id,
            "score": SCORES.get(each.claim.score, ""),
            "verdict": str(each.verdict),
            **each.claim.model_dump(include={"topic", "claim", "criterion", "combine"}),
            **{f"cells_{side}": "; ".join(each.cells_on(side)) for side in reversed(Side)},
            "note": each.note,
        }
        for each in judge(results)
    )


def weigh(
    claim: Claim, expectations: list[Expectation], evidence: Evidence
) -> dict[str, Comparison]:
    found = [(_cell_name(each), each, evidence.measure(each)) for each in expectations]
    if claim.combine == "pooled":
        found = _pooled(found)
    # Where one comparison among many could decide the claim, they share the error rate.
    shared_tail = _TAIL / max(len(found), 1)
    tail_for = shared_tail if claim.combine == "some" else _TAIL
    cells = defaultdict(list)
    for cell, expectation, measured in found:
        side = _side(expectation, measured, tail_for, shared_tail)
        cells[cell].append(Comparison(expectation, measured, side))
    return {
        cell: min(comparisons, key=lambda each: (list(Side).index(each.side), each.slack))
        for cell, comparisons in cells.items()
    }


def _cell_name(expectation: Expectation) -> str:
    return f"N={expectation.quantity.n_persons} k={expectation.quantity.n_items}"


def _pooled(
    found: list[tuple[str, Expectation, Measured]],
) -> list[tuple[str, Expectation, Measured]]:
    across_cells = defaultdict(list)
    for _, expectation, measured in found:
        anywhere = replace(expectation.quantity, n_persons=0, n_items=0)
        across_cells[replace(expectation, quantity=anywhere)].append(measured)
    return [("all cells", expectation, pool(cells)) for expectation, cells in across_cells.items()]


def _side(expected: Expectation, measured: Measured, tail_for: float, tail_against: float) -> Side:
    low, high = measured.interval(tail_for)
    if isfinite(low) and expected.above < low and high < expected.below:
        return Side.FOR
    low, high = measured.interval(tail_against)
    if isfinite(low) and (high <= expected.above or low >= expected.below):
        return Side.AGAINST
    return Side.UNDECIDED


def combine(claim: Claim, cells: dict[str, Comparison]) -> Verdict:
    sides = [comparison.side for comparison in cells.values()]
    needed = {"most": len(sides) // 2 + 1, "some": 1}.get(claim.combine, len(sides))
    if sides.count(Side.FOR) >= needed:
        return Verdict.REPRODUCED
    if len(sides) - sides.count(Side.AGAINST) < needed:
        return Verdict.NOT_REPRODUCED
    return Verdict.INCONCLUSIVE
