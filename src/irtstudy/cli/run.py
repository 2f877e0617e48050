import os
from pathlib import Path

import click

from irtstudy.cli._snakemake import snakemake_command
from irtstudy.errors import InputError, did_you_mean


def _cores(text: str) -> int | None:
    return None if text == "all" else click.IntRange(min=1)(text)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("config")
@click.option("--cores", "-c", type=_cores, metavar="N", help="Jobs at a time.  [default: all]")
@click.option("--profile", help="`slurm`, or a folder with your own Snakemake profile.")
@click.argument("snakemake_options", nargs=-1, type=click.UNPROCESSED)
def run(
    config: str, cores: int | None, profile: str | None, snakemake_options: tuple[str, ...]
) -> None:
    """Run or resume a simulation study.

    CONFIG is a config file, or the name of a bundled one: paper, short-chains, quick, ordinal,
    sensitivity-invgamma or sensitivity-tau. Further options go to Snakemake, as in `-n` or
    `--config replications=10`.
    """
    from irtstudy.paths import BUNDLE
    from irtstudy.study.design.config_file import read_config

    path = _find_config(config, BUNDLE / "config")
    read_config(path)  # before Snakemake, whose reader crashes or hangs on some faults
    options = list(snakemake_options)
    if profile:
        is_bundled = profile == "slurm" and not Path(profile).is_dir()
        options += ["--profile", str(BUNDLE / "profiles" / profile) if is_bundled else profile]
    elif not (cores or any(option.startswith(("-j", "--jobs")) for option in options)):
        options += ["--cores", "all"]
    command = snakemake_command(path, cores, options)
    os.execv(command[0], command)


def _find_config(name: str, bundled_folder: Path) -> Path:
    bundled = {path.stem: path for path in sorted(bundled_folder.glob("*.yaml"))}
    bundled["paper"] = bundled.pop("config")
    for path in (Path(name), Path(name, "config.yaml"), bundled.get(name)):
        if path and path.is_file():
            return path
    raise InputError(f"There is no config file '{name}'. {did_you_mean(name, bundled)}")
