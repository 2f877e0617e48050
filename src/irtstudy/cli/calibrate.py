from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irtstudy.cli._reading import covariates_option, group_option, reading_options
from irtstudy.errors import InputError

if TYPE_CHECKING:
    from irtstudy.calibration.result import Calibration

_SETTINGS = ("engine", "chains", "warmup", "iterations", "thin", "guessing_mean", "guessing_sd")
_MOST_FLAGS_SHOWN = 15


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Folder for results.")
@click.option("--force", is_flag=True, help="Replace an earlier calibration in the folder.")
@reading_options
@click.option(
    "--model",
    help="2pl, rasch, 3pl, graded, gpcm, pcm, two as in 3pl,gpcm, or your own module:function.  "
    "[default: the anchor's, or 2pl]",
)
@group_option
@click.option(
    "--reference", metavar="GROUP", help="It gets mean 0 and SD 1.  [default: the sample]"
)
@covariates_option
@click.option(
    "--anchor",
    type=click.Path(exists=True, path_type=Path),
    help="Keep the scale of this calibration, or of this table of item parameters.",
)
@click.option("--method", help="Any built-in method.  [default: the hierarchical prior]")
@click.option("--engine", type=click.Choice(["numba", "stan"]), help="[default: numba]")
@click.option("--chains", type=int, help="[default: 4]")
@click.option("--warmup", type=int, help="Per chain.  [default: 500]")
@click.option("--iterations", type=int, help="Per chain, after warm-up.  [default: 2000 or more]")
@click.option("--thin", type=int, help="[default: to keep about 1000 draws a chain]")
@click.option("--guessing-mean", type=float, help="Of mml's prior on its logit.  [default: -1.4]")
@click.option("--guessing-sd", type=float, help="Of that prior.  [default: 0.5]")
@click.option("--loo", is_flag=True, help="Also estimate leave-one-person-out, to compare models.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--cores", type=click.IntRange(1), help="For the chains.  [default: all]")
@click.option("--draws", is_flag=True, help="Also write draws.nc, for ArviZ.")
def calibrate(
    file: Path,
    out: Path,
    force: bool,
    model: str | None,
    anchor: Path | None,
    method: str | None,
    loo: bool,
    seed: int,
    cores: int | None,
    draws: bool,
    **options: Any,
) -> None:
    """Fit an item model to a test's answers, and score its examinees.

    FILE is CSV, TSV, xlsx, SPSS, Parquet or fixed width, with 1 for right and 0 for wrong, or the
    options chosen with --key, or ordered categories with --model. Sampling goes on until
    R-hat < 1.01 and ESS > 400, unless you give --chains, --warmup, --iterations or --thin.
    """
    from irtstudy.calibration.calibrate import calibrate_frame
    from irtstudy.calibration.groups.grouping import Grouping
    from irtstudy.calibration.limits import read_within_limits
    from irtstudy.calibration.request import Request
    from irtstudy.calibration.result import DRAWS, FILES, REPORT
    from irtstudy.estimators.methods import find_method
    from irtstudy.output_folder import OutputFolder

    output = OutputFolder(out, FILES, force, omitted=() if draws else (DRAWS,))
    output.check(file)
    settings = {name: options.pop(name) for name in _SETTINGS}
    grouping = Grouping(*map(options.pop, ("group", "reference", "covariates")))
    request = Request.of(model, method, settings, grouping, anchor, seed, cores)
    if anchor and out.exists() and out.samefile(anchor if anchor.is_dir() else anchor.parent):
        raise InputError(f"{out} holds the anchor itself. Give --out a folder of its own.")
    if loo and anchor:
        raise InputError("--loo needs a calibration without --anchor.")
    method = request.method
    if loo and method and not find_method(method).is_bayesian:
        raise InputError(
            f"--loo needs a Bayesian method, and {method} is none. mml gives AIC and BIC."
        )
    reader = request.reader(file, options)
    frame = read_within_limits(reader, request)
    click.echo(reader.summary)
    result = calibrate_frame(frame, reader, request, progress=True)
    if loo and result.fit.sampler:
        result.diagnostics.update({k: x for k, x in result.loo().items() if k != "by_person"})

    from irtstudy.reporting.calibration.report import write_calibration_report

    with output.writing(result.summary()) as folder:
        result.write_files(folder)
        write_calibration_report(result, folder / REPORT)
        if draws and result.fit.draws:
            result.to_arviz().to_netcdf(folder / DRAWS, engine="h5netcdf")
    for note in result.data.notes[len(reader.summary.notes) :]:
        click.echo(note)
    _describe(result)
    click.echo(f"Results are in {out}; open {out / REPORT}.")
    if not result.ok:
        raise click.ClickException(result.warnings[0])


def _describe(result: "Calibration") -> None:
    from irtstudy.calibration.groups.tables import in_words

    line, found = f"Method: {result.method}.", result.diagnostics
    if found["adaptive"]:
        line = f"Taken for an adaptive test: the items asked follow the answers.\n{line}"
    if "max_rhat" in found:
        line += (
            f" R-hat at most {found['max_rhat']:.3f}, ESS at least {found['min_ess']:.0f}, "
            f"divergences: {found['divergences']:.0f}."
        )
    if "aic" in found:
        line += " Log likelihood {log_likelihood:,.1f}, AIC {aic:,.1f}, BIC {bic:,.1f}.".format(
            **found
        )
    if "elpd_loo" in found:
        line += "\nLeave-one-person-out: {elpd_loo:,.1f} (SE {elpd_loo_se:.1f}).".format(**found)
        if found["n_unreliable"]:
            line += f" It is unreliable for {found['n_unreliable']} of the persons."
    click.echo(f"{line}\nReliability: {result.reliability['empirical']:.2f}.")
    if result.has_population:
        click.echo(in_words(result.groups, result.regression))
    flagged = result.items[result.items["flags"] != ""]
    for name, flags in flagged[["item", "flags"]][:_MOST_FLAGS_SHOWN].itertuples(index=False):
        click.echo(f"  {name}: {flags}")
    if len(flagged) > _MOST_FLAGS_SHOWN:
        click.echo(f"  {len(flagged) - _MOST_FLAGS_SHOWN} more items are flagged in items.csv.")
    for warning in result.warnings[not result.ok :]:  # a failure is told last, as the error
        click.echo(f"Warning: {warning}", err=True)
