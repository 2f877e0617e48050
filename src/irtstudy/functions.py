"""Functions that a config names as `module:function`."""

import inspect
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, create_model

from irtstudy.errors import InputError, did_you_mean


def module_file(reference: str, folder: Path) -> Path:
    """Where a function's module is, found without running it."""
    module_name, _ = _findable(reference, folder)
    if not ((spec := find_spec(module_name)) and spec.origin):
        raise InputError(f"There is no module {module_name} in {folder}.")
    return Path(spec.origin)


def _findable(reference: str, folder: Path) -> tuple[str, str]:
    module_name, _, name = reference.partition(":")
    if not all(part.isidentifier() for part in [*module_name.split("."), name]):
        raise InputError(f"'{reference}' must read module:function, as in my_methods:fit.")
    module_name = module_name.removesuffix(".py")
    if not module_name.startswith("irtstudy.") and str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    return module_name, name


def load_function(reference: str, folder: Path) -> Callable[..., Any]:
    """Import from `folder` or from what is installed."""
    module_name, name = _findable(reference, folder)
    try:
        module = import_module(module_name)
    except Exception as error:
        raise InputError(
            f"Cannot import {module_name} from {folder}: {type(error).__name__}: {error}"
        ) from error
    if not callable(getattr(module, name, None)):
        functions = (key for key, value in vars(module).items() if inspect.isfunction(value))
        raise InputError(
            f"{module.__file__} has no function '{name}'. {did_you_mean(name, functions)}"
        )
    return getattr(module, name)


@cache
def arguments_model(function: Callable[..., Any], leading: tuple[str, ...]) -> type[BaseModel]:
    """A model of the arguments after the `leading` ones, from their annotations and defaults."""
    try:
        parameters = list(inspect.signature(function, eval_str=True).parameters.values())
    except NameError as error:
        raise InputError(
            f"In an annotation of {function.__name__}, {error}. Import it in its module."
        ) from error
    positional = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    if len(positional) < len(leading):
        raise InputError(f"{function.__name__} must take ({', '.join(leading)}) first.")
    fields: dict[str, Any] = {
        p.name: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for p in parameters[len(leading) :]
        if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    }
    config = ConfigDict(
        extra="allow" if parameters[-1].kind is inspect.Parameter.VAR_KEYWORD else "forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        protected_namespaces=(),
    )
    return create_model(function.__name__, __config__=config, **fields)
