from pathlib import Path

import click


@click.command()
@click.argument("study", type=click.Path(exists=True, file_okay=False, path_type=Path))
def redraw(study: Path) -> None:
    """Remake a study's tables, figures and report from its per-fit summaries."""
    from irtstudy.cli import _job
    from irtstudy.own_files import check_replaceable
    from irtstudy.reporting.study.files import study_files
    from irtstudy.study.analysis.finish import write_tables
    from irtstudy.study.analysis.results import load_results
    from irtstudy.study.analysis.summaries import Summaries
    from irtstudy.study.store.lock import hold_lock

    record = load_results(study).study
    check_replaceable(study, study_files(study))
    lock = hold_lock(study)
    write_tables(study, record, Summaries.read(study))
    for step in (_job.claims, _job.plot, _job.report):
        step(study)
    lock.release()
    click.echo(f"Report: {study / 'report.html'}")
