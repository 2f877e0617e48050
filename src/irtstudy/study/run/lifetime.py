"""Ending a process with all that it started, so that none outlives a run or a time limit."""

import os
import threading
import time
from contextlib import suppress

import psutil


def end_with(pid: int) -> None:
    """End this process and its children once process `pid` is gone, even if it was killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        end_now()

    threading.Thread(target=watch, daemon=True).start()


def end_now(*_: object) -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    os._exit(1)
