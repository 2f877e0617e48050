"""Which parts of a study are the paper's: its cells, its methods and its MCMC settings."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from irtstudy.estimators.methods import METHODS
from irtstudy.estimators.settings import InverseGamma, Mcmc
from irtstudy.study.claims.criteria import Expectation, Quantity
from irtstudy.study.record import Study

_SAMPLER_MEASURES = {"ess", "divergences", "converged"}
# Settings that say how a method is computed, not what it estimates.
_COMPUTATION = {"use", "engine", "sem_engine", *Mcmc.model_fields}
# The paper's "inverse gamma with mu = 1, sigma = 1" can also be read as this.
_OTHER_READING = {"shape": 1.0, "scale": 1.0}


class Scope:
    def __init__(self, study: Study) -> None:
        self._factors = study.factors
        # The generator's defaults are the paper's values, and a cell lists only its departures.
        self._cells = {
            cell.shape: cell.levels
            for cell in study.cells
            if study.config["generator"] == "two_pl"
            and cell.arguments.keys() == {"n_persons", "n_items"}
        }
        self._settings = study.config["methods"]
        self._labels: dict[str, str] = {}  # by built-in method, the label that stands for it
        for reading in ({}, _OTHER_READING):
            for label, settings in self._settings.items():
                if _is_the_papers(settings, reading):
                    self._labels.setdefault(settings["use"], label)

    def select(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows on the paper's data and methods, with each method under its built-in name."""
        if not self._cells:
            return table.head(0)
        table = table.merge(pd.DataFrame(self._cells.values()), on=self._factors)
        names = {label: name for name, label in self._labels.items()}
        columns = list(table.columns.intersection(["method", "versus"]))
        return table.assign(**{c: table[c].map(names) for c in columns}).dropna(subset=columns)

    def covers(self, expectation: Expectation) -> bool:
        quantities = _quantities([expectation])
        return not (self._no_method(quantities) or self._no_cell(quantities))

    def lacks(self, expectations: list[Expectation]) -> str:
        """Why the study cannot test a claim with these expectations; empty if it can."""
        quantities = _quantities(expectations)
        if not self._cells:
            return "No cell of the study generates its data as the paper does."
        if methods := self._no_method(quantities):
            return f"The study lacks {', '.join(methods)} with the paper's settings."
        reasons = []
        if cells := self._no_cell(quantities):
            total = len({(q.n_persons, q.n_items) for q in quantities})
            reasons.append(f"The study lacks {len(cells)} of the claim's {total} cells.")
        protocol = Mcmc().model_dump().items()
        on_sampler = _methods(q for q in quantities if q.measure in _SAMPLER_MEASURES)
        if not all(protocol <= self._settings[self._labels[m]].items() for m in on_sampler):
            reasons.append("The claim is on the sampler, whose settings are not the paper's.")
        return " ".join(reasons)

    def remark(self, expectations: list[Expectation]) -> str:
        used = (self._settings[self._labels[m]] for m in _methods(_quantities(expectations)))
        as_first_read = all(_is_the_papers(settings, {}) for settings in used)
        return "" if as_first_read else "The inverse gamma is read as IG(1, 1) here."

    def _no_method(self, quantities: list[Quantity]) -> list[str]:
        return sorted(_methods(quantities) - set(self._labels))

    def _no_cell(self, quantities: list[Quantity]) -> set[tuple[int, int]]:
        return {(q.n_persons, q.n_items) for q in quantities} - self._cells.keys()


def _is_the_papers(settings: dict[str, Any], reading: dict[str, float]) -> bool:
    name = settings["use"]
    if name not in METHODS or (reading and METHODS[name].settings is not InverseGamma):
        return False
    paper = METHODS[name].settings(**reading).model_dump(exclude=_COMPUTATION)
    return all(settings.get(key, value) == value for key, value in paper.items())


def _quantities(expectations: list[Expectation]) -> list[Quantity]:
    return [q for each in expectations for q in (each.quantity, each.minus) if q]


def _methods(quantities: Iterable[Quantity]) -> set[str]:
    return {method for q in quantities for method in (q.method, q.versus) if method}
