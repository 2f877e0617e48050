"""The settings of the built-in methods, with the paper's values as defaults."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from irtstudy.models.items.three_pl import GUESSING_PRIOR

# The settings that the first stored fits were known by. Never add to these.
_IN_EVERY_IDENTITY = {
    *("chains", "warmup", "iterations", "thin", "adapt_delta", "engine", "sem_engine"),
    *("log_alpha_sd", "beta_sd", "mu_alpha_sd", "mu_beta_sd", "lkj_eta"),
    *("df", "scale", "rate", "shape", "pattern", "gamma"),
}


class Settings(BaseModel):
    """Everything but the data and the seed that a method's result depends on."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def identity(self) -> dict[str, Any]:
        """What a stored fit is known by. A new setting must leave that alone at its default."""
        counted = _IN_EVERY_IDENTITY | self.model_dump(exclude_defaults=True).keys()
        return self.model_dump(mode="json", include=counted)


class Mcmc(Settings):
    chains: int = Field(default=4, ge=1, le=64)
    warmup: int = Field(default=5000, ge=20, le=1_000_000)
    iterations: int = Field(
        default=5000, ge=4, le=1_000_000, description="per chain, before thinning"
    )
    thin: int = Field(default=5, ge=1)
    adapt_delta: float = Field(default=0.8, gt=0, lt=1, description="higher means smaller steps")

    @property
    def kept(self) -> int:
        """Draws per chain."""
        return -(-self.iterations // self.thin)

    @model_validator(mode="after")
    def _keeps_enough_draws(self) -> Self:
        if self.iterations < 4 * self.thin:
            raise ValueError("iterations must be at least 4 x thin, or R-hat has too few draws")
        return self


class OfItems(Settings):
    model: str | None = Field(
        default=None, description="the item model; without it, the generator's"
    )


class Marginal(OfItems):
    guessing_mean: float = Field(
        default=GUESSING_PRIOR[0], description="of the prior of logit guessing"
    )
    guessing_sd: float = Field(default=GUESSING_PRIOR[1], gt=0)


class Bayesian(OfItems, Mcmc):
    engine: Literal["numba", "stan"] = "numba"


class Nonhierarchical(Bayesian):
    log_alpha_sd: float = Field(default=1, gt=0)
    beta_sd: float = Field(default=2, gt=0)


class Hierarchical(Bayesian):
    mu_alpha_sd: float = Field(default=1, gt=0)
    mu_beta_sd: float = Field(default=2, gt=0)


class InverseWishart(Hierarchical):
    df: float = Field(default=3, gt=1)
    scale: float = Field(default=1, gt=0, description="the scale matrix is this times the identity")


class Separated(Hierarchical):
    """Sigma is separated into two SDs, each with a hyperprior, and an LKJ correlation."""

    lkj_eta: float = Field(default=4, gt=0)


class Cauchy(Separated):
    scale: float = Field(default=1, gt=0)


class Exponential(Separated):
    rate: float = Field(default=1, gt=0)


class InverseGamma(Separated):
    shape: float = Field(default=3, gt=0)
    scale: float = Field(default=2, gt=0)


class Dif(OfItems):
    anchors: list[Annotated[int, Field(ge=1)]] | None = Field(
        None, min_length=1, description="the numbers of the unbiased items; else they are found"
    )


class LikelihoodRatioDif(Dif, Marginal):
    pass


class HierarchicalDif(Dif, Cauchy):
    pass


class Factor(Settings):
    pattern: list[list[int]] | None = Field(
        None, description="items x factors, 1 for a free loading; without it, the 2PL"
    )
    # Only `for_own_data` sets these, so no config can.
    _se: bool = True
    _is_for_own_data: bool = False

    def for_own_data(self, se: bool) -> Self:
        """As `irtstudy.factor` fits: by the same rules of admissibility under every estimator."""
        settings = self.model_copy()
        settings._se, settings._is_for_own_data = se, True
        return settings

    @property
    def se(self) -> bool:
        return self._se

    @property
    def is_for_own_data(self) -> bool:
        return self._is_for_own_data


class Stochastic(Factor):
    gamma: float = Field(
        default=0.1, ge=0.001, le=1, description="the share of pairs drawn at each step"
    )


class LeastSquares(Factor):
    sem_engine: Literal["scipy", "semopy"] = "scipy"
