"""The tables of a test for differential item functioning."""

from dataclasses import astuple

import numpy as np
import pandas as pd

from irtstudy.calibration.item_table import TURNED, estimate_columns
from irtstudy.calibration.sample import Sample
from irtstudy.errors import listed
from irtstudy.estimators.dif.result import DifFit
from irtstudy.estimators.result import Estimate
from irtstudy.models.population import members

LEVEL = 0.05


def item_table(names: list[str], sample: Sample, fit: DifFit, is_given: bool) -> pd.DataFrame:
    """A row for each of `names`. Of several groups' effects, it has the largest."""
    p_values = fit.tests["dif"].values
    adjusted = benjamini_hochberg(p_values)
    effects = np.array([astuple(effect) for effect in fit.effects.values()])
    furthest = np.nan_to_num(np.abs(effects[:, 0]), nan=-1).argmax(axis=0)
    effect = Estimate(*effects[furthest, :, np.arange(len(furthest))].T)
    columns = {"statistic": fit.statistic, "df": fit.df, "p_value": p_values}
    columns |= {"p_adjusted": adjusted} | estimate_columns("effect", effect)
    if len(effects) > 1:
        focal = np.array([sample.groups.names[group] for group in fit.effects])
        columns["group"] = np.where(np.isnan(effect.value), "", focal[furthest])
    columns |= {"anchor": fit.is_anchor, "flagged": adjusted < LEVEL} | fit.columns
    table = pd.DataFrame({"item": sample.names, **columns, "note": _notes(sample, fit, is_given)})
    if not sample.unfit:
        return table
    table = table.set_index("item").reindex(pd.Index(names, name="item"))
    marks = {name: table[name].eq(True) for name in ("anchor", "flagged")}
    return table.assign(**marks, note=table["note"].fillna(sample.unfit)).reset_index()


def effect_table(sample: Sample, fit: DifFit) -> pd.DataFrame:
    parts = (
        {"item": sample.names, "group": sample.groups.names[group]} | estimate_columns("effect", x)
        for group, x in fit.effects.items()
    )
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """Over those that are not NaN. SciPy's would cost half a second to import."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def _notes(sample: Sample, fit: DifFit, is_given: bool) -> list[str]:
    assert sample.model.population
    answers, names = sample.data.values, np.array(sample.groups.names)
    seen = sample.model.population.n_answered(answers) > 0
    by_group = (answers[rows] for rows in members(sample.groups.group))
    is_alike = np.array([np.fmax.reduce(own) == np.fmin.reduce(own) for own in by_group])
    is_untested, is_trusted = np.isnan(fit.tests["dif"].values), fit.is_anchor & is_given
    notes = []
    for item, scale in enumerate(sample.scales):
        unseen, alike = (listed(names[x[:, item]].tolist(), 4) for x in (~seen, is_alike))
        rules = {
            "given as an anchor": is_trusted[item],
            "not tested": is_untested[item] and not is_trusted[item],
            f"nobody in {unseen} answered it": unseen,
            f"everybody in {alike} gave the same answer": alike,
            "too few answers": is_untested[item] and not (is_trusted[item] or unseen or alike),
            TURNED: scale.is_turned,
        }
        notes.append("; ".join(text for text, holds in rules.items() if holds))
    return notes
