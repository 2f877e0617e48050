"""A factor model with its names, from lavaan syntax or a key table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from irtstudy.errors import InputError
from irtstudy.factor_analysis.key import read_key
from irtstudy.factor_analysis.syntax import parse_syntax
from irtstudy.models.factor import FactorModel
from irtstudy.names import folded, select
from irtstudy.text_file import encoding_of, open_text

MAX_ITEMS = 600
MAX_FACTORS = 60
ModelSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet")


@dataclass(frozen=True)
class Specification:
    items: list[str]
    factors: list[str]
    model: FactorModel
    # For each item, where the model first names it.
    places: dict[str, str] = field(repr=False)


def specify(source: ModelSource, factors: str | Sequence[str] | None = None) -> Specification:
    """Read a model, and keep the `factors` chosen by names, ranges or patterns."""
    uncorrelated: list[tuple[str, str]] = []
    if isinstance(source, pd.DataFrame):
        indicators = read_key(source)
    elif isinstance(source, str) and ("=~" in source or "\n" in source):
        indicators, uncorrelated = parse_syntax(source, "The model")
    elif not os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises for very long text)
        raise InputError(
            f"The model '{source}' is neither a file nor syntax such as F =~ a + b + c."
        )
    elif (path := Path(source)).suffix.lower() in _TABLE_SUFFIXES:
        indicators = read_key(path)
    else:
        with open_text(path, encoding_of(path)) as file:
            indicators, uncorrelated = parse_syntax("\n".join(file.read().splitlines()), path.name)

    names = list(dict.fromkeys(indicator.factor for indicator in indicators))
    if factors is not None:
        names = [names[index] for index in sorted(select(factors, names, "--factors"))]
    indicators = [indicator for indicator in indicators if indicator.factor in names]
    first = {folded(indicator.item): indicator for indicator in reversed(indicators)}
    rows = {key: row for row, key in enumerate(dict.fromkeys(folded(i.item) for i in indicators))}
    if len(rows) > MAX_ITEMS or len(names) > MAX_FACTORS:
        raise InputError(
            f"The model has {len(rows):,} items and {len(names):,} factors; the limits are "
            f"{MAX_ITEMS} and {MAX_FACTORS}. Choose fewer with --factors."
        )

    pattern = np.zeros((len(rows), len(names)))
    for factor, item, sign, place in indicators:
        entry = rows[folded(item)], names.index(factor)
        if pattern[entry]:
            raise InputError(f"{place}: {factor} already has the item '{item}'. Name it once.")
        pattern[entry] = sign
    zeros = set(uncorrelated)
    correlated = np.array([[(min(f, g), max(f, g)) not in zeros for g in names] for f in names])
    places = {first[key].item: first[key].place for key in rows}
    return Specification(list(places), names, FactorModel(pattern, correlated), places)
