"""Starting the bundled workflow."""

import sys
from collections.abc import Sequence
from pathlib import Path


def snakemake_command(config: Path, cores: int | None, options: Sequence[str] = ()) -> list[str]:
    from irtstudy.paths import BUNDLE

    command = [sys.executable, "-m", "snakemake", "--snakefile", str(BUNDLE / "Snakefile")]
    command += ["--configfile", str(config.resolve())]
    command += ["--workflow-profile", str(BUNDLE / "profiles" / "default")]
    return [*command, *(["--cores", str(cores)] if cores else []), *options]
