"""A study with every default filled in: what plan.json and study.json hold."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, field_validator

from irtstudy.atomic import atomic_path
from irtstudy.errors import InputError
from irtstudy.format_version import read_record

FORMAT_VERSION = 1
DEFAULT_LEVEL = 0.05


def fingerprint(*parts: Any) -> str:
    """A hash of JSON values that ignores the order of keys and takes 1.0 for 1."""

    def number(text: str) -> float:
        return int(value) if (value := float(text)).is_integer() else value

    canonical = json.dumps(json.loads(json.dumps(parts), parse_float=number), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


class Cell(BaseModel):
    # The folder of its data sets and fits. It ends in a fingerprint.
    key: str
    # Its columns in the tables.
    levels: dict[str, Any]
    # The generator's arguments that differ from their defaults.
    arguments: dict[str, Any]
    # A hash of the seed, the generator's name and those arguments.
    stream: str
    # Of the responses, for estimates of cost.
    shape: tuple[int, int]

    def seed(self, replication: int, method: str = "") -> np.random.SeedSequence:
        """The random stream of a data set or, given a method's `use`, of its fit."""
        return np.random.SeedSequence(int(fingerprint(self.stream, replication, method), 16))

    def __str__(self) -> str:
        return ",".join(f"{factor}={level}" for factor, level in self.levels.items())


class StudyMethod(BaseModel):
    # The folder of its fits within a cell's. It ends in a fingerprint.
    key: str
    kind: Literal["bayesian", "frequentist", "function", "stan"]
    use: str
    settings: dict[str, Any]

    @property
    def is_built_in(self) -> bool:
        return self.kind in ("bayesian", "frequentist")


class Study(BaseModel):
    format_version: int = FORMAT_VERSION
    config: dict[str, Any]
    cells: list[Cell]
    methods: dict[str, StudyMethod]
    # Where the user's own code is, from the study's folder. "." if the study has none.
    code_folder: str = "."
    provenance: dict[str, Any] = {}

    @field_validator("config")
    @classmethod
    def _with_level(cls, config: dict[str, Any]) -> dict[str, Any]:
        """The first studies were stored without one."""
        return config | {"level": config.get("level", DEFAULT_LEVEL)}

    @property
    def factors(self) -> list[str]:
        return list(self.cells[0].levels)

    @property
    def replications(self) -> range:
        return range(1, self.config["replications"] + 1)

    def cell(self, key: str) -> Cell:
        return _find(self.cells, key)

    def method(self, key: str) -> StudyMethod:
        return _find(list(self.methods.values()), key)

    def noting(self, provenance: dict[str, Any]) -> Self:
        return self.model_copy(update={"provenance": self.provenance | provenance})

    @classmethod
    def read(cls, path: Path) -> Self:
        return read_record(path, cls, FORMAT_VERSION, "Delete it and run the study again.")

    def write(self, path: Path) -> None:
        with atomic_path(path) as temporary:
            temporary.write_text(self.model_dump_json(indent=1) + "\n", "utf-8")


def _find(candidates: list[Any], key: str) -> Any:
    for candidate in candidates:
        if candidate.key == key:
            return candidate
    raise InputError(f"{key} is no longer part of the study: a later run changed the plan.")
