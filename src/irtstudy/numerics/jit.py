"""The one place where numba's options and its disk cache are set."""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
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
    # numba notices edits to the function's own file only, so the folder covers what it imports.
    sources = sorted(_with_imports(Path(inspect.getfile(function))), key=lambda path: path.name)
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    settings: Any = numba.config
    previous = settings.CACHE_DIR
    settings.CACHE_DIR = str(cache_folder() / "numba" / digest[:16])
    try:
        return _njit(cache=True, **_OPTIONS)(function)
    finally:
        settings.CACHE_DIR = previous


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate or return arrays.

    In exchange its arrays are not reference-counted, which costs more than a short loop does.
    """
    return _njit(**_INNER_OPTIONS)(function)


def device(function: Function) -> Function:
    """A `subroutine` that is always inlined."""
    return _njit(forceinline=True, **_INNER_OPTIONS)(function)


@cache
def _with_imports(path: Path) -> frozenset[Path]:
    imported = re.findall(r"^from irtstudy\.numerics\.(\w+) import", path.read_text("utf-8"), re.M)
    files = (Path(__file__).with_name(f"{name}.py") for name in imported)
    return frozenset({path}).union(*map(_with_imports, files))
