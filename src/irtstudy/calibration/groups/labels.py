"""From a column of text to numbered levels."""

import re

import numpy as np
import pandas as pd

from irtstudy.names import folded, natural_key
from irtstudy.reading.cells import as_number

NO_LABEL = "(none)"


def levels(cells: pd.Series) -> tuple[list[str], np.ndarray]:
    """The labels in their natural order, with any for empty cells last, and each cell's number.

    Spellings that mean the same, as Girl and girl or 1 and 1.0 do, take that of the first.
    """
    places, spellings = pd.factorize(cells)
    meanings, keys = pd.factorize(spellings.map(meaning))
    names = spellings[np.unique(meanings, return_index=True)[1]].tolist()
    order = sorted(range(len(keys)), key=lambda at: _rank(names[at]))
    return [names[at] or NO_LABEL for at in order], np.argsort(order)[meanings[places]]


def meaning(label: str) -> str:
    """Labels such as 1.1 and 1.10, or 01 and 1, stay apart."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", folded(label))


def _rank(label: str) -> tuple[bool, float, str]:
    number = as_number(label)
    return not label, np.inf if number is None else number, natural_key(label)
