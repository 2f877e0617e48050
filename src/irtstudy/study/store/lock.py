"""One run at a time in a study's folder. The system frees the lock, however the run ends."""

from pathlib import Path

from filelock import FileLock, Timeout

from irtstudy.errors import InputError


def hold_lock(folder: Path) -> FileLock:
    """The lock lasts as long as the returned object."""
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        # The short wait outlasts a look by `is_running`.
        lock.acquire(timeout=1)
    except Timeout:
        raise InputError(
            f"Another run is at work in {folder}. Wait for it, or stop it and run this again."
        ) from None
    return lock


def is_running(folder: Path) -> bool:
    if not (folder / ".lock").exists():
        return False
    try:
        with FileLock(folder / ".lock", timeout=0):
            return False
    except Timeout:
        return True
