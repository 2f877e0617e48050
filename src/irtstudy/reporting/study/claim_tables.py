"""The verdicts on the paper's claims, as a report shows them."""

from collections import defaultdict
from math import inf, isfinite

import pandas as pd

from irtstudy.reporting.drawing.wording import quantity_name
from irtstudy.study.claims.criteria import Expectation, Quantity
from irtstudy.study.claims.verdicts import Judgement


def by_topic(judgements: list[Judgement]) -> dict[str, list[Judgement]]:
    topics = defaultdict(list)
    for judgement in judgements:
        topics[judgement.claim.topic].append(judgement)
    return topics


def evidence_table(judgement: Judgement) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "cell": cell,
            "is": str(comparison.side),
            "value": comparison.measured.value,
            "mcse": comparison.measured.mcse,
            "claimed": _bounds(comparison.expectation),
            "least favourable comparison": _in_words(comparison.expectation),
        }
        for cell, comparison in judgement.cells.items()
    )


def _bounds(expectation: Expectation) -> str:
    above, below = expectation.above, expectation.below
    if isfinite(above + below):
        return f"{above:g}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{below:g}"
    return f">\N{NO-BREAK SPACE}{above:g}" if below == inf else f"<\N{NO-BREAK SPACE}{below:g}"


def _in_words(expectation: Expectation) -> str:
    def methods(q: Quantity) -> str:
        form = {"difference": "{} − {}", "ratio": "{} / {}", "gap": "|{} − {}|"}[q.compare]
        return form.format(q.method, q.versus) if q.versus else q.method

    first, second = expectation.quantity, expectation.minus
    text = f"{quantity_name(first.measure, first.parameter)}: {methods(first)}"
    if second is None:
        return text
    if second.n_persons != first.n_persons:
        return f"{text}, less the same at N={second.n_persons}"
    if second.parameter != first.parameter:
        return f"{text}, less the same for the {quantity_name(second.measure, second.parameter)}"
    return f"{text}, less {methods(second)}"
