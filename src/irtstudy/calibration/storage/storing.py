"""From a fit to what is stored of it."""

from itertools import compress
from typing import Any

import numpy as np

from irtstudy.calibration.categories import (
    Scale,
)
from irtstudy.calibration.linking.bank import Bank
from irtstudy.calibration.storage.stored import StoredCalibration, StoredItem
from irtstudy.estimators.marginal.scoring import IMPUTATIONS
from irtstudy.estimators.result import Fit
from irtstudy.models.catalogue import DEFAULT_MODEL, ItemModel
from irtstudy.names import folded
from irtstudy.reading.reader import ResponseReader


def to_stored(
    reader: ResponseReader,
    spec: ItemModel,
    method: str,
    fit: Fit,
    scales: dict[str, Scale],
    imputations: np.ndarray,
    bank: Bank | None,
) -> StoredCalibration:
    """`scales` has the fitted items. A bank's items come first, and all are kept."""
    items = {
        name: StoredItem(name=name, key=reader.key.get(name), points=reader.points.get(name))
        for name in reader.items
    }
    model = fit.irt_model
    values = {name: fit.estimates[name].value.tolist() for name in model.reported_names}
    draws = {name: x.T.tolist() for name, x in model.reported(imputations).items()}
    is_known = model.is_known(fit.item_values[:, 0])
    for place, (name, scale) in compress(enumerate(scales.items()), is_known):
        own = (
            {parameter: x[place] for parameter, x in numbers.items()} for numbers in (values, draws)
        )
        items[name] = items[name].with_numbers(*own).with_scale(scale)
    kept = _after(bank.items, list(items.values())) if bank else list(items.values())
    later: dict[str, Any] = {"format_version": 1}
    if spec.name != DEFAULT_MODEL:
        later = {"model": spec.name, "categories": reader.categories if spec.is_ordered else []}
        later["probes"] = spec.own.probes().ravel().tolist() if spec.own else []
    return StoredCalibration(
        method=method, status=fit.status, reason=fit.reason, items=kept, **later
    )


def _after(old: list[StoredItem], new: list[StoredItem]) -> list[StoredItem]:
    """An old item stays as it was, unless it has new estimates."""
    items = {folded(item.name): item.with_draws(IMPUTATIONS) for item in old}
    for item in new:
        if (before := items.get(key := folded(item.name))) is None:
            items[key] = item
        elif item.alpha is not None:
            coding = {"key": item.key or before.key, "points": item.points or before.points}
            items[key] = item.model_copy(update=coding)
    return list(items.values())
