"""The item parameters beyond alpha and beta, and the normal level that pools each kind."""

from dataclasses import dataclass

import numpy as np

from irtstudy.estimators.bayes.sampling import Sample
from irtstudy.models.irt import IrtModel
from irtstudy.models.items.ordered import Graded, Ordered, PartialCredit, spread_out
from irtstudy.models.items.three_pl import GUESSING_PRIOR, THREE_PL, ThreePL
from irtstudy.models.items.two_pl import TwoPL


@dataclass(frozen=True)
class Pool:
    name: str
    # On the level's scale: the mean and SD of its mean, and the scale of its half-normal SD.
    prior: tuple[float, float, float]
    items: np.ndarray
    # How many values each of the items has.
    sizes: np.ndarray
    # The values of fixed items, and NaN for the others.
    fixed: np.ndarray
    # Whether the level is normal in the log of the values.
    is_log: bool = False

    @property
    def size(self) -> int:
        return int(self.sizes.sum())

    @property
    def is_free(self) -> np.ndarray:
        return np.isnan(self.fixed)

    @property
    def hyperparameters(self) -> tuple[str, str]:
        return f"mu_{self.name}", f"tau_{self.name}"

    def on_level(self, values: np.ndarray) -> np.ndarray:
        if self.name == "guessing":
            return np.log(values / (1 - values))
        return np.log(values) if self.is_log else values


def check_sampled(model: IrtModel) -> None:
    """The samplers have kernels for these models only, and must not pass another off as one."""
    kinds = {type(block.family) for block in model.blocks}
    is_known = any(kinds <= {a, b} for a in (TwoPL, ThreePL) for b in (Graded, PartialCredit))
    n_tied = max(int(model.shares_slope.sum()) - 1, 0)
    is_free = model.table.n_free == (model.exists & ~model.is_fixed).sum() - n_tied
    if not (is_known and is_free and (not model.is_fixed.any() or _has_only_anchors(model))):
        raise NotImplementedError("no sampler has this model's families or constraints")


def _has_only_anchors(model: IrtModel) -> bool:
    """Whether whole items are fixed and set the scale. Others may have the slope of one of them."""
    is_whole, slopes = (model.is_fixed == model.exists).all(axis=0), model.fixed_values[0]
    shared = np.unique(slopes[model.is_fixed[0] & ~is_whole])
    return bool(
        model.population
        and model.population.is_anchored
        and not model.is_fixed[1:, ~is_whole].any()
        and len(shared) <= 1
        and np.isin(shared, slopes[is_whole]).all()
    )


def fixed_parameters(model: IrtModel) -> dict[str, np.ndarray]:
    """The items' reported parameters, with NaN where they are not fixed."""
    return model.reported(model.fixed_values)


def free_items(model: IrtModel) -> dict[str, np.ndarray]:
    """Which items have an alpha of their own to be sampled, and which a beta."""
    is_free = ~model.is_fixed
    return {"alpha": is_free[0] & ~model.shares_slope, "beta": is_free[1:].all(axis=0)}


def pools_of(model: IrtModel) -> list[Pool]:
    """Beside ordered items, a 2PL item counts as one of them without a spacing."""
    pools, others = [], np.arange(model.n_items)
    steps = np.zeros((model.n_items, model.n_categories.max() - 2))
    for family, items, rows in model.blocks:
        fixed = model.fixed_values[np.ix_(rows, items)]
        if family == THREE_PL:
            mean, sd = GUESSING_PRIOR
            pools.append(Pool("guessing", (mean, 1.0, sd), items, np.ones_like(items), fixed[2]))
            others = np.setdiff1d(others, items)
        elif isinstance(family, Ordered):
            steps[items, : family.n_categories - 2] = np.diff(fixed[1:], axis=0).T
    if isinstance(last := model.blocks[-1].family, Ordered):
        is_graded = isinstance(last, Graded)
        prior = (0.0, 1.0, 1.0) if is_graded else (0.0, 2.0, 2.0)
        sizes = model.n_categories - 2
        fixed = steps[np.arange(steps.shape[1]) < sizes[:, None]]
        pools.append(Pool("spacing", prior, others, sizes[others], fixed, is_graded))
    return pools


def with_reported_parameters(sample: Sample, model: IrtModel) -> Sample:
    """From draws of alpha, beta and each pool's values, to the parameters that users read."""
    if model.is_two_pl:
        return sample
    draws = dict(sample.draws)
    alpha, beta = (draws[name].transpose(2, 0, 1) for name in ("alpha", "beta"))
    pooled = {pool.name: draws.pop(pool.name).transpose(2, 0, 1) for pool in pools_of(model)}
    firsts = (model.n_categories - 2).cumsum() - (model.n_categories - 2)
    # Each parameter's draws lie together, as the summaries want them.
    values = np.full((len(model.names), *alpha.shape), np.nan, alpha.dtype)
    for family, items, rows in model.blocks:
        if isinstance(family, Ordered):
            places = firsts[items] + np.arange(family.n_categories - 2)[:, None]
            others = list(spread_out(beta[items], pooled["spacing"][places]))
        else:
            others = [beta[items], *([pooled["guessing"]] if family == THREE_PL else [])]
        values[np.ix_(rows, items)] = [alpha[items], *others]
    return Sample(draws | model.reported(values.transpose(0, 2, 3, 1)), sample.sampler)
