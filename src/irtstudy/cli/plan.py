import os
import subprocess
from pathlib import Path
from typing import Any

import click

from irtstudy.cli._snakemake import snakemake_command
from irtstudy.errors import InputError
from irtstudy.own_files import PDF, PNG, check_replaceable, remove_own

_HEADING = "# Written by `irtstudy plan`, which replaces it.\n"
_PICTURES = {"plan.png": PNG, "plan.pdf": PDF}


@click.command()
@click.option("--target", "target_text", required=True, help="As in alpha:rmse=0.2.")
@click.option("--items", type=click.IntRange(2, 1000), help="The test's length.")
@click.option(
    "--like",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A calibration whose items the test resembles.  [default: the paper's items]",
)
@click.option("--model", help="As for calibrate.  [default: that of --like, or 2pl]")
@click.option("--method", help="[default: noncentered_cauchy, or mml for your own model]")
@click.option("--replications", type=click.IntRange(min=5), default=100, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@click.option("--name", default="plan", show_default=True, help="Results go to results/NAME/.")
@click.option("--cores", type=click.IntRange(min=1), help="[default: all cores]")
def plan(
    target_text: str,
    items: int | None,
    like: Path | None,
    model: str | None,
    method: str | None,
    replications: int,
    seed: int,
    name: str,
    cores: int | None,
) -> None:
    """Find the smallest number of examinees that reaches a target, by simulation."""
    from irtstudy.reporting.drawing.style import save_figure
    from irtstudy.reporting.study.plan_plot import plan_figure
    from irtstudy.study.planning.sample_size import Target, describe, sample_size
    from irtstudy.study.planning.search import plan_config, search

    def run_round(config: dict[str, Any], new: list[int]) -> Path:
        click.echo(f"Simulating {', '.join(map(str, new))} examinees", err=True)
        return _run(config, cores, "summarise")

    target = Target.parse(target_text)
    config = plan_config(name, items, like, model, method, replications, seed)
    config, points = search(config, target, run_round)
    folder = _run(config, cores, "all")

    answer = sample_size(points, target)
    [method] = config["methods"]
    title = f"{config['design']['n_items']} items, {method}, {replications} replications"
    save_figure(plan_figure(points, target, answer, title), folder / "plan")
    click.echo(f"\n{points.to_string(index=False, float_format='{:.4f}'.format)}\n")
    click.echo(f"Plot: {folder / 'plan.png'}")
    if answer.estimate == float("inf"):
        raise click.ClickException(describe(answer, points, target))
    click.echo(describe(answer, points, target))


def _run(config: dict[str, Any], cores: int | None, rule: str) -> Path:
    import yaml

    from irtstudy.atomic import atomic_path
    from irtstudy.reporting.study.files import study_files
    from irtstudy.study.design.resolve import resolve
    from irtstudy.study.store.layout import study_folder
    from irtstudy.study.store.lock import hold_lock

    resolve(config, Path.cwd())
    folder = study_folder(config["name"])
    path = folder / "config.yaml"
    is_plan = path.is_file() and path.read_bytes().startswith(_HEADING.encode())
    if not is_plan and (path.exists() or any(folder.glob("*.json"))):
        raise InputError(f"{folder} holds another study. Choose another --name.")
    check_replaceable(folder, _PICTURES | study_files(folder), "choose another --name")
    with atomic_path(path) as temporary:
        hold_lock(folder).release()  # leaves a running study's config alone
        temporary.write_text(_HEADING + yaml.safe_dump(config, sort_keys=False), "utf-8")
    remove_own(folder, _PICTURES)
    command = snakemake_command(path, cores or os.cpu_count(), ["--", rule])
    if subprocess.run(command).returncode:
        raise InputError(f"The study in {folder} did not finish. The cause is printed above.")
    return folder
