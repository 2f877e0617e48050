"""Where a study's files are."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from irtstudy.errors import InputError
from irtstudy.study.record import Cell, Study, StudyMethod, fingerprint


def study_folder(name: str) -> Path:
    return Path("results", name)


def batch_name(batch: range) -> str:
    return f"{batch[0]}-{batch[-1]}"


def parse_batch(name: str) -> range:
    first, last = name.split("-")
    return range(int(first), int(last) + 1)


def overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


@dataclass(frozen=True)
class Batches:
    """A folder of files that each hold a run of replications, and are named after it."""

    folder: Path
    suffix: str

    def path(self, batch: range) -> Path:
        return self.folder / f"{batch_name(batch)}{self.suffix}"

    def stored(self, wanted: range) -> list[range]:
        names = (path.stem for path in self.folder.glob(f"*{self.suffix}"))
        batches = [parse_batch(name) for name in names if re.fullmatch(r"\d+-\d+", name)]
        return sorted((b for b in batches if overlap(b, wanted)), key=lambda b: (b.start, b.stop))


@dataclass(frozen=True)
class StudyFolder:
    path: Path
    study: Study

    @classmethod
    def open(cls, path: Path, *records: str) -> "StudyFolder":
        """Read the first of these that exists: plan.json (the latest run) or study.json."""
        for record in records:
            if (path / record).is_file():
                return cls(path, Study.read(path / record))
        if (path / "plan.json").is_file():
            raise InputError(f"The study in {path} has not finished. See: irtstudy status {path}")
        raise InputError(f"{path} is not a study's folder, such as results/quick.")

    @cached_property
    def code_folder(self) -> Path:
        return (self.path.resolve() / self.study.code_folder).resolve()

    @property
    def stamp(self) -> Path:
        """A file whose name changes with the study, so that tables of another are never kept."""
        study = self.study
        keys = [c.key for c in study.cells], [(k, m.key) for k, m in study.methods.items()]
        name = fingerprint(study.config | {"batch_size": None}, keys)
        return self.path / "logs" / f"summarised-{name}"

    def stamps(self) -> list[Path]:
        return list(self.path.glob("logs/summarised-*"))

    def data(self, cell: Cell) -> Batches:
        return Batches(self.path / "data" / cell.key, ".npz")

    def fits(self, cell: Cell, method: StudyMethod) -> Batches:
        return Batches(self.path / "fits" / cell.key / method.key, ".parquet")

    def draws(self, cell: Cell, method: StudyMethod, replication: int) -> Path:
        return self.path / "draws" / cell.key / method.key / f"{replication}.npz"


def damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is damaged or cut short. Delete it and run the study again: only that is redone."
    )
