"""Compiling Stan programs, once each, into the user's cache."""

import hashlib
import shutil
import tempfile
from functools import cache
from pathlib import Path

from filelock import FileLock

from irtstudy.atomic import atomic_path
from irtstudy.errors import InputError
from irtstudy.paths import cache_folder
from irtstudy.toolchains import find_cmdstan, run_with_compiler


@cache
def flattened_source(program: Path) -> str:
    """The program with its includes written out: all that its results depend on."""
    stanc = find_cmdstan() / "bin" / "stanc"
    options = ["--auto-format", "--canonicalize=includes,strip-comments", "--include-paths=."]
    result = run_with_compiler([str(stanc), *options, program.name], program.parent)
    if result.returncode:
        raise InputError(f"Stan cannot read {program}:\n{result.stdout}")
    return result.stdout


def compile_program(program: Path, stanc_flags: str = "") -> Path:
    """The executable of a Stan program. Processes that ask at once wait for one build."""
    cmdstan = find_cmdstan()
    source = flattened_source(program)
    digest = hashlib.sha256(f"{cmdstan} {stanc_flags} {source}".encode()).hexdigest()
    executable = cache_folder() / "stan" / digest[:16] / "model"
    with FileLock(f"{executable}.lock"):
        if not executable.exists():
            # make cannot build in a path with spaces, which the cache may have.
            with tempfile.TemporaryDirectory() as folder, atomic_path(executable) as temporary:
                built = Path(folder) / "model"
                built.with_suffix(".stan").write_text(source, "utf-8")
                result = run_with_compiler(
                    ["make", f"STANCFLAGS={stanc_flags}", str(built)], cmdstan
                )
                if result.returncode:
                    raise InputError(f"Stan cannot compile {program}:\n{result.stdout[-3000:]}")
                shutil.copy(built, temporary)
    return executable
