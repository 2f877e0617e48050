"""Simulating one sample size after another, until the target lies between two."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from irtstudy.errors import InputError
from irtstudy.estimators.methods import check_fits
from irtstudy.models.catalogue import DEFAULT_MODEL, find_model
from irtstudy.study.analysis.results import load_results
from irtstudy.study.planning.item_population import population_like
from irtstudy.study.planning.sample_size import FIRST_SIZES, Target, curve, next_sizes


def plan_config(
    name: str,
    n_items: int | None,
    like: Path | None,
    model: str | None,
    method: str | None,
    replications: int,
    seed: int,
) -> dict[str, Any]:
    """A study that lacks only its sample sizes."""
    if not (n_items or like):
        raise InputError("Give the test's length with --items, or a calibration with --like.")
    design: dict[str, Any] = (population_like(like) if like else {}) | (
        {"n_items": n_items} if n_items else {}
    )
    if model and like and find_model(model).name != design.get("model", DEFAULT_MODEL):
        raise InputError(f"{like} is a calibration under another model. Leave out --model.")
    if model and find_model(model).name != DEFAULT_MODEL:
        design["model"] = model
    spec = find_model(design.get("model"))
    method = method.lower() if method else "mml" if spec.own else "noncentered_cauchy"
    check_fits(method, spec)
    generator = {"generator": "irt"} if "model" in design else {}
    return generator | {
        "name": name,
        "seed": seed,
        "replications": replications,
        "design": design,
        "mcmc": {"chains": 4, "warmup": 500, "iterations": 1000, "thin": 1},
        "methods": {method: None},
        "batch_size": 25,  # a round may add one size alone, and should still use several cores
    }


def search(
    config: dict[str, Any], target: Target, run: Callable[[dict[str, Any], list[int]], Path]
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The last round's config, and the target's measure by sample size.

    `run` takes a round's config and the sizes that are new in it, and gives the study's folder.
    """
    sizes, new = list[int](), list(FIRST_SIZES)
    while new:
        sizes = sorted(sizes + new)
        config = config | {"design": config["design"] | {"n_persons": sizes}}
        points = curve(load_results(run(config, new)).performance, target)
        new = next_sizes(points, target)
    return config, points
