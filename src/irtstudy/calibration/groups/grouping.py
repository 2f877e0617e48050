"""The options --group, --reference and --covariates, and the groups that they give."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from irtstudy.calibration.groups.covariates import (
    MAX_TERMS,
    Term,
    indicators,
    terms_of,
    with_new_terms,
)
from irtstudy.calibration.groups.labels import NO_LABEL, levels, meaning
from irtstudy.errors import InputError, listed
from irtstudy.models.population import Population
from irtstudy.names import words
from irtstudy.reading.reader import ResponseReader, Words
from irtstudy.reading.table import as_text

MAX_GROUPS = 1000
EVERYBODY = "all"


@dataclass(frozen=True)
class Groups:
    """Of some persons, among whom no group is empty."""

    names: list[str]
    group: np.ndarray
    terms: list[Term]
    reference: int | None = None

    @property
    def is_plain(self) -> bool:
        return len(self.names) == 1 and not self.terms

    @property
    def labels(self) -> np.ndarray:
        return np.array(self.names, object)[self.group]

    def population(self, is_anchored: bool = False) -> Population | None:
        if self.is_plain and not is_anchored:
            return None
        covariates = np.reshape([term.values for term in self.terms], (-1, len(self.group))).T
        return Population.of(self.group, covariates, self.reference, is_anchored)

    def with_booklets(self, booklet: np.ndarray) -> Self:
        """As the groups or, where there are groups already, as covariates."""
        names = [f"booklet {number + 1}" for number in range(booklet.max() + 1)]
        if len(self.names) == 1:
            return type(self)(names, booklet, with_new_terms([], self.terms, booklet))
        more = indicators("form", names, booklet)
        return replace(self, terms=with_new_terms(self.terms, more, self.group))

    def warnings(self) -> list[str]:
        if self.names[-1] != NO_LABEL:
            return []
        count = np.count_nonzero(self.group == len(self.names) - 1)
        return [f"Persons without a group label, who form the group {NO_LABEL}: {count:,}."]


@dataclass(frozen=True)
class Grouping:
    """As the user gave it. `group` names a column, or holds each person's label."""

    group: Any = None
    reference: Any = None
    covariates: Words = None

    def __post_init__(self) -> None:
        if self.reference is not None and self.group is None:
            raise InputError("--reference names one of the groups, so it needs --group.")

    @property
    def is_given(self) -> bool:
        return self.group is not None or bool(words(self.covariates))

    @property
    def facts(self) -> dict[str, list[str]]:
        """For the reader."""
        columns = {
            "--group": [str(self.group)] if np.isscalar(self.group) else [],
            "--covariates": list(filter(None, words(self.covariates))),
        }
        return {option: names for option, names in columns.items() if names}

    def cells(self, reader: ResponseReader) -> pd.Series:
        """Each person's label, once the reader has made its pass."""
        if "--group" in self.facts:
            return reader.facts[reader.fact_names["--group"][0]]
        if np.shape(self.group) != (reader.summary.persons,):
            raise InputError(
                f"group must name a column, or hold a label for each of the "
                f"{reader.summary.persons:,} persons, and its shape is {np.shape(self.group)}."
            )
        places, labels = pd.factorize(pd.Series(self.group))
        return pd.Series(np.array([*map(as_text, labels), ""], object)[places], name="group")

    def of(self, reader: ResponseReader, ids: pd.Index, rows: np.ndarray) -> Groups:
        """Among the persons of the mask `rows`."""
        names, group, reference = [EVERYBODY], np.zeros(np.count_nonzero(rows), int), None
        if self.group is not None:
            names, group = levels(cells := self.cells(reader)[rows])
            _check_groups(str(cells.name), names, len(group))
            reference = None if self.reference is None else self.place_of_reference(names)
        terms: list[Term] = []
        for name in reader.fact_names.get("--covariates", ()):
            more = with_new_terms(terms, terms_of(reader.facts[name][rows], ids[rows]), group)
            if len(more) == len(terms):
                raise InputError(
                    f"--covariates: {name} does not vary, or follows from the groups and the "
                    "covariates before it. Leave it out."
                )
            if len(terms := more) > min(MAX_TERMS, len(group) // 3):
                raise InputError(
                    f"--covariates gives {len(terms)} terms or more. The limit is {MAX_TERMS}, and "
                    "a third of the persons. Leave some out."
                )
        return Groups(names, group, terms, reference)

    def place_of_reference(self, names: list[str]) -> int:
        wanted, known = meaning(as_text(self.reference)), list(map(meaning, names))
        if wanted not in known:
            raise InputError(
                f"--reference: nobody with answers is in the group '{self.reference}'. "
                f"The groups are {listed(names)}."
            )
        return known.index(wanted)


def in_order_of(source: Any, group: Any) -> Any:
    """A Series of labels goes by its index, if that is the table's in another order."""
    if isinstance(source, pd.DataFrame) and isinstance(group, pd.Series):
        is_same = group.index.is_unique and source.index.isin(group.index).all()
        return group.loc[source.index] if is_same else group
    return group


def _check_groups(column: str, names: list[str], n_persons: int) -> None:
    if names == [NO_LABEL]:
        raise InputError(f"--group: {column} is empty. Fill it in, or name another column.")
    if len(names) > min(MAX_GROUPS, max(n_persons // 2, 5)):
        raise InputError(
            f"--group: {column} has {len(names):,} different labels among {n_persons:,} persons. "
            f"The limit is {MAX_GROUPS:,}, and half of the persons. For a number such as age, "
            "use --covariates."
        )
