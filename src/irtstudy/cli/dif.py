from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irtstudy.cli._reading import reading_options

if TYPE_CHECKING:
    from irtstudy.dif_analysis.result import DifResult

_MOST_SHOWN = 15


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--group", required=True, metavar="COLUMN", help="Each person's group.")
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Folder for results.")
@click.option("--force", is_flag=True, help="Replace an earlier result in the folder.")
@reading_options
@click.option("--reference", metavar="GROUP", help="To compare with.  [default: the largest]")
@click.option(
    "--method",
    default="likelihood_ratio",
    show_default=True,
    help="Or mantel_haenszel, or hierarchical.",
)
@click.option("--model", default="2pl", show_default=True, help="As in `irtstudy calibrate`.")
@click.option("--anchors", metavar="ITEMS", help="Known to be unbiased.  [default: found]")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--cores", type=click.IntRange(1), help="For the chains.  [default: all]")
def dif(
    file: Path,
    group: str,
    out: Path,
    force: bool,
    reference: str | None,
    method: str,
    model: str,
    anchors: str | None,
    seed: int,
    cores: int | None,
    **reading: Any,
) -> None:
    """Test items for differential item functioning (DIF).

    An item is flagged where equally able members of different groups answer it differently.
    FILE is read as by `irtstudy calibrate`.
    """
    from irtstudy.calibration.groups.grouping import Grouping
    from irtstudy.dif_analysis.dif import tested
    from irtstudy.dif_analysis.result import FILES, REPORT
    from irtstudy.output_folder import OutputFolder
    from irtstudy.reporting.dif.report import write_dif_report

    output = OutputFolder(out, FILES, force)
    output.check(file)
    grouping = Grouping(group, reference)
    result = tested(file, grouping, method, model, anchors, seed, cores, True, reading)
    with output.writing(result.summary()) as folder:
        result.write_files(folder)
        write_dif_report(result, folder / REPORT)
    _describe(result)
    click.echo(f"Results are in {out}; open {out / REPORT}.")
    if not result.ok:
        raise click.ClickException(result.warnings[0])


def _describe(result: "DifResult") -> None:
    from irtstudy.calibration.groups.tables import in_words, with_interval

    items, groups = result.items, result.groups
    click.echo(f"{result.data}\nMethod: {result.method}. Reference: {result.reference}.")
    if "mu" in groups:
        click.echo(in_words(groups))
    flagged = items[items["flagged"]].sort_values("effect", key=abs, ascending=False)
    click.echo(f"Flagged: {len(flagged)} of the {items['p_value'].count()} items tested.")
    if len(flagged):
        click.echo(f"Their scores, less those of equally able members of group {result.reference}:")
    [other, *_] = (name for name in groups["group"] if name != result.reference)
    for _, row in flagged[:_MOST_SHOWN].iterrows():
        grade = f", class {row['ets_class']}" if row.get("ets_class") else ""
        effect = with_interval(row, "effect", "+.2f")
        click.echo(f"  {row['item']}: {effect} in group {row.get('group', other)}{grade}")
    if len(flagged) > _MOST_SHOWN:
        click.echo(f"  {len(flagged) - _MOST_SHOWN} more are in items.csv.")
    for warning in result.warnings[not result.ok :]:  # a failure is told last, as the error
        click.echo(f"Warning: {warning}", err=True)
