"""What is refused before any fitting: options that do not go together, and data past a limit."""

from typing import Any

import pandas as pd

from irtstudy.calibration.tuning import (
    DEFAULT_METHOD,
    checked_settings,
)
from irtstudy.errors import InputError
from irtstudy.estimators.methods import check_fits, find_method
from irtstudy.models.catalogue import ItemModel, find_model
from irtstudy.reading.reader import ResponseReader

MAX_ITEMS = 1000
MAX_CELLS = 50_000_000
MAX_MCMC_CELLS, MAX_MCMC_PERSONS = 5_000_000, 50_000
MAX_DRAWN_VALUES = 400_000_000
_USE_MML = "For more, use --method mml, or calibrate on a sample and score the rest."


def chosen_model(
    model: str, method: str | None, reading: dict[str, Any]
) -> tuple[ItemModel, str | None]:
    """The model, and the method if there is one to name: only mml fits a user's own."""
    spec = find_model(model)
    method = method or ("mml" if spec.own else None)
    check_fits(method or DEFAULT_METHOD, spec)
    if spec.is_ordered and reading.get("key"):
        raise InputError(
            f"--key makes every answer right or wrong, and {spec.name} is for ordered categories. "
            "Leave out --model, or give each answer as its points."
        )
    return spec, method


def read_within_limits(
    reader: ResponseReader, method: str | None, settings: dict[str, Any]
) -> pd.DataFrame:
    """All responses, unless they or the settings are more than a calibration can take.

    With a key, each wrong option is a negative number of its own.
    """
    checked = checked_settings(method, only_given(settings))
    if len(reader.items) > MAX_ITEMS:
        raise InputError(
            f"There are {len(reader.items):,} items; the limit is {MAX_ITEMS:,}. "
            "Persons belong in rows, and items in columns."
        )
    if not find_method(method or DEFAULT_METHOD).is_bayesian:
        return reader.frame(MAX_CELLS, "Calibrate on a sample, and score the rest.", options=True)
    most = min(MAX_MCMC_CELLS, MAX_MCMC_PERSONS * len(reader.items))
    frame = reader.frame(most, _USE_MML, options=True)
    chain = checked.model_dump()
    values = (
        chain["chains"] * chain["iterations"] // chain["thin"] * (len(frame) + 2 * frame.shape[1])
    )
    if values > MAX_DRAWN_VALUES:
        raise InputError(
            f"The draws would hold {values:,} numbers; the limit is {MAX_DRAWN_VALUES:,}. "
            "Raise --thin."
        )
    return frame


def only_given(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}
