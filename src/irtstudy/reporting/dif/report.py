"""report.html of a test for differential item functioning."""

from pathlib import Path
from typing import Any

import numpy as np

from irtstudy.dif_analysis.result import DifResult
from irtstudy.estimators.dif.likelihood_ratio import MAX_PARAMETERS
from irtstudy.estimators.dif.result import DifFit
from irtstudy.estimators.methods import estimate
from irtstudy.estimators.settings import LikelihoodRatioDif
from irtstudy.reporting.page import write_page

_REACH = 3.5
_THETA = np.linspace(-_REACH, _REACH, 43)
_TITLES = {
    "likelihood_ratio": "Likelihood-ratio tests",
    "mantel_haenszel": "Mantel-Haenszel tests",
    "hierarchical": "Hierarchical model with sparse shifts",
}
_HEADINGS = {
    "p_value": "p",
    "p_adjusted": "adjusted p",
    "effect_lower": "from",
    "effect_upper": "to",
    "odds_ratio": "odds ratio",
    "ets_class": "ETS class",
}
_HIDDEN = ("effect_sd", "odds_ratio_lower", "odds_ratio_upper")


def write_dif_report(result: DifResult, path: Path) -> None:
    items = result.items.drop(columns=list(_HIDDEN), errors="ignore").dropna(axis=1, how="all")
    items = items.astype({"df": "Int64"} if "df" in items else {}).rename(columns=_HEADINGS)
    names = result.sample.groups.names
    write_page(
        path,
        "dif.html",
        result=result,
        title=_TITLES[result.method],
        items=items if result.items["note"].any() else items.drop(columns="note"),
        order=sorted(range(len(names)), key=lambda group: names[group] != result.reference),
        panels=_panels(result),
        reach=_REACH,
    )


def _panels(result: DifResult) -> list[dict[str, Any]]:
    """Flagged items first. Each has its row, and a line for each group that answered it."""
    sample, fit = result.sample, _with_curves(result)
    if fit is None or fit.by_group is None or sample.model.population is None:
        return []
    model, seen = fit.irt_model, sample.model.population.n_answered(sample.data.values) > 0
    chances = np.exp(
        model.log_probabilities(model.tamed(fit.by_group)[:, :, None], _THETA[:, None])
    )
    codes = np.arange(len(chances))[:, None]
    scores = (codes if fit.scores is None else fit.scores) * (codes < model.n_categories)
    lines = np.einsum("cgti,ci->igt", chances, scores / (sample.model.n_categories - 1))
    rows = result.items.set_index("item", drop=False).loc[sample.names].to_dict("records")
    panels = [
        row | {"lines": {g: np.c_[_THETA, own[g]] for g in np.flatnonzero(has).tolist()}}
        for row, own, has in zip(rows, lines, seen.T, strict=True)
    ]
    return sorted(panels, key=lambda panel: not panel["flagged"])


def _with_curves(result: DifResult) -> DifFit | None:
    """A test that fits no model gets the curves of one with the same anchors."""
    sample, fit = result.sample, result.fit
    if fit.by_group is not None:
        return fit
    if len(sample.groups.names) * sample.model.exists.sum() > MAX_PARAMETERS:
        return None
    settings = LikelihoodRatioDif(anchors=(np.flatnonzero(fit.is_anchor) + 1).tolist() or None)
    seed = np.random.SeedSequence(result.seed)
    other = estimate("dif_likelihood_ratio", sample.data, sample.model, settings, seed)
    return other if isinstance(other, DifFit) else None
