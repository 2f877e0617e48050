"""calibration.json: all that scoring needs. Every later release must open format 1."""

import json
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from irtstudy.errors import InputError
from irtstudy.estimators.result import Status

FORMAT_VERSION = 1
FILE_NAME = "calibration.json"


class StoredItem(BaseModel):
    """An item that was not fitted has a name, and no parameters."""

    model_config = ConfigDict(allow_inf_nan=False)

    name: str
    key: str | None = None
    alpha: float | None = None
    beta: float | None = None
    # The imputations: place m of every item belongs to the same joint draw.
    alpha_draws: list[float] = []
    beta_draws: list[float] = []


class StoredCalibration(BaseModel):
    format_version: int = FORMAT_VERSION
    method: str
    status: Status
    reason: str = ""
    items: list[StoredItem] = Field(min_length=1)

    @property
    def estimated(self) -> list[StoredItem]:
        return [item for item in self.items if item.alpha is not None and item.beta is not None]

    @model_validator(mode="after")
    def _has_whole_draws(self) -> Self:
        lengths = {len(x) for item in self.estimated for x in (item.alpha_draws, item.beta_draws)}
        if len(lengths) != 1 or 0 in lengths:
            raise ValueError("the items need estimates, and equally many draws")
        return self

    def parameters(self, names: list[str], imputed: bool) -> tuple[np.ndarray, np.ndarray]:
        """Alpha and beta of some estimated items, shaped (imputations or 1, items)."""
        by_name = {item.name: item for item in self.items}
        items = [by_name[name] for name in names]
        if imputed:
            alpha, beta = [i.alpha_draws for i in items], [i.beta_draws for i in items]
            return np.array(alpha).T, np.array(beta).T
        return np.array([[i.alpha for i in items]]), np.array([[i.beta for i in items]])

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
    try:
        content = json.loads(path.read_bytes())
        if (version := content["format_version"]) <= FORMAT_VERSION:
            stored = StoredCalibration.model_validate(content)
    except (ValueError, KeyError, TypeError) as error:
        detail = error.errors()[0]["msg"] if isinstance(error, ValidationError) else repr(error)
        raise InputError(f"{path} is damaged ({detail}). Restore it, or calibrate again.") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a newer irtstudy. Upgrade to use it.")
    return stored.trusted()


def load_items(folder: Path) -> pd.DataFrame:
    """The item, alpha and beta of every item that a stored calibration estimated."""
    rows = [(item.name, item.alpha, item.beta) for item in load_calibration(folder).estimated]
    return pd.DataFrame(rows, columns=["item", "alpha", "beta"])
