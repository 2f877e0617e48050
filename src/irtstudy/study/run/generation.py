"""The work of the rule `generate`."""

from collections.abc import Iterator

from irtstudy.study.dataset import DataSet
from irtstudy.study.generators.registry import generate
from irtstudy.study.record import Cell
from irtstudy.study.store.data_files import write_data
from irtstudy.study.store.layout import StudyFolder
from irtstudy.study.user_code.source import check_unedited


def generate_replication(folder: StudyFolder, cell: Cell, replication: int) -> DataSet:
    generator = folder.study.config["generator"]
    return generate(generator, cell.arguments, cell.seed(replication), folder.code_folder)


def generate_batch(folder: StudyFolder, cell: Cell, batch: range) -> None:
    def data_sets() -> Iterator[DataSet]:
        yield from (generate_replication(folder, cell, replication) for replication in batch)
        check_unedited(folder, folder.study.config["generator"], str(cell.arguments.get("model")))

    write_data(folder, cell, batch, data_sets())
