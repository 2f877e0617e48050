"""One progress bar on the terminal, in place of Snakemake's twenty lines a job."""

import logging
import sys

from tqdm import tqdm


class Progress(logging.Filter):
    """Attach it to the console's log handler. Snakemake's log file still gets every line."""

    def __init__(self, costs: dict[int, float]) -> None:
        super().__init__()
        self._costs = costs
        self._done = 0
        self._bar = tqdm(
            total=sum(costs.values()) * (1 + 1e-9),  # tqdm objects if rounding passes the total
            desc=self._count(),
            bar_format="{percentage:3.0f}% |{bar}| {desc}, {elapsed} gone, about {remaining} left",
            smoothing=0,
            miniters=0,
            mininterval=0.1 if sys.stderr.isatty() else 20,
        )

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            self._bar.clear()
            return True
        if getattr(record, "event", None) == "job_finished":
            self._done += 1
            self._bar.set_description_str(self._count(), refresh=False)
            self._bar.update(self._costs.get(getattr(record, "job_id", -1), 0))
            if self._done == len(self._costs):
                self._bar.close()
        return False

    def _count(self) -> str:
        return f"{self._done} of {len(self._costs)} jobs"
