"""A command's folder of results, which appears whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irtstudy.errors import InputError
from irtstudy.output import write_json
from irtstudy.own_files import Mark, check_replaceable, is_own, remove_own

SUMMARY = "summary.json"


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    # Every file that the command can write, with how to recognise it.
    marks: Mapping[str, Mark]
    force: bool
    # Those that this run leaves out. An earlier run's are then removed.
    omitted: Collection[str] = ()

    def check(self, source: Path | None = None) -> None:
        """Refuse, before any work is done, a folder that results may not or cannot go to."""
        folder = self.path
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(
                f"{nearest} is not a folder that you can write to. Choose another --out."
            )
        if not folder.exists():
            return
        if source and source.resolve().parent == folder.resolve():
            raise InputError(
                f"{folder} holds {source.name} itself. Give --out a folder of its own."
            )
        written = {name: mark for name, mark in self._earlier().items() if name not in self.omitted}
        check_replaceable(folder, written, "choose another --out")
        if not self.force and any(folder.iterdir()):
            raise InputError(f"{folder} already exists. Choose another --out, or add --force.")

    @contextmanager
    def writing(self, summary: dict[str, Any]) -> Iterator[Path]:
        """Yield a hidden folder to write in, whose files replace the results if all goes well."""
        self.check()  # another run may have finished in the meantime
        folder, replacing = self.path, self.path.exists()
        staging = (folder if replacing else folder.parent) / f".{uuid.uuid4().hex}.tmp"
        staging.mkdir(parents=True)
        try:
            yield staging
            names = [*sorted(path.name for path in staging.iterdir()), SUMMARY]
            write_json(summary | {"files": names}, staging / SUMMARY)
            if not replacing:
                staging.rename(folder)
                return
            # Results count as whole only with their summary, so it goes first and comes last.
            remove_own(folder, {SUMMARY: self.marks[SUMMARY]} | self._earlier())
            for name in names:
                (staging / name).replace(folder / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _earlier(self) -> dict[str, Mark]:
        """The marks, of which none fits a file that the folder's summary does not vouch for."""
        listed: Collection[str] = ()
        if is_own(self.path / SUMMARY, self.marks[SUMMARY]):
            listed = self.marks  # release 0.1.1 kept no list
            with suppress(ValueError, KeyError, TypeError):
                listed = list(json.loads((self.path / SUMMARY).read_bytes())["files"])
        return {n: mark if n in listed else lambda _: False for n, mark in self.marks.items()}
