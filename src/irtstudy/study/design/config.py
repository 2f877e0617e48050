"""The shape of a study's config file."""

import json
import re
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from irtstudy.estimators.settings import Mcmc
from irtstudy.study.record import DEFAULT_LEVEL


def _check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.:-]*", name):
        raise ValueError(f"'{name}' may hold only letters, digits and _ . : -")
    return name


def _as_blocks(design: Any) -> list[dict[str, Any]]:
    blocks = design if isinstance(design, list) else [design]
    if not (blocks and all(isinstance(block, dict) for block in blocks)):
        raise ValueError(
            f"expected lines of `key: value`, or a list of such blocks, not {design!r}"
        )
    return blocks


Name = Annotated[str, AfterValidator(_check_name)]
Blocks = Annotated[
    list[dict[str, Any]], BeforeValidator(_as_blocks, dict[str, Any] | list[dict[str, Any]])
]


class Config(BaseModel):
    """A simulation study."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )
    # Against the generator's and the methods' own arguments.
    checked_later: ClassVar = ("design", "methods")

    name: Name = Field(description="results go to results/<name>/")
    seed: int = Field(20200401, ge=0)
    replications: int = Field(100, ge=1, description="data sets per cell")
    generator: str = Field("two_pl", description="a built-in, or module:function")
    design: Blocks = Field(
        description="the generator's arguments, whose lists are crossed; or a list of such blocks"
    )
    methods: dict[Name, dict[str, Any] | None] = Field(
        min_length=1, description="a label, then settings; `use` defaults to the label"
    )
    mcmc: Mcmc = Mcmc.model_validate({})
    engine: Literal["numba", "stan"] = "numba"
    sem_engine: Literal["scipy", "semopy"] = "scipy"
    time_limit: float = Field(600, gt=0, description="seconds per fit of your own methods")
    level: float = Field(DEFAULT_LEVEL, gt=0, lt=1, description="a test rejects below this p-value")
    keep_draws: bool = False
    batch_size: int | None = Field(None, ge=1, description="replications per job")


def schema() -> str:
    return json.dumps(Config.model_json_schema(), indent=2) + "\n"
