"""Marginal maximum likelihood against mirt. Our time always includes standard errors."""

from functools import partial

import numpy as np

from benchmarks.pages import markdown_table
from benchmarks.r_peer import our_seconds, r_seconds
from irtstudy import simulate
from irtstudy.estimators.marginal.mml import mml
from irtstudy.estimators.result import Runtime
from irtstudy.estimators.settings import Marginal
from validation.problems import two_pl

# Persons, items, and the booklets that the items are spread over.
SIZES = [(1000, 5, 1), (150, 25, 1), (500, 50, 1), (3000, 28, 1), (4978, 76, 13)]
MIRT = 'mirt(y, 1, "2PL", SE = {}, verbose = FALSE)'


def booklet_data(n_persons: int, n_items: int, n_booklets: int) -> np.ndarray:
    """Each booklet holds four of as many clusters of items as there are booklets."""
    responses = simulate(n_persons=n_persons, n_items=n_items, seed=1).responses
    cluster = (np.arange(n_items) - np.arange(n_persons)[:, None]) % n_booklets
    return np.where(np.isin(cluster, [0, 1, 3, 9]), responses, np.nan)


def measure() -> str:
    data = [booklet_data(*size) for size in SIZES]
    plain = r_seconds("mirt", [(responses, MIRT.format("FALSE")) for responses in data], 2)
    with_errors = r_seconds("mirt", [(responses, MIRT.format("TRUE")) for responses in data], 1)
    rows = []
    for responses, *peers in zip(data, plain, with_errors, strict=True):
        ours = our_seconds(
            partial(mml, *two_pl(responses), Marginal(), np.random.SeedSequence(1), Runtime()), 5
        )
        theirs = [f"{1e3 * peer:,.0f} ({peer / ours:.0f}x)" for peer in peers]
        rows.append(
            [*responses.shape, f"{np.isnan(responses).mean():.0%}", f"{1e3 * ours:.1f}", *theirs]
        )
    header = ["N", "k", "missing", "irtstudy, ms", "mirt, ms", "mirt with standard errors, ms"]
    return markdown_table(header, rows)
