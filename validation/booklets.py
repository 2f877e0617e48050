"""How often booklets are taken for groups, and how often their groups are taken for routed."""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from benchmarks.pages import markdown_table, publish
from irtstudy.calibration.booklets import is_routed, unequal_booklets
from validation.booklet_designs import (
    BALANCED,
    CHAIN,
    THIRTEEN,
    THREE,
    cohorts,
    common_block,
    free_choice,
    item_by_item,
    skip_logic,
    stages,
)

REPLICATIONS = {30: 200, 100: 200, 200: 200, 600: 200, 5000: 20, 100_000: 1}
FALSE_ALARMS, IN_SMALL_SAMPLES, POWER, ENOUGH = 0.001, 0.02, 0.9, 600
# There are hundreds of rates, so one counts as off only if chance would give it this seldom.
CHANCE = 0.0002


class Design(NamedTuple):
    make: Callable
    is_routed: bool = False
    found_from: float = np.inf  # the size from which the booklets must come out as groups


def unequal(found_from=ENOUGH, **options):
    return Design(partial(cohorts, **options), found_from=found_from)


def equal(**options):
    return Design(partial(cohorts, **options))


def routed(make=stages, **options):
    return Design(partial(make, **options), is_routed=True)


BLANKS = {"omitted": 0.1, "is_speeded": True}
COHORTS = {
    "two booklets, 0.4 SD apart": unequal(5000, gap=0.4),
    "two, 0.8 SD": unequal(gap=0.8),
    "two, 0.8 SD, with blanks": unequal(gap=0.8, **BLANKS),
    "two, 0.8 SD, graded, half of the items reversed": unequal(gap=0.8, categories=5, reverse=0.5),
    "two, 1 SD, sizes 9 to 1": unequal(gap=1, shares=[0.9, 0.1]),
    "two, 1 SD, 5 common items": unequal(gap=1, forms=common_block(2, 5)),
    "two, 4 SD": unequal(5000, gap=4),
    "three, 1 SD": unequal(gap=1, forms=THREE),
    "three, 2 SD": unequal(gap=2, forms=THREE),
    "a chain of three, 1 SD": unequal(gap=1, forms=CHAIN),
    "a chain of three, 2 SD": unequal(5000, gap=2, forms=CHAIN),
    "seven balanced, 0.25 SD": unequal(gap=0.25, forms=BALANCED),
}
NO_GROUPS = {
    "two at random": equal(),
    "two at random, with blanks": equal(forms=common_block(2, 20, 5), **BLANKS),
    "two at random, graded, sizes 9 to 1": equal(categories=5, shares=[0.9, 0.1]),
    "a chain of three at random": equal(forms=CHAIN),
    "thirteen balanced at random": equal(forms=THIRTEEN),
    "thirteen balanced at random, with blanks": equal(forms=THIRTEEN, **BLANKS),
    "one form, with blanks": equal(forms=common_block(1), **BLANKS),
    "two with no common item, 1 SD": equal(gap=1, forms=common_block(2, 0)),
    "a free choice of 4 items in 8": Design(free_choice),
}
ROUTED = {
    "router of 5": routed(router=5),
    "router of 20": routed(router=20),
    "router of 5, three modules": routed(router=5, modules=3),
    "on an estimate": routed(by="estimate"),
    "on an estimate, router of 20, three modules": routed(by="estimate", router=20, modules=3),
    "three stages": routed(n_stages=3),
    "three stages, on an estimate, three modules": routed(n_stages=3, by="estimate", modules=3),
    "a fifth at random": routed(at_random=0.2),
    "a fifth at random, on an estimate, router of 20": routed(
        at_random=0.2, by="estimate", router=20
    ),
    "a fifth at random, three modules": routed(at_random=0.2, modules=3),
    "modules of 85% and 15%": routed(shares=[0.85, 0.15]),
    "graded": routed(categories=5),
    "a last block for all": routed(last=10),
    "skip logic, two branches": routed(skip_logic),
    "skip logic, one branch": routed(skip_logic, branches=1),
    "adaptive, 15 items of 60": routed(item_by_item),
    "adaptive, 8 items of 32": routed(item_by_item, n_items=32),
}


def is_within(count: int, n: int, least: float, most: float) -> bool:
    return bool(min(binom.cdf(count, n, least), binom.sf(count - 1, n, most)) > CHANCE)


def measure(name: str, design: Design, n_persons: int) -> tuple[str, bool]:
    """A cell of the table, and whether its rates are in order."""
    n, n_groups, verdicts = REPLICATIONS[n_persons], 0, []
    for replication in range(n):
        rng = np.random.default_rng([replication, n_persons, *name.encode()])
        responses, form = design.make(rng, n_persons)
        n_groups += unequal_booklets(responses) is not None
        verdicts += [] if form is None else [is_routed(responses, form)]
    if design.is_routed:
        most = FALSE_ALARMS if n_persons >= ENOUGH else IN_SMALL_SAMPLES
        limits = (0, most), (POWER * (n_persons >= ENOUGH), 1)
    elif design.found_from < np.inf:
        limits = (POWER * (n_persons >= design.found_from), 1), (0, FALSE_ALARMS)
    else:
        limits = (0, FALSE_ALARMS), (0, FALSE_ALARMS)
    holds = is_within(n_groups, n, *limits[0])
    holds &= is_within(sum(verdicts), len(verdicts), *limits[1])
    text = f"{100 * n_groups / n:g}" + (f" / {100 * sum(verdicts) / n:g}" if verdicts else "")
    return text + " (off)" * (not holds), holds


def false_alarms(n: int = 10_000) -> tuple[str, bool]:
    """The table's samples are too few to show a rate of 1 in 1,000."""
    rng, kinds = np.random.default_rng(0), [d for name, d in NO_GROUPS.items() if "random" in name]
    found = sum(
        unequal_booklets(kinds[i % len(kinds)].make(rng, ENOUGH)[0]) is not None for i in range(n)
    )
    text = (
        f"Of {n:,} further data sets of {ENOUGH} persons with random booklets, {found} gave groups."
    )
    return text, is_within(found, n, 0, FALSE_ALARMS)


def report() -> tuple[str, bool]:
    parts, holds = [], True
    for title, designs in {"cohorts": COHORTS, "no groups": NO_GROUPS, "routed": ROUTED}.items():
        cells = {name: [measure(name, d, n) for n in REPLICATIONS] for name, d in designs.items()}
        rows = [[name, *(text for text, _ in row)] for name, row in cells.items()]
        parts.append(markdown_table([title, *(f"{n:,}" for n in REPLICATIONS)], rows))
        holds &= all(is_fine for row in cells.values() for _, is_fine in row)
    text, is_fine = false_alarms()
    return "\n\n".join([*parts, text]), holds and is_fine


if __name__ == "__main__":
    text, holds = report()
    publish("validation.md", "booklets", text)
    sys.exit(not holds)
