"""`irtstudy factor`."""

import warnings
from pathlib import Path
from typing import Any

import click

from irtstudy.cli._reading import reading_options
from irtstudy.errors import in_keywords
from irtstudy.own_files import PAGE, has_columns, has_text

_FILES = {
    "summary.json": has_text(rb'"irtstudy_version"', rb'"largest_residuals"'),
    "parameters.csv": has_columns("lhs,op,rhs,est,se,lower,upper,categories,status"),
    "scores.csv": has_columns(".*_sd,n_answered,scored"),
    "report.html": PAGE,
}


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--model", required=True, help="lavaan syntax, a file of it, or a key table.")
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The output folder.")
@click.option(
    "--estimator",
    type=click.Choice(["pairwise", "stochastic_pairwise", "ulsmv", "wlsmv"], case_sensitive=False),
    default="pairwise",
    show_default=True,
)
@click.option("--factors", metavar="LIST", help="Fit only these: 'Agree,Open', 'A:E' or 'N*'.")
@click.option("--se/--no-se", default=True, help="Standard errors.  [default: --se]")
@click.option("--scores", is_flag=True, help="Also write each person's factor scores.")
@click.option("--gamma", type=float, help="Share of pairs in a stochastic step.  [default: 0.1]")
@click.option("--seed", type=click.IntRange(0), default=0, help="Of stochastic_pairwise.")
@click.option("--cores", type=click.IntRange(1), help="[default: all]")
@click.option("--force", is_flag=True, help="Replace an earlier factor model in the folder.")
@reading_options
def factor(file: Path, model: str, out: Path, force: bool, **options: Any) -> None:
    """Fit an ordinal factor model to the answers in FILE.

    Writes parameters.csv, summary.json and report.html. If the fit is inadmissible or did not
    converge, the files say so and the exit status is 1.
    """
    from irtstudy.factor_analysis.factor import factor as fit_factors
    from irtstudy.output import write_csv
    from irtstudy.output_folder import OutputFolder
    from irtstudy.reporting.factor.report import write_factor_report

    output = OutputFolder(out, _FILES, force, omitted=() if options["scores"] else ("scores.csv",))
    output.check(file)
    with warnings.catch_warnings(record=True) as raised:
        fit = fit_factors(file, model, progress=True, **options)
    with output.writing(fit.summary()) as folder:
        marked = fit.parameters.assign(status=str(fit.status))
        write_csv(marked, folder / "parameters.csv")
        if fit.scores is not None:
            write_csv(fit.scores.reset_index(allow_duplicates=True), folder / "scores.csv")
        write_factor_report(fit, folder / "report.html")
    click.echo(fit)
    for warning in raised:
        if warning.category is RuntimeWarning and str(warning.message) != in_keywords(fit.message):
            click.echo(f"Warning: {warning.message}", err=True)
    click.echo(f"Report: {out / 'report.html'}")
    if fit.message:
        unscored = " No scores were made." if options["scores"] else ""
        raise click.ClickException(f"The estimates in {out} are marked {fit.status}.{unscored}")
