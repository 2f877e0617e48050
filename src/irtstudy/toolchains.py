"""Finding CmdStan and R, and installing them from conda-forge into the user's cache."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from irtstudy.errors import InputError
from irtstudy.paths import BUNDLE, cache_folder


def install(name: str) -> Path:
    """Install envs/<name>.yaml unless it is there already. No conda is needed."""
    import asyncio

    import rattler
    import yaml
    from filelock import FileLock

    prefix = _prefix(name)
    environment = yaml.safe_load(_recipe(name).read_text("utf-8"))

    async def solve_and_install() -> None:
        records = await rattler.solve(
            environment["channels"],
            environment["dependencies"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, execute_link_scripts=False, show_progress=False)

    with FileLock(f"{prefix}.lock"):
        if not _is_installed(name):
            asyncio.run(solve_and_install())
            (prefix / "complete").touch()
    return prefix


def find_cmdstan() -> Path:
    """$CMDSTAN, or else the one that we installed, or else the newest in ~/.cmdstan."""
    if not os.environ.get("CMDSTAN") and _is_installed("cmdstan"):
        return _prefix("cmdstan") / "bin" / "cmdstan"
    import cmdstanpy

    try:
        return Path(cmdstanpy.cmdstan_path())
    except ValueError as error:
        raise InputError(
            "The Stan engine needs CmdStan. Run `irtstudy install cmdstan`, or set CMDSTAN to the "
            f"folder of your own (it is now '{os.environ.get('CMDSTAN', '')}')."
        ) from error


def run_with_compiler(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    """Run a command with the compiler that CmdStan was built with, and capture its output."""
    prefix = _prefix("cmdstan")
    if find_cmdstan().is_relative_to(prefix):
        activate = (
            'export CONDA_PREFIX="$0" PATH="$0/bin:$PATH"; '
            'for script in "$0"/etc/conda/activate.d/*.sh; do . "$script"; done; exec "$@"'
        )
        command = ["bash", "-c", activate, str(prefix), *command]
    return subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def find_rscript() -> Path:
    """$IRTSTUDY_RSCRIPT, or else the one that we installed, or else the one on the PATH."""
    ours = _prefix("peers") / "bin" / "Rscript" if _is_installed("peers") else None
    found = os.environ.get("IRTSTUDY_RSCRIPT") or ours or shutil.which("Rscript")
    if not found:
        raise InputError("This needs R with lavaan and mirt. Run `irtstudy install peers`.")
    return Path(found)


def _recipe(name: str) -> Path:
    return BUNDLE / "envs" / f"{name}.yaml"


def _prefix(name: str) -> Path:
    digest = hashlib.sha256(_recipe(name).read_bytes()).hexdigest()
    return cache_folder() / "envs" / f"{name}-{digest[:8]}"


def _is_installed(name: str) -> bool:
    return (_prefix(name) / "complete").exists()
