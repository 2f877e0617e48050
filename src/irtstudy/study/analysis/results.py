"""A finished study, opened for reading."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from irtstudy.errors import InputError, did_you_mean
from irtstudy.output import spreadsheet_text
from irtstudy.study.analysis.summaries import read_summary
from irtstudy.study.record import Study
from irtstudy.study.store.fit_files import (
    PARTS,
    TEST_COLUMNS,
    TEST_PARTS,
    padded,
    parameters_in,
    read_fits,
)
from irtstudy.study.store.layout import StudyFolder


@dataclass(frozen=True, repr=False)
class Results:
    """A study's tables, each read on first use. They start with `factors`, then `method`."""

    folder: Path
    study: Study

    @property
    def config(self) -> dict[str, Any]:
        """The config with every default filled in."""
        return self.study.config

    @property
    def factors(self) -> list[str]:
        """The columns that name a cell."""
        return self.study.factors

    @property
    def provenance(self) -> dict[str, Any]:
        """When and where the tables were made, and with which versions."""
        return self.study.provenance

    @cached_property
    def performance(self) -> pd.DataFrame:
        """Each measure with its Monte Carlo error, by cell, method and parameter."""
        return self._table("performance")

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Paired differences, `method` minus `versus`, each pair once."""
        return self._table("contrasts")

    @cached_property
    def claims(self) -> pd.DataFrame:
        """The paper's claims and their verdicts."""
        return pd.read_csv(self.folder / "tables" / "claims.csv")

    @cached_property
    def fits(self) -> pd.DataFrame:
        """One row a fit: its status, reason, CPU seconds and diagnostics."""
        return self._summary("fits")

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """One row a fit and parameter: its mean error, RMSE, coverage and so on."""
        return self._summary("parameters")

    @cached_property
    def tests(self) -> pd.DataFrame:
        """One row a fit, test and measure: how many tests it made, and how many rejected."""
        return self._summary("tests")

    @cached_property
    def bias_by_truth(self) -> pd.DataFrame:
        """Bias in deciles of the true value."""
        return self._summary("bias_by_truth")

    def estimates(
        self, method: str | None = None, parameter: str | None = None, **levels: Any
    ) -> pd.DataFrame:
        """Every single truth and estimate, from fits/. The arguments narrow the selection."""
        columns = dict(zip(PARTS, PARTS, strict=True))
        return self._stored("estimate", columns, method, parameter, levels)

    def p_values(
        self, method: str | None = None, parameter: str | None = None, **levels: Any
    ) -> pd.DataFrame:
        """Likewise every single p-value, with the truth that it tests."""
        columns = dict(zip(TEST_COLUMNS, TEST_PARTS, strict=True))
        return self._stored("p_value", columns, method, parameter, levels)

    def _stored(
        self,
        kind: str,
        parts: dict[str, str],
        method: str | None,
        parameter: str | None,
        levels: dict[str, Any],
    ) -> pd.DataFrame:
        for factor in levels.keys() - self.factors:
            raise InputError(f"There is no factor '{factor}'. {did_you_mean(factor, self.factors)}")
        folder, frames = StudyFolder(self.folder, self.study), []
        cells = [cell for cell in self.study.cells if levels.items() <= cell.levels.items()]
        labels = [label for label in self.study.methods if method in (None, label)]
        for cell, label in ((cell, label) for cell in cells for label in labels):
            files = folder.fits(cell, self.study.methods[label])
            if (table := read_fits(files, self.study.replications)) is None:
                raise InputError(
                    f"{self.folder} has no fits/. `.parameters` and `.tests` have their summaries."
                )
            for name in parameters_in(table, having=kind):
                if parameter in (None, name):
                    frames.append(
                        pd.DataFrame(cell.levels | {"method": label} | _long(table, name, parts))
                    )
        if not frames:
            raise InputError(f"The study has no {kind}s of that method, parameter and cell.")
        return pd.concat(frames, ignore_index=True)

    def replay_command(self, row: Mapping[str, Any]) -> str:
        """The command that reruns the fit in a row of `fits` or `parameters`."""
        cell = next(c for c in self.study.cells if all(row[f] == v for f, v in c.levels.items()))
        # From results/ on, so that a report names no folder of the machine that made it.
        path = re.sub(r".*/(?=results/)", "", self.folder.resolve().as_posix())
        words = ["irtstudy", "replay", path if path.startswith("results/") else str(self.folder)]
        words += ["--cell", str(cell)] if cell.levels else []
        words += ["--replication", str(int(row["replication"])), "--method", row["method"]]
        return shlex.join(words)

    def __repr__(self) -> str:
        study = self.study
        return (
            f"<Results of '{study.config['name']}': {len(study.cells)} cells, "
            f"{len(study.methods)} methods, {len(study.replications)} replications>"
        )

    def _table(self, name: str) -> pd.DataFrame:
        types = {factor: type(level) for factor, level in self.study.cells[0].levels.items()}
        table = pd.read_csv(
            self.folder / "tables" / f"{name}.csv",
            dtype=types | {"method": str, "versus": str},
            keep_default_na=False,
            na_values=[""],
        )
        for factor in (factor for factor, kind in types.items() if kind is str):
            levels = [cell.levels[factor] for cell in self.study.cells]
            written = spreadsheet_text(pa.array(levels)).to_pylist()
            table[factor] = table[factor].replace(dict(zip(written, levels, strict=True)))
        return table

    def _summary(self, name: str) -> pd.DataFrame:
        table = read_summary(self.folder, name).drop(columns="cell")
        return table.astype(dict.fromkeys(table.select_dtypes("float32"), float))


def load_results(folder: str | Path) -> Results:
    """Open a finished study, such as results/quick."""
    return Results(Path(folder), StudyFolder.open(Path(folder), "study.json").study)


def _long(table: Any, name: str, parts: dict[str, str]) -> dict[str, Any]:
    """`parts` has the stored part for each column."""
    matrix, lengths = padded(table, name, parts["truth"])
    rows, indices = np.nonzero(np.arange(matrix.shape[1]) < lengths[:, None])
    columns = {column: table[column].to_numpy()[rows] for column in ("replication", "status")}
    values = {key: padded(table, name, part)[0][rows, indices] for key, part in parts.items()}
    return columns | {"parameter": name, "index": indices + 1} | values
