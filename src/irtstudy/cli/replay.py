import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irtstudy.own_files import PNG, check_replaceable, has_columns

if TYPE_CHECKING:
    from irtstudy.study.run.replay import Replay

_FILES = {
    "responses.csv": has_columns(r"item1(,item\d+)*(,group)?"),
    "truth.csv": has_columns("index(,.+)?"),
    "estimates.csv": has_columns("parameter,index,truth,estimate,sd,lower,upper(,rhat,ess)?"),
    "p_values.csv": has_columns("parameter,index,truth,p_value"),
    "traces.png": PNG,
    "divergences.png": PNG,
}


@click.command()
@click.argument("study", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cell", "cell_text", default="", help="As in n_persons=50,n_items=25.")
@click.option("--replication", type=int, required=True, help="Counted from 1.")
@click.option("--method", required=True, help="A method's label in the study.")
@click.option("--engine", type=click.Choice(["numba", "stan"]), help="In place of the study's.")
def replay(study: Path, cell_text: str, replication: int, method: str, engine: str | None) -> None:
    """Rerun one fit of a study, and say whether it gives the stored result.

    The data set, the estimates, p-values and plots of the chains go to a folder under replays/.
    The exit status is 1 if the result differs.
    """
    from irtstudy.study.run import replay as replaying
    from irtstudy.study.store.layout import StudyFolder

    folder = StudyFolder.open(study, "plan.json", "study.json")
    cell = replaying.find_cell(folder.study, cell_text)
    name = "-".join(filter(None, [str(cell), str(replication), method, engine]))
    out = Path("replays", folder.study.config["name"], re.sub(r"[^\w.-]+", "-", name)[-200:])
    check_replaceable(out, _FILES)
    result = replaying.replay(folder, cell, replication, method, engine)
    _write(result, out)
    _print(result)
    click.echo(f"\nFiles: {out}\nThe replay is {result.agreement}.")
    if result.agreement == replaying.Agreement.DIFFERENT:
        raise click.ClickException(
            "The code or a library has changed since the study ran (see its study.json), "
            "or the method draws random numbers from outside its `rng`."
        )


def _write(result: "Replay", out: Path) -> None:
    import numpy as np
    import pandas as pd

    from irtstudy.output import write_csv

    responses, fit = result.data.responses, result.outcome.fit
    items = [f"item{index + 1}" for index in range(responses.shape[1])]
    truth = {name: pd.Series(x, range(1, len(x) + 1)) for name, x in result.data.truth.items()}
    tables = {
        "responses": pd.DataFrame(responses, columns=items).convert_dtypes(),
        "truth": pd.DataFrame(truth).rename_axis("index").reset_index(),
        "estimates": result.estimates(),
    }
    if np.shape(group := result.data.given.get("group", ())) == (len(responses),):
        tables["responses"]["group"] = group
    if fit.tests:
        tables["p_values"] = result.p_values()
    for name, table in tables.items():
        write_csv(table, out / f"{name}.csv", formats={})
    if fit.sampler and fit.draws:
        from irtstudy.reporting.drawing.style import png_bytes
        from irtstudy.reporting.study import replay_plots

        (out / "traces.png").write_bytes(png_bytes(replay_plots.traces(fit)))
        if funnel := replay_plots.divergences(fit):
            (out / "divergences.png").write_bytes(png_bytes(funnel))


def _print(result: "Replay") -> None:
    import pandas as pd

    fit, stored = result.outcome.fit, result.stored
    click.echo(result.outcome.traceback, nl=False)
    was = f" (stored: {stored.status})" if stored else ""
    click.echo(f"Status: {fit.status}{was}. {fit.reason}".strip())
    for name, value in fit.diagnostics.items():
        click.echo(f"  {name}: {value:.5g}")
    sides = {"replay": result.summary} | ({"stored": stored.summary} if stored else {})
    columns = {
        (title, side): summary[column]
        for column, title in (("estimate", "mean estimate"), ("rmse", "RMSE"))
        for side, summary in sides.items()
    }
    if len(table := pd.DataFrame(columns).rename_axis(None)):
        click.echo(f"\n{table.to_string(float_format='{:.5f}'.format, na_rep='')}")
