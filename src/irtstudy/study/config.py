"""The shape of a study's config file."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from irtstudy.errors import InputError
from irtstudy.estimators.settings import Mcmc


def _check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.:-]*", name):
        raise ValueError(f"'{name}' may hold only letters, digits and _ . : -")
    return name


Name = Annotated[str, AfterValidator(_check_name)]


class StanProgram(Mcmc):
    """The settings of a method whose `use` is a .stan file."""

    data: dict[str, Any] = Field({}, description="passed to the program beside the responses")


class Config(BaseModel):
    """A simulation study."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    name: Name = Field(description="results go to results/<name>/")
    seed: int = Field(20200401, ge=0)
    replications: int = Field(100, ge=1, description="data sets per cell")
    generator: str = Field("two_pl", description="a built-in, or module:function")
    design: dict[str, Any] = Field(description="the generator's arguments; lists are crossed")
    methods: dict[Name, dict[str, Any] | None] = Field(
        min_length=1, description="a label, then settings; `use` defaults to the label"
    )
    mcmc: Mcmc = Mcmc.model_validate({})
    engine: Literal["numba", "stan"] = "numba"
    sem_engine: Literal["scipy", "semopy"] = "scipy"
    time_limit: float = Field(600, gt=0, description="seconds per fit of your own methods")
    keep_draws: bool = False
    batch_size: int | None = Field(None, ge=1, description="replications per job")

    @field_validator(
        "seed", "replications", "design", "methods", "mcmc", "batch_size", mode="before"
    )
    @classmethod
    def _read_numbers(cls, value: Any) -> Any:
        return with_numbers(value)


class _Loader(yaml.SafeLoader):
    """YAML readers keep the last of two equal keys, which would drop a method without a word."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"'{key.value}' occurs twice", key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_config(path: Path) -> Any:
    try:
        with path.open(encoding="utf-8") as file:  # as Snakemake opens it
            return yaml.load(file, _Loader)
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (yaml.YAMLError, ValueError) as error:
        fix = "\nYAML takes spaces, not tabs." if r"'\t'" in str(error) else ""
        raise InputError(f"{path} is not valid YAML: {error}{fix}") from None


def with_numbers(value: Any) -> Any:
    """YAML reads 1e3 and 1e-3 as text. This makes them the numbers that were meant."""
    if isinstance(value, dict):
        return {key: with_numbers(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(with_numbers, value))
    if isinstance(value, str) and re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)[eE][+-]?\d{1,2}", value):
        return int(number) if (number := float(value)).is_integer() else number
    return value


def schema() -> str:
    return json.dumps(Config.model_json_schema(), indent=2) + "\n"
