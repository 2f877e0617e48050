"""Answers from any item model, with items drawn as in the paper, and departures from it."""

from inspect import signature
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from irtstudy.errors import InputError
from irtstudy.models.catalogue import DEFAULT_MODEL, ItemModel, find_model
from irtstudy.models.irt import IrtModel, draw_answers
from irtstudy.models.items.ordered import Graded, Ordered, spread_out
from irtstudy.models.items.own import OwnFamily
from irtstudy.models.items.three_pl import THREE_PL
from irtstudy.study.dataset import DataSet
from irtstudy.study.generators.bias import DifKind, focal_values, true_dif
from irtstudy.study.generators.booklets import is_asked
from irtstudy.study.generators.departures import Ability, MissingBy, abilities, blanks
from irtstudy.study.generators.fixed_items import FixedItems, ModelItems

# The arguments whose place `items` takes.
ITEM_DISTRIBUTION = (
    *("mu_alpha", "mu_beta", "tau_alpha", "tau_beta", "rho"),
    *("n_categories", "spacing", "tau_spacing", "tau_guessing"),
)
# The arguments that need `n_focal`.
FOCAL_GROUP = ("impact", "focal_sd", "dif_share", "dif_size", "dif_kind")
_USUAL_GUESSING = 0.2

_Count = Annotated[int, Field(ge=2)]
_Categories = Annotated[int, Field(ge=2, le=21)]
_Share = Annotated[float, Field(ge=0, lt=1)]
_Spread = Annotated[float, Field(ge=0, le=5)]
_Shift = Annotated[float, Field(ge=-5, le=5)]
_TauBeta = Annotated[float, Field(ge=0)]
_Rho = Annotated[float, Field(ge=-1, le=1)]
_Skewness = Annotated[float, Field(ge=-4, le=4)]


def irt(
    rng: np.random.Generator,
    *,
    n_persons: _Count,
    n_items: _Count | None = None,
    model: str = DEFAULT_MODEL,
    n_categories: _Categories | Annotated[tuple[_Categories, ...], Field(min_length=1)] = 5,
    mu_alpha: _Shift = 0.0,
    mu_beta: float = 0.0,
    tau_alpha: _Spread = 0.25,
    tau_beta: _TauBeta = 1.0,
    rho: _Rho = 0.3,
    spacing: float = 1.0,
    tau_spacing: Annotated[float, Field(ge=0, le=10)] = 0.25,
    guessing: _Share | None = None,
    tau_guessing: _Spread = 0.0,
    items: ModelItems | None = None,
    skewness: _Skewness = 0.0,
    missing: _Share = 0.0,
    n_focal: _Count | None = None,
    impact: _Shift = 0.0,
    focal_sd: Annotated[float, Field(gt=0, le=5)] = 1.0,
    dif_share: Annotated[float, Field(ge=0, le=1)] | None = None,
    dif_size: _Shift | None = None,
    dif_kind: DifKind = "uniform",
    booklets: Annotated[int, Field(ge=1)] = 1,
    ability: Ability = "normal",
    missing_by: MissingBy = "chance",
) -> DataSet:
    """(log alpha, beta) is bivariate normal, unless `items` fixes them.

    The first `n_persons` are the reference group, whose theta has mean 0 and SD 1.
    """
    design, spec = dict(locals()), find_model(model)
    if items is None:
        if n_items is None:
            raise InputError("Give n_items, or a file of items.")
        built = spec.build(_counts(spec, n_items, n_categories))
        truth = _drawn_items(rng, built, design)
    else:
        if n_items not in (None, len(items.alpha)):
            raise InputError(f"n_items is {n_items}, but items has {len(items.alpha)} rows.")
        if idle := _changed(design, ITEM_DISTRIBUTION):
            raise InputError(f"{idle[0]} has no effect when items are fixed. Remove one of them.")
        built, truth = items.under(spec)
    truth["theta"] = abilities(rng, n_persons, ability, skewness)
    values = built.stack(truth)
    chances = built.at_least(values, truth["theta"][:, None])
    given = {"model": spec.name, "n_categories": built.n_categories}
    if n_focal:
        dif = true_dif(built.n_items, dif_share, dif_size, dif_kind)
        theta = impact + focal_sd * abilities(rng, n_focal, ability, skewness)
        focal = built.at_least(focal_values(built, values, dif, dif_kind), theta[:, None])
        chances = np.concatenate([chances, focal], axis=1)
        truth |= {"theta": np.append(truth["theta"], theta), "dif": dif}
        truth |= {"impact": np.array([impact]), "focal_sd": np.array([focal_sd])}
        given["group"] = np.repeat([0, 1], [n_persons, n_focal])
    elif idle := _changed(design, FOCAL_GROUP):
        raise InputError(f"{idle[0]} has no effect without a focal group. Add n_focal.")
    if guessing and (items or "guessing" not in built.names):
        if spec.is_ordered or "guessing" in built.names:
            raise InputError("guessing has no effect on these items. Remove it.")
        chances = guessing + (1 - guessing) * chances
    responses = draw_answers(chances, rng)
    if missing and missing_by == "chance":
        responses[rng.random(responses.shape) < missing] = np.nan
    if booklets > 1:
        responses[~is_asked(rng, len(responses), built.n_items, booklets)] = np.nan
    # After the booklets, so that the earlier answers are ones that a method sees.
    if missing and missing_by != "chance":
        responses[blanks(rng, responses, truth["theta"], missing, missing_by)] = np.nan
    return DataSet(responses, truth, given)


def two_pl(
    rng: np.random.Generator,
    *,
    n_persons: _Count,
    n_items: _Count | None = None,
    mu_alpha: _Shift = 0.0,
    mu_beta: float = 0.0,
    tau_alpha: _Spread = 0.25,
    tau_beta: _TauBeta = 1.0,
    rho: _Rho = 0.3,
    items: FixedItems | None = None,
    skewness: _Skewness = 0.0,
    guessing: _Share = 0.0,
    missing: _Share = 0.0,
) -> DataSet:
    """The paper's: `irt` with its model fixed."""
    design = dict(locals())
    design["items"] = items and ModelItems.model_validate(items.model_dump())
    data = irt(**design)
    return DataSet(data.responses, data.truth)


def _changed(design: dict[str, Any], names: tuple[str, ...]) -> list[str]:
    defaults = signature(irt).parameters
    return [name for name in names if design[name] != defaults[name].default]


def _counts(spec: ItemModel, n_items: int, n_categories: int | tuple[int, ...]) -> np.ndarray:
    """A pattern of several counts repeats. With one, every other item of a mixed test has two."""
    if spec.own or not spec.is_ordered:
        return np.full(n_items, spec.own.n_categories if spec.own else 2)
    is_alternating = spec.is_mixed and isinstance(n_categories, int)
    return np.resize(np.append(2, n_categories) if is_alternating else n_categories, n_items)


def _drawn_items(
    rng: np.random.Generator, model: IrtModel, design: dict[str, Any]
) -> dict[str, np.ndarray]:
    mu_alpha, mu_beta, tau_alpha, tau_beta, rho = (design[name] for name in ITEM_DISTRIBUTION[:5])
    hyper = {name: design[name] for name in ITEM_DISTRIBUTION[:5]}
    z = rng.standard_normal((2, model.n_items))
    if model.shares_slope.all():
        del hyper["tau_alpha"], hyper["rho"]
    alpha = np.exp(mu_alpha + tau_alpha * z[0] * ~model.shares_slope)
    beta = mu_beta + tau_beta * (rho * z[0] + np.sqrt(1 - rho**2) * z[1])
    values = np.full(model.exists.shape, np.nan)
    for family, items, rows in model.blocks:
        others: Any = [beta[items]]
        if isinstance(family, Ordered):
            is_log, spacing = isinstance(family, Graded), design["spacing"]
            if is_log and spacing <= 0:
                raise InputError(
                    f"Thresholds must rise, so spacing must be above 0, not {spacing}."
                )
            level = np.log(spacing) if is_log else spacing
            drawn = rng.normal(level, design["tau_spacing"], (family.n_categories - 2, len(items)))
            others = spread_out(beta[items], np.exp(drawn) if is_log else drawn)
            hyper |= {"mu_spacing": level, "tau_spacing": design["tau_spacing"]}
        elif family == THREE_PL:
            usual = _USUAL_GUESSING if design["guessing"] is None else design["guessing"]
            odds = usual / (1 - usual) * rng.lognormal(0, design["tau_guessing"], len(items))
            others.append(odds / (1 + odds))
            if usual:
                level = np.log(usual / (1 - usual))
                hyper |= {"mu_guessing": level, "tau_guessing": design["tau_guessing"]}
        elif isinstance(family, OwnFamily):
            given = {"guessing": design["guessing"]} if design["guessing"] is not None else {}
            others += [np.full(len(items), given.get(n, x.start)) for n, x in family.extras.items()]
        values[np.ix_(rows, items)] = [alpha[items], *others]
    return model.reported(values) | {name: np.array([x]) for name, x in hyper.items()}
