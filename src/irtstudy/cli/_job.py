"""What the workflow's rules run. Each step imports only what it needs."""

import os
import sys
from pathlib import Path

from irtstudy.cli import start_lean
from irtstudy.errors import InputError
from irtstudy.study.run.lifetime import end_with
from irtstudy.study.store.layout import StudyFolder, parse_batch


def prepare(path: Path, *methods: str) -> None:
    from irtstudy.study.run.jobs import try_method

    folder = StudyFolder.open(path, "plan.json")
    for method in methods:
        try_method(folder, folder.study.method(method))


def generate(path: Path, cell: str, batch: str) -> None:
    from irtstudy.study.run.generation import generate_batch

    folder = StudyFolder.open(path, "plan.json")
    generate_batch(folder, folder.study.cell(cell), parse_batch(batch))


def fit(path: Path, cell: str, method: str, batch: str) -> None:
    from irtstudy.study.run.jobs import fit_batch

    folder = StudyFolder.open(path, "plan.json")
    fit_batch(folder, folder.study.cell(cell), folder.study.method(method), parse_batch(batch))


def summarise(path: Path) -> None:
    from irtstudy.own_files import remove_own
    from irtstudy.reporting.study.files import figure_files
    from irtstudy.study.analysis.finish import finish

    remove_own(path, figure_files(path))
    finish(StudyFolder.open(path, "plan.json"))


def claims(path: Path) -> None:
    from irtstudy.study.analysis.results import load_results
    from irtstudy.study.analysis.tables import write_table
    from irtstudy.study.claims import judge_claims

    write_table(judge_claims(load_results(path)), path / "tables" / "claims.csv")


def plot(path: Path, gallery: str | None = None) -> None:
    import shutil

    from irtstudy.own_files import check_replaceable
    from irtstudy.reporting.study.figures import draw_figures
    from irtstudy.reporting.study.files import figure_files
    from irtstudy.study.analysis.results import load_results

    check_replaceable(path, figure_files(path))
    draw_figures(load_results(path), path / "figures")
    if gallery:
        Path(gallery).mkdir(exist_ok=True)
        for file in (path / name for name in figure_files(path) if not name.endswith(".pdf")):
            if file.exists():
                shutil.copy(file, gallery)


def report(path: Path) -> None:
    from irtstudy.reporting.study.report import write_report
    from irtstudy.study.analysis.results import load_results

    write_report(load_results(path), path / "report.html")


if __name__ == "__main__":
    start_lean()
    if parent := os.environ.get("IRTSTUDY_SNAKEMAKE_PID"):
        end_with(int(parent))
    step, study_path, *arguments = sys.argv[1:]
    try:
        globals()[step](Path(study_path), *arguments)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
