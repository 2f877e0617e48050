import re
import shlex
from pathlib import Path

import click

from irtstudy.errors import InputError


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--examples", is_flag=True, help="With methods in Python, Stan and R, and a generator."
)
def init(folder: Path, examples: bool) -> None:
    """Start a study of your own: write a commented config into FOLDER."""
    import yaml

    from irtstudy.paths import BUNDLE

    source = BUNDLE / "config" / ("examples" if examples else "init")
    texts = {path.name: path.read_text("utf-8") for path in source.iterdir() if path.is_file()}
    for name in texts:
        if (folder / name).exists():
            raise InputError(f"{folder / name} already exists. Choose another folder.")
    study = re.sub(r"[^\w.-]+", "-", folder.resolve().name).strip(".-") or "my-study"
    line = yaml.safe_dump({"name": study}, allow_unicode=True).strip()
    texts["config.yaml"] = re.sub(r"(?m)^name: .*", lambda _: line, texts["config.yaml"])
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    config = shlex.quote(str(folder / "config.yaml"))
    click.echo(f"Edit {config}, then run: irtstudy run {config}")
