"""calibration.json: all that scoring needs. Every later release must open format 1.

Format 1 holds 2PL items.
"""

from pathlib import Path
from statistics import fmean, mode
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from irtstudy.calibration.agreement import ROUNDING, disagreeing
from irtstudy.errors import InputError
from irtstudy.estimators.result import Status
from irtstudy.format_version import read_record
from irtstudy.models.irt import IrtModel, two_pl_model
from irtstudy.names import folded

FORMAT_VERSION = 1
FILE_NAME = "calibration.json"
_FIX = "Restore it, or calibrate again."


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

    def with_numbers(self, values: dict[str, np.ndarray], draws: dict[str, np.ndarray]) -> Self:
        numbers = values | {f"{name}_draws": drawn for name, drawn in draws.items()}
        return self.model_copy(update={name: x.tolist() for name, x in numbers.items()})

    def measured_offsets(self) -> tuple[float, float] | None:
        if self.alpha is None or self.beta is None:
            return None
        return self.alpha - fmean(self.alpha_draws), self.beta - fmean(self.beta_draws)

    def has_moved(self) -> bool:
        now, written = np.array([self.measured_offsets(), self.offsets])
        return not np.allclose(now, written, atol=ROUNDING)

    def fault(self, n_draws: int) -> str:
        numbers = self.model_dump(include={"alpha", "beta", "alpha_draws", "beta_draws"})
        lacking = [name for name, value in numbers.items() if value in (None, [])]
        if len(lacking) == len(numbers):
            return ""
        if lacking:
            return f"has only some of its numbers: it lacks {' and '.join(lacking)}"
        if not len(self.alpha_draws) == len(self.beta_draws) == n_draws:
            return f"needs {n_draws} draws of alpha and of beta, as the others have"
        return ""


class StoredCalibration(BaseModel):
    format_version: int = FORMAT_VERSION
    method: str
    status: Status
    reason: str = ""
    items: list[StoredItem] = Field(min_length=1)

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
        if edited := self._edited():
            return f"item '{edited[0]}' has estimates that disagree with its draws"
        return ""

    def _edited(self) -> list[str]:
        names = [item.name for item in self.estimated]
        estimates, draws = (self.values(names, imputed) for imputed in (False, True))
        return [
            item.name
            for item, is_suspect in zip(
                self.estimated, disagreeing(self.method, estimates, draws), strict=True
            )
            if (item.has_moved() if item.offsets else is_suspect)
        ]

    def model(self, names: list[str]) -> IrtModel:
        return two_pl_model(len(names))

    def values(self, names: list[str], imputed: bool) -> np.ndarray:
        """The parameters of some estimated items, shaped (names, imputations or 1, items)."""
        by_name = {item.name: item for item in self.items}
        items = [by_name[name] for name in names]
        if imputed:
            return np.array([[i.alpha_draws for i in items], [i.beta_draws for i in items]]).mT
        return np.array([[[i.alpha for i in items]], [[i.beta for i in items]]])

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
    """The item, alpha and beta of every item that a stored calibration estimated."""
    rows = [(item.name, item.alpha, item.beta) for item in load_calibration(folder).estimated]
    return pd.DataFrame(rows, columns=["item", "alpha", "beta"])
