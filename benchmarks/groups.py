"""Whole calls with groups, anchors and tests of DIF, against PyPI's mirt and R's."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import mirt
import numpy as np
import pandas as pd

import irtstudy
from benchmarks.pages import markdown_table
from benchmarks.r_peer import our_seconds, r_seconds
from benchmarks.whole_mml import PYPI_NAMES, R_NAMES

# The work, our call, that of PyPI's mirt, and R's with its data.
Case = tuple[str, Callable[[], object], Callable[[], object], tuple[np.ndarray, str] | None]
# R gets the group as the last column.
_GROUPS = 'multipleGroup(y[-ncol(y)], 1, factor(y[[ncol(y)]]), itemtype = "{}", verbose = FALSE, '
_GROUPS += 'invariance = c(names(y)[1:{}], "free_means", "free_var"){})'


def two_groups(model: str, n: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Nearly equal items, so that both groups choose every category, as R's mirt needs."""
    design = {"impact": -0.5, "dif_share": 0.2, "dif_size": 0.6, "tau_beta": 0.5, "seed": 1}
    data = irtstudy.simulate(model=model, n_persons=n // 2, n_focal=n // 2, n_items=k, **design)
    return data.responses.astype(int), np.array(data.given["group"])


def cases() -> Iterator[Case]:
    for model, n, k in (("graded", 766, 16), ("2pl", 1000, 20), ("2pl", 6000, 40)):
        answers, group = two_groups(model, n, k)
        ours = partial(irtstudy.dif, answers, group=group, model=model)
        pypi = partial(mirt.dif, answers, group, PYPI_NAMES[model])
        free = '"a1", "d"' if model == "2pl" else '"a1", paste0("d", 1:4)'
        call = f"DIF({_GROUPS.format(R_NAMES[model], k // 2, '')}, c({free}), "
        call += f"items2test = {k // 2 + 1}:{k}, verbose = FALSE)"
        yield (
            f"`dif`, {model}, {n:,} x {k}, half given as anchors",
            partial(ours, anchors=f"item1:item{k // 2}"),
            partial(pypi, anchors=range(k // 2), scheme="add"),
            (np.c_[answers, group], call) if n <= 1000 else None,
        )
        yield f"`dif`, {model}, {n:,} x {k}, anchors found", ours, pypi, None
    for model, n, k in (("2pl", 1000, 20), ("graded", 5000, 20)):
        answers, group = two_groups(model, n, k)
        yield (
            f"`calibrate` with 2 groups, {model}, {n:,} x {k}",
            partial(irtstudy.calibrate, answers, group=group, model=model, method="mml"),
            partial(_groups_by_pypi_mirt, answers, group, model),
            (np.c_[answers, group], _GROUPS.format(R_NAMES[model], k, ", SE = TRUE")),
        )
    for n, k in ((1000, 30), (10_000, 60)):
        data = irtstudy.simulate(n_persons=n, n_items=k, seed=1)
        alpha, beta = (data.truth[name][: k // 2] for name in ("alpha", "beta"))
        names = [f"item{number + 1}" for number in range(k // 2)]
        table = pd.DataFrame({"item": names, "alpha": alpha, "beta": beta})
        yield (
            f"`calibrate` with half as anchors, 2pl, {n:,} x {k}",
            partial(irtstudy.calibrate, data.responses, anchor=table, method="mml"),
            partial(_linked_by_pypi_mirt, data.responses.astype(int), alpha, beta),
            None,
        )


def _groups_by_pypi_mirt(answers: np.ndarray, group: np.ndarray, model: str) -> None:
    mirt.fit_multigroup(answers, group, PYPI_NAMES[model], "scalar")


def _linked_by_pypi_mirt(answers: np.ndarray, alpha: np.ndarray, beta: np.ndarray) -> None:
    model = mirt.TwoParameterLogistic(answers.shape[1])
    known = {"discrimination": alpha, "difficulty": beta}
    mirt.fixed_item_calibration(answers, model, list(range(len(alpha))), known)


def measure() -> str:
    rows = []
    for work, call, pypi, in_r in cases():
        with warnings.catch_warnings(action="ignore"):
            ours, times = our_seconds(call, 5), [our_seconds(pypi, 1)]
        times += r_seconds("mirt", [in_r], 1) if in_r else []
        theirs = [f"{1e3 * each:,.0f} ({each / ours:,.1f}x)" for each in times]
        rows.append([work, f"{1e3 * ours:,.0f}", *theirs, ""][:4])
    return markdown_table(["work", "irtstudy, ms", "PyPI's mirt, ms", "R's mirt, ms"], rows)
