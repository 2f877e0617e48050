"""The table of a linked calibration's items: the bank's first, and then the new ones."""

import numpy as np
import pandas as pd

from irtstudy.calibration.item_table import estimate_columns
from irtstudy.calibration.linking.bank import Bank
from irtstudy.calibration.linking.drift import NOTABLE
from irtstudy.calibration.linking.link import Link
from irtstudy.calibration.linking.scale_error import widened
from irtstudy.calibration.storage.stored import StoredItem, values_of
from irtstudy.estimators.result import Estimate
from irtstudy.names import folded


def bank_table(items: pd.DataFrame, link: Link) -> pd.DataFrame:
    """From the table of the file's own items. It gains the column `link`."""
    table, keys = items.set_axis(list(map(folded, items["item"]))), list(map(folded, link.names))
    order = list(dict.fromkeys([*(folded(item.name) for item in link.bank.items), *table.index]))
    table["link"] = "new"
    table.loc[keys, "link"] = np.select(
        [link.is_anchor, link.is_known], ["anchor", "drifted"], "new"
    )
    for item, shift in link.drift.freed.items():
        way = ", now harder" if shift > NOTABLE else ", now easier" * int(shift < -NOTABLE)
        flags = f"drifted{way}", table.loc[keys[item], "flags"]
        table.loc[keys[item], "flags"] = "; ".join(filter(None, flags))
    statistics = list(table.loc[:, "n_answered":])
    if link.absent:
        old = _stored_rows(link.bank, link.absent)
        # An item that is in the file and was not fitted keeps its flag.
        old[["n_answered", "flags"]] = table.reindex(old.index)[["n_answered", "flags"]]
        old = old.fillna({"n_answered": 0, "flags": ""}).astype({"n_answered": int})
        table = pd.concat([table.drop(old.index, errors="ignore"), old])
    if "guessing_lower" in table:  # an old item's interval is a normal one
        table["guessing_lower"] = table["guessing_lower"].clip(lower=0)
    parameters = table.columns.drop(statistics)
    return table.loc[order, [*parameters, *statistics]].reset_index(drop=True)


def _stored_rows(bank: Bank, items: list[StoredItem]) -> pd.DataFrame:
    model = bank.spec.build([len(item.scale.codes) for item in items])
    columns: dict[str, object] = {"item": [item.name for item in items], "link": "absent"}
    estimates, draws = (
        model.reported(x) | model.intercepts_of(x)
        for x in (values_of(items, model.names, imputed) for imputed in (False, True))
    )
    for name, [value] in estimates.items():
        columns |= estimate_columns(name, widened(Estimate.normal(value, 0 * value), draws[name]))
    return pd.DataFrame(columns, [folded(item.name) for item in items])
