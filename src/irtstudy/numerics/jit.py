"""The one place where numba's options and its disk cache are set."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba

from irtstudy.paths import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_njit: Any = numba.njit
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "nogil": True,
    # Not `nnan` or `ninf`: they would remove the checks that detect a divergence.
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
}
_INNER_OPTIONS = _OPTIONS | {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code in the user's cache."""
    settings: Any = numba.config
    previous = settings.CACHE_DIR
    settings.CACHE_DIR = str(cache_folder() / "numba" / _sources_digest())
    try:
        return _njit(cache=True, **_OPTIONS)(function)
    finally:
        settings.CACHE_DIR = previous


def kernel_with(template: Callable[..., Any], name: str, **parts: Any) -> Any:
    """A kernel from `template`, with these values for its globals. `name` must be theirs alone.

    A closure would be plainer, but numba never finds one over compiled functions in its cache.
    """
    function = FunctionType(template.__code__, template.__globals__ | parts)
    function.__qualname__ = f"{name}{template.__name__}"
    return kernel(function)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate or return arrays.

    In exchange its arrays are not reference-counted, which costs more than a short loop does.
    """
    return _njit(**_INNER_OPTIONS)(function)


def device(function: Function) -> Function:
    """A `subroutine` that is always inlined."""
    return _njit(forceinline=True, **_INNER_OPTIONS)(function)


@cache
def _sources_digest() -> str:
    """numba notices edits to a kernel's own file only, so the cache's folder covers the rest."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
