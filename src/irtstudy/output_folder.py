"""A command's folder of results, which appears whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from irtstudy.errors import InputError

SUMMARY = "summary.json"


def check_output_folder(folder: Path, force: bool, source: Path | None = None) -> None:
    """Refuse, before any work is done, a folder that results may not or cannot go to."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that you can write to. Choose another --out.")
    if not folder.exists():
        return
    if source and source.resolve().parent == folder.resolve():
        raise InputError(f"{folder} holds {source.name} itself. Give --out a folder of its own.")
    if not force and any(folder.iterdir()):
        raise InputError(f"{folder} already exists. Choose another --out, or add --force.")


@contextmanager
def output_folder(folder: Path, stale: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a hidden folder to write in, whose files become `folder`'s if all goes well.

    In an existing folder they replace their namesakes and those in `stale`; other files stay.
    """
    replacing = folder.exists()
    staging = (folder if replacing else folder.parent) / f".{uuid.uuid4().hex}.tmp"
    staging.mkdir(parents=True)
    try:
        yield staging
        if not replacing:
            staging.rename(folder)
            return
        # Results count as whole only with their summary, so it goes first and comes last.
        names = sorted((path.name for path in staging.iterdir()), key=SUMMARY.__eq__)
        for name in (*reversed(names), *stale):
            (folder / name).unlink(missing_ok=True)
        for name in names:
            (staging / name).replace(folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
