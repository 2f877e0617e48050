"""calibration.json: all that scoring needs. Every later release must open each format.

Format 1 holds 2PL items, and is still written for those. Format 2 adds the other models.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from statistics import fmean, mode
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from irtstudy.calibration.categories import RIGHT_OR_WRONG, Scale
from irtstudy.calibration.storage.agreement import ROUNDING, disagreeing
from irtstudy.errors import InputError
from irtstudy.estimators.result import Status
from irtstudy.format_version import read_record
from irtstudy.models.catalogue import ItemModel, find_model
from irtstudy.models.irt import IrtModel
from irtstudy.names import folded

FORMAT_VERSION = 2
FILE_NAME = "calibration.json"
_FIX = "Restore it, or calibrate again."


def _unless_empty(default: Any) -> Any:
    """A field that format 1 lacks."""
    return Field(default, exclude_if=lambda value: not value)


class StoredParameter(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    value: float
    draws: list[float] = Field(min_length=1)
    offset: float


class StoredItem(BaseModel):
    """An item that was not fitted has a name, and no parameters."""

    model_config = ConfigDict(allow_inf_nan=False)

    name: str
    key: str | None = None
    points: str | None = None  # the cell that stood for a right answer, if it was not 1
    alpha: float | None = None
    beta: float | None = None
    # The imputations: place m of every item belongs to the same joint draw.
    alpha_draws: list[float] = []
    beta_draws: list[float] = []
    # Alpha and beta minus their draws' means, as written. Unlike a hash, it survives rounding.
    offsets: tuple[float, float] | None = None
    # Guessing, beta_1 and so on.
    others: dict[str, StoredParameter] = _unless_empty({})
    # As in a `Scale`. Without them the item is right or wrong.
    codes: tuple[int, ...] = _unless_empty(())
    ends: tuple[int, int] | None = _unless_empty(None)

    @property
    def scale(self) -> Scale:
        return Scale(self.codes, self.ends) if self.ends else RIGHT_OR_WRONG

    def with_scale(self, scale: Scale) -> Self:
        return self if scale == RIGHT_OR_WRONG else self.model_copy(update=scale._asdict())

    def numbers(self, imputed: bool) -> dict[str, Any]:
        """By parameter, its imputations or else its estimate."""
        if imputed:
            others = {name: other.draws for name, other in self.others.items()}
            return {"alpha": self.alpha_draws, "beta": self.beta_draws} | others
        others = {name: [other.value] for name, other in self.others.items()}
        return {"alpha": [self.alpha], "beta": [self.beta]} | others

    def with_numbers(self, values: dict[str, float], draws: dict[str, list[float]]) -> Self:
        """A parameter that the item lacks is NaN."""
        others = {
            name: StoredParameter(value=value, draws=draws[name], offset=value - fmean(draws[name]))
            for name, value in values.items()
            if name not in ("alpha", "beta") and value == value
        }
        own = {"alpha": values["alpha"], "beta": values["beta"], "others": others}
        return self.model_copy(
            update=own | {"alpha_draws": draws["alpha"], "beta_draws": draws["beta"]}
        )

    def with_draws(self, count: int) -> Self:
        """Its draws, repeated or cut to this number."""
        values = {name: value for name, [value] in self.numbers(imputed=False).items()}
        draws = {name: (x * count)[:count] for name, x in self.numbers(imputed=True).items()}
        return self.with_numbers(values, draws)

    def measured_offsets(self) -> tuple[float, float] | None:
        if self.alpha is None or self.beta is None:
            return None
        return self.alpha - fmean(self.alpha_draws), self.beta - fmean(self.beta_draws)

    def has_moved(self) -> bool:
        now, written = np.array([self.measured_offsets(), self.offsets])
        gaps = [x.value - fmean(x.draws) - x.offset for x in self.others.values()]
        return not (
            np.allclose(now, written, atol=ROUNDING) and np.allclose(gaps, 0, atol=ROUNDING)
        )

    def fault(self, n_draws: int) -> str:
        numbers = self.model_dump(include={"alpha", "beta", "alpha_draws", "beta_draws"})
        lacking = [name for name, value in numbers.items() if value in (None, [])]
        if len(lacking) == len(numbers):
            return ""
        if lacking:
            return f"has only some of its numbers: it lacks {' and '.join(lacking)}"
        if {len(draws) for draws in self.numbers(imputed=True).values()} != {n_draws}:
            names = " and of ".join(self.numbers(imputed=True))
            return f"needs {n_draws} draws of {names}, as the others have"
        codes, (low, high) = self.scale
        if len(set(codes) & set(range(low, high + 1))) < max(len(codes), 2):
            return "needs two or more different codes between its ends"
        return ""


def values_of(items: list[StoredItem], names: Sequence[str], imputed: bool) -> np.ndarray:
    """Shaped (names, imputations or 1, items), with NaN where an item lacks a parameter."""
    numbers = [item.numbers(imputed) for item in items]
    absent = [np.nan] * len(numbers[0]["alpha"])
    return np.array([[item.get(name, absent) for item in numbers] for name in names]).mT


class StoredCalibration(BaseModel):
    format_version: int = FORMAT_VERSION
    method: str
    status: Status
    reason: str = ""
    model: str = _unless_empty("")
    # The labels of the codes from 1, if the answers were text.
    categories: list[str] = _unless_empty([])
    # What a user's own model gave at some fixed values.
    probes: list[float] = _unless_empty([])
    items: list[StoredItem] = Field(min_length=1)

    @cached_property
    def spec(self) -> ItemModel:
        spec = find_model(self.model)
        found = spec.own.probes().ravel() if spec.own else np.empty(0)
        if len(found) != len(self.probes) or not np.allclose(found, self.probes, atol=ROUNDING):
            raise InputError(
                f"{self.model} gives other probabilities than when the calibration was made. "
                "Restore the function, or calibrate again."
            )
        return spec

    @property
    def estimated(self) -> list[StoredItem]:
        return [item for item in self.items if item.alpha is not None and item.beta is not None]

    def with_offsets(self) -> Self:
        items = [i.model_copy(update={"offsets": i.measured_offsets()}) for i in self.items]
        return self.model_copy(update={"items": items})

    def fault(self) -> str:
        """What shows that this is not as `calibrate` wrote it, if anything does."""
        lengths = [len(x) for item in self.estimated for x in (item.alpha_draws, item.beta_draws)]
        n_draws, seen = mode(lengths or [0]), set()
        for item in self.items:
            if folded(item.name) in seen:
                return f"item '{item.name}' occurs twice; letter case and spacing do not count"
            seen.add(folded(item.name))
            if fault := item.fault(n_draws):
                return f"item '{item.name}' {fault}"
        if not lengths:
            return "no item has estimates"
        model = self.irt_model([item.name for item in self.estimated])
        for item, exists in zip(self.estimated, model.exists.T, strict=True):
            if lacking := set(compress(model.names, exists)) - item.numbers(False).keys():
                return f"item '{item.name}' lacks {min(lacking)}"
        if edited := self._edited():
            return f"item '{edited[0]}' has estimates that disagree with its draws"
        return ""

    def _edited(self) -> list[str]:
        names = [item.name for item in self.estimated]
        estimates, draws = (
            self.values(names, imputed, ("alpha", "beta")) for imputed in (False, True)
        )
        return [
            item.name
            for item, is_suspect in zip(
                self.estimated, disagreeing(self.method, estimates, draws), strict=True
            )
            if (item.has_moved() if item.offsets else is_suspect)
        ]

    def scales(self, names: list[str]) -> list[Scale]:
        by_name = {item.name: item.scale for item in self.items}
        return [by_name[name] for name in names]

    def irt_model(self, names: list[str]) -> IrtModel:
        return self.spec.build([len(scale.codes) for scale in self.scales(names)])

    def values(self, names: list[str], imputed: bool, wanted: Sequence[str] = ()) -> np.ndarray:
        """The parameters of some estimated items, shaped (names, imputations or 1, items)."""
        by_name = {item.name: item for item in self.items}
        items = [by_name[name] for name in names]
        return values_of(items, wanted or self.irt_model(names).names, imputed)

    def trusted(self) -> Self:
        if self.status != Status.OK:
            raise InputError(
                f"This calibration cannot be used: its fit is {self.status} ({self.reason}). "
                "Calibrate again, with the default method and settings."
            )
        return self


def load_calibration(folder: Path) -> StoredCalibration:
    path = folder if folder.name == FILE_NAME else folder / FILE_NAME
    if not path.is_file():
        raise InputError(
            f"{folder} is not a calibration: it has no {FILE_NAME}. "
            "Give the folder that `irtstudy calibrate --out` made."
        )
    stored = read_record(path, StoredCalibration, FORMAT_VERSION, _FIX).trusted()
    if fault := stored.fault():
        raise InputError(f"{path} is damaged ({fault}). {_FIX}")
    return stored


def load_items(folder: Path) -> pd.DataFrame:
    """The name and the parameters of every item that a stored calibration estimated."""
    return pd.DataFrame(
        {"item": item.name} | {name: value for name, [value] in item.numbers(False).items()}
        for item in load_calibration(folder).estimated
    )
