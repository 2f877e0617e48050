from importlib.resources import files
from pathlib import Path

import click

from irtstudy.errors import InputError


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
def tutorial(folder: Path) -> None:
    """Copy the tutorial's simulated exam files to FOLDER."""
    examples = files("irtstudy") / "tutorial"
    targets = [folder / name for name in ("exam.csv", "new-students.csv")]
    for target in targets:
        if target.exists():
            raise InputError(f"{target} already exists. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for target in targets:
        target.write_bytes((examples / target.name).read_bytes())
        click.echo(f"Wrote {target}.")
