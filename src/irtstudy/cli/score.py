from pathlib import Path
from typing import Any

import click

from irtstudy.cli._reading import covariates_option, group_option, reading_options
from irtstudy.errors import InputError


@click.command()
@click.argument("calibration", type=click.Path(exists=True, path_type=Path))
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A CSV file."
)
@click.option("--force", is_flag=True, help="Replace an earlier file of scores.")
@reading_options
@click.option("--fixed-items", is_flag=True, help="Leave calibration error out of the errors.")
@click.option("--plausible-values", default=0, metavar="COUNT", help="Add draws of theta.")
@group_option
@covariates_option
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For the draws.")
def score(calibration: Path, file: Path, out: Path, force: bool, **options: Any) -> None:
    """Score new people against a stored calibration.

    CALIBRATION is the folder that `irtstudy calibrate` made. FILE's items are matched to it by
    name. Its answer key, if it has one, is applied; give --key '' if FILE already holds 0 and 1.

    With --plausible-values, --group or --covariates, FILE's own population is estimated, and
    written beside the scores as NAME-groups.csv and NAME-regression.csv.
    """
    import pandas as pd

    from irtstudy.calibration import persons
    from irtstudy.calibration.groups.tables import GROUPS, MARKS, REGRESSION
    from irtstudy.calibration.result import SCORE_COLUMNS
    from irtstudy.output import write_csv
    from irtstudy.own_files import check_replaceable, has_columns, remove_own

    if out.exists() and out.samefile(file):
        raise InputError(f"{out} is the file of answers itself. Choose another --out.")
    if out.suffix.lower() in (".xlsx", ".sav", ".parquet", ".tsv"):
        raise InputError(f"Scores are written as CSV. Give --out {out.with_suffix('.csv')}.")
    tables = {f"{out.stem}-{name}": mark for name, mark in MARKS.items()}
    has_tables = any(options[name] for name in ("plausible_values", "group", "covariates"))
    earlier = {out.name: has_columns(rf"{SCORE_COLUMNS}(,group)?(,pv\d+)*")}
    earlier |= tables if has_tables else {}
    check_replaceable(out.parent, earlier, "choose another --out")
    for path in (out.parent / name for name in earlier):
        if path.exists() and not force:
            raise InputError(f"{path} already exists. Choose another --out, or add --force.")
    scores = persons.score(calibration, file, **options)
    click.echo(scores.attrs["summary"])
    remove_own(out.parent, tables if force else {})  # they would describe the earlier scores
    write_csv(scores, out)
    for key, name in (("groups", GROUPS), ("regression", REGRESSION)):
        if rows := scores.attrs.get(key):
            write_csv(pd.DataFrame(rows), path := out.parent / f"{out.stem}-{name}")
            click.echo(f"Wrote {path}.")
    if unscored := (~scores["scored"]).sum():
        click.echo(f"Persons without answers, marked as not scored: {unscored:,}.")
    click.echo(f"Scores are in {out}.")
