"""The limits past which data are refused before any fitting."""

import pandas as pd

from irtstudy.calibration.request import Request
from irtstudy.calibration.tuning import (
    DEFAULT_METHOD,
    checked_settings,
)
from irtstudy.errors import InputError
from irtstudy.estimators.methods import find_method
from irtstudy.reading.reader import ResponseReader

MAX_ITEMS = 1000
MAX_CELLS = 50_000_000
MAX_MCMC_CELLS, MAX_MCMC_PERSONS = 5_000_000, 50_000
MAX_DRAWN_VALUES = 400_000_000
_USE_MML = "For more, use --method mml, or calibrate on a sample and score the rest."


def read_within_limits(reader: ResponseReader, request: Request) -> pd.DataFrame:
    """All responses, unless they or the settings are more than a calibration can take.

    With a key, each wrong option is a negative number of its own.
    """
    method = request.method
    checked = checked_settings(method, request.settings)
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
