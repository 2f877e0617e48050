"""From a config to a `Study`: every check that can be made before a job starts."""

import os
import re
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from irtstudy.errors import InputError
from irtstudy.estimators.methods import METHODS, find_method
from irtstudy.estimators.settings import Settings
from irtstudy.functions import arguments_model, load_function
from irtstudy.study.analysis.columns import RESERVED_COLUMNS
from irtstudy.study.dataset import DataSet
from irtstudy.study.design.blocks import as_block, crossed, n_cells, varying
from irtstudy.study.design.built_ins import problem_of
from irtstudy.study.design.config import Config
from irtstudy.study.generators.registry import GENERATORS, find_generator, generate
from irtstudy.study.record import Cell, Study, StudyMethod, fingerprint
from irtstudy.study.store.layout import study_folder
from irtstudy.study.user_code.methods import REVISION, StanProgram
from irtstudy.study.user_code.source import code_hash, named_files, source_of
from irtstudy.validation import respelled, spelled, validate

MAX_CELLS = 1_000
MAX_FITS = 1_000_000
MAX_RESPONSES = 20_000_000

_SIZES = ("n_persons", "n_items")


def resolve(raw: object, folder: Path) -> Study:
    """Check a config whose relative paths start from `folder`, and fill in its defaults."""
    config = validate(Config, raw)
    config = config.model_copy(update={"generator": spelled(config.generator, GENERATORS)})
    folder = folder.resolve()
    model = arguments_model(find_generator(config.generator, folder), ("rng",))
    blocks = [as_block(respelled(values, model.model_fields)) for values in config.design]
    named = {key for block in blocks for key in block}
    if config.generator == "two_pl":
        wider = arguments_model(find_generator("irt", folder), ("rng",)).model_fields
        if keys := named & wider.keys() - model.model_fields.keys():
            raise InputError(f"design.{min(keys)}: two_pl does not take it. Add `generator: irt`.")
    _check_size(n_cells(blocks), config)
    defaults = {key: [f.default] for key, f in model.model_fields.items() if not f.is_required()}
    factors = [key for key in _SIZES if key in model.model_fields or key in named]
    factors += [key for key in varying(blocks, defaults) if key not in factors]
    factors = factors or list(_SIZES)  # figures need something to run along
    if clashes := RESERVED_COLUMNS.intersection(factors):
        raise InputError(f"design.{min(clashes)}: the tables use this name. Rename the argument.")
    # The methods are checked against a data set of each item model, length and grouping.
    union, trials = dict[str, Cell](), dict[tuple[Any, int, bool], DataSet]()
    for block in blocks:
        own = []
        for values in crossed(block):
            cell, trial = _cell(values, factors, model, config, folder)
            own.append(cell)
            item_model = cell.arguments.get("model") if config.generator == "irt" else None
            trials.setdefault((item_model, cell.shape[1], "group" in trial.given), trial)
        _check_distinct(own)
        union |= {cell.key: cell for cell in own}
    cells = list(union.values())
    _give_each_factor_one_type(cells)
    methods = {
        label: _method(label, config, folder, [*trials.values()]) for label in config.methods
    }

    design: Any = [defaults | block for block in blocks]
    if len(blocks) == 1:
        design = design[0] | {key: _seen(cells, key) for key in factors}
    resolved = config.model_dump(mode="json") | {
        "design": design,
        "methods": {label: {"use": m.use} | m.settings for label, m in methods.items()},
    }
    own_code = [m.use for m in methods.values() if not m.is_built_in]
    own_code += [] if config.generator in GENERATORS else [config.generator]
    own_code += _own_models([item_model for item_model, *_ in trials])
    own_code += _own_models([m.settings.get("model") for m in methods.values() if m.is_built_in])
    code_folder = os.path.relpath(folder, study_folder(config.name).resolve())
    study = Study(
        config=resolved,
        cells=cells,
        methods=methods,
        code_folder=code_folder if own_code else ".",
        provenance={"code": {reference: code_hash(reference, folder) for reference in own_code}},
    )
    return Study.model_validate_json(study.model_dump_json(fallback=repr))


def _check_size(size: int, config: Config) -> None:
    n_fits = size * len(config.methods) * config.replications
    for count, limit, what in ((size, MAX_CELLS, "cells"), (n_fits, MAX_FITS, "fits")):
        if count > limit:
            raise InputError(
                f"The study has {count:,} {what}, and the limit is {limit:,}. Split it in parts."
            )


def _check_responses(arguments: dict[str, Any]) -> None:
    counts = {key: n for key, n in arguments.items() if isinstance(n, int)}
    n_persons = counts.get("n_persons", 1) + counts.get("n_focal", 0)
    if n_persons * counts.get("n_items", 1) > MAX_RESPONSES:
        persons = "(n_persons + n_focal)" if "n_focal" in counts else "n_persons"
        raise InputError(f"design: {persons} x n_items is past the limit of {MAX_RESPONSES:,}.")


def _cell(
    values: dict[str, Any], factors: list[str], model: type[BaseModel], config: Config, folder: Path
) -> tuple[Cell, DataSet]:
    with chdir(folder):
        checked = validate(model, values, "design")
    # Leaving defaults out keeps the data sets the same when a generator gains an argument.
    arguments = checked.model_dump(mode="json", exclude_defaults=True)
    complete = dict(checked)
    _check_responses(complete)
    try:
        trial = generate(config.generator, arguments, np.random.SeedSequence(0), folder)
    except InputError as error:
        raise InputError(f"design {values}: {error}") from error
    n_persons, n_items = trial.responses.shape
    sizes = {"n_persons": n_persons, "n_items": n_items}
    levels = {
        key: level if isinstance(level := complete.get(key), int | float | str) else values.get(key)
        for key in factors
    }
    levels |= {key: size for key, size in sizes.items() if levels.get(key, 0) is None}

    stream = fingerprint(config.seed, config.generator, arguments)
    if config.generator in GENERATORS:
        version: Any = GENERATORS[config.generator].revision
        for reference in _own_models([arguments.get("model")]):
            version = [version, source_of(reference, folder)]
    else:
        version = [source_of(config.generator, folder), named_files(arguments.values(), folder)]
    key = f"n{n_persons}-k{n_items}-{fingerprint(stream, version)}"
    shape = n_persons, n_items
    return Cell(key=key, levels=levels, arguments=arguments, stream=stream, shape=shape), trial


def _own_models(names: list[Any]) -> list[str]:
    return [name for name in names if isinstance(name, str) and ":" in name]


def _check_distinct(cells: list[Cell]) -> None:
    seen = set()
    for cell in cells:
        if cell.key in seen:
            raise InputError(f"design: the cell {cell} occurs twice. Remove the repeated value.")
        seen.add(cell.key)


def _give_each_factor_one_type(cells: list[Cell]) -> None:
    for factor in cells[0].levels:
        types = {type(cell.levels[factor]) for cell in cells}
        if types not in ({int}, {bool}):
            convert = float if types <= {int, float} else str
            for cell in cells:
                cell.levels[factor] = convert(cell.levels[factor])


def _seen(cells: list[Cell], factor: str) -> list[Any]:
    return list(dict.fromkeys(cell.levels[factor] for cell in cells))


def _method(label: str, config: Config, folder: Path, trials: list[DataSet]) -> StudyMethod:
    trial = trials[0]
    own = respelled(config.methods[label] or {}, ["use"])
    use, place = spelled(str(own.pop("use", label)), METHODS), f"methods.{label}"
    try:
        kind, model, version = _look_up(use, folder)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    shared = config.mcmc.model_dump() | {"engine": config.engine, "sem_engine": config.sem_engine}
    inherited = {key: value for key, value in shared.items() if key in model.model_fields}
    chosen = inherited | respelled(own, model.model_fields)
    # A function may require what the generator gives with each data set.
    given = model.model_fields.keys() - chosen.keys() if kind == "function" else set()
    given &= trial.given.keys()
    with chdir(folder):
        checked = validate(model, chosen | trial.arguments(given), place)
    # A function's defaults are part of its source, and need not be JSON.
    settings = checked.model_dump(mode="json", exclude=given, exclude_unset=kind == "function")
    if isinstance(checked, Settings):
        settings = checked.identity()
    if kind in ("function", "stan"):
        version = [version, named_files(settings.values(), folder), config.time_limit, REVISION]
    elif own_model := _own_models([settings.get("model")]):
        version = [version, source_of(own_model[0], folder)]
    is_grouped = config.generator not in GENERATORS and any("group" in t.given for t in trials)
    if is_grouped and kind in ("bayesian", "frequentist"):
        version = [version, "groups"]  # the first release's fits of these data ignored them
    name = re.sub(r"\W", "_", Path(use).name)
    key = f"{name}-{fingerprint(use, settings, version, config.keep_draws)}"
    method = StudyMethod(key=key, kind=kind, use=use, settings=settings)
    for data in trials if method.is_built_in else ():
        try:
            problem_of(method, data, folder)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
    return method


def _look_up(use: str, folder: Path) -> tuple[Any, type[BaseModel], Any]:
    """A method's kind, the model of its settings, and what stands for its code."""
    if use.endswith(".stan"):
        if not (folder / use).is_file():
            raise InputError(f"There is no file {folder / use}.")
        return "stan", StanProgram, source_of(use, folder)
    if ":" in use:
        model = arguments_model(load_function(use, folder), ("responses", "rng"))
        return "function", model, source_of(use, folder)
    method = find_method(use.lower())
    return "bayesian" if method.is_bayesian else "frequentist", method.settings, method.revision
