import math
from pathlib import Path

import click

_STATUSES = ("ok", "not_converged", "inadmissible", "failed")


@click.command()
@click.argument("study", type=click.Path(exists=True, file_okay=False, path_type=Path))
def status(study: Path) -> None:
    """Show a study's fits (done, failed, left) and the time left, also during a run."""
    from irtstudy.study.run.cost import in_words
    from irtstudy.study.run.status import study_status
    from irtstudy.study.store.layout import StudyFolder
    from irtstudy.study.store.lock import is_running

    folder = StudyFolder.open(study, "plan.json", "study.json")
    methods = study_status(folder)
    rows = {
        label: [m.counts.total(), *(m.counts[name] for name in _STATUSES), m.left]
        for label, m in methods.items()
    }
    total = [sum(column) for column in zip(*rows.values(), strict=True)]
    headings = ["done", *(name.replace("_", " ") for name in _STATUSES), "left"]
    width = max(map(len, [*rows, "all methods"]))
    lines: list[tuple[str, list]] = [("", headings), *rows.items(), ("all methods", total)]
    for label, row in lines:
        cells = (f"{value:>{max(9, len(h) + 2)}}" for value, h in zip(row, headings, strict=True))
        click.echo(f"{label:<{width}}{''.join(cells)}")

    is_outdated = (study / "plan.json").exists() and not folder.stamp.exists()
    if is_running(study):
        state = "Running."
    elif total[-1] or is_outdated or not (study / "report.html").exists():
        state = "Stopped before the end. Run the same command again to finish."
    else:
        state = f"Finished. Report: {study / 'report.html'}"
    click.echo(f"\n{state}")
    if total[-1]:
        slots = folder.study.provenance.get("slots", 1)
        known = sum(m.seconds_left for m in methods.values() if not math.isnan(m.seconds_left))
        unknown = [label for label, m in methods.items() if math.isnan(m.seconds_left)]
        rest = f", without {', '.join(unknown)}, not timed yet" if unknown else ""
        click.echo(f"Time left: about {in_words(known / slots)} with {slots} at a time{rest}.")
