"""The jobs of one run: what the Snakefile asks of the package."""

import math
import sys
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

from irtstudy.errors import InputError
from irtstudy.study.record import Cell, StudyMethod
from irtstudy.study.run.cost import fit_megabytes, fit_seconds, in_words
from irtstudy.study.store.layout import Batches, StudyFolder, overlap, parse_batch
from irtstudy.study.store.lock import hold_lock

MAX_JOBS = 20_000

_JOB_SECONDS = 120
_JOB_START_SECONDS = 1.0
_LONGEST_BATCH = 1000
_RESPONSES_PER_FILE = 50_000_000
_PACKAGE = Path(__file__).parents[2]


def gaps(stored: list[range], wanted: range, size: int) -> list[range]:
    """Even batches of at most `size` that hold what the sorted batches `stored` lack."""
    batches: list[range] = []
    start = wanted.start
    for batch in [*stored, range(wanted.stop, wanted.stop)]:
        if (length := batch.start - start) > 0:
            count = math.ceil(length / size)
            edges = [start + length * index // count for index in range(count + 1)]
            batches += map(range, edges, edges[1:])
        start = max(start, batch.stop)
    return batches


class Schedule:
    """Stored batches stay as they are, whatever their size, and new ones fill the gaps."""

    def __init__(self, folder: StudyFolder) -> None:
        self.folder = folder
        self.study = folder.study
        self._batches: dict[Batches, dict[range, bool]] = {}

    def fit_files(self) -> list[str]:
        return [str(self.folder.fits(c, m).path(batch)) for c, m, batch, _ in self._fit_jobs]

    def fit_inputs(self, wildcards: Any) -> list[str]:
        cell, method, batch = self._job(wildcards)
        if not self._fit_batches(cell, method).get(batch, True):
            # Nothing may redo a stored fit. `ancient` inputs will not do: when Snakemake remakes
            # one after a kill, it skips every job downstream, finished or not.
            return []
        files = self.folder.data(cell)
        size = min(_LONGEST_BATCH, max(1, _RESPONSES_PER_FILE // math.prod(cell.shape)))
        data = [b for b in self._cover(files, size) if overlap(b, batch)]
        ready = self.folder.path / "logs" / "ready" / _group(method)
        return [*(str(files.path(b)) for b in data), str(ready)]

    def method_keys(self, *kinds: str) -> str:
        """A pattern for a rule's wildcard."""
        return "|".join(m.key for m in self.study.methods.values() if m.kind in kinds) or "none"

    def methods_to_prepare(self, wildcards: Any) -> list[str]:
        keys = (m.key for _, m, _, is_new in self._fit_jobs if is_new)
        methods = (self.study.method(key) for key in dict.fromkeys(keys))
        return [method.key for method in methods if _group(method) == wildcards.group]

    def job_seconds(self, wildcards: Any) -> float:
        if not hasattr(wildcards, "method"):
            return _JOB_START_SECONDS
        cell, method, batch = self._job(wildcards)
        return _JOB_START_SECONDS + fit_seconds(cell, method) * len(batch)

    def fit_minutes(self, wildcards: Any, attempt: int) -> int:
        seconds = 4 * self.job_seconds(wildcards)
        if not self.study.method(wildcards.method).is_built_in:
            seconds += 2 * self.study.config["time_limit"]
        return math.ceil(5 + seconds / 60) * 2 ** (attempt - 1)

    def fit_megabytes(self, wildcards: Any, attempt: int) -> int:
        return fit_megabytes(*self._job(wildcards)) * 2 ** (attempt - 1)

    def summary_megabytes(self, wildcards: Any, attempt: int) -> int:
        replications = len(self.study.replications)
        widest = max(3 * cell.shape[0] + 2 * cell.shape[1] for cell in self.study.cells)
        fits = len(self.study.cells) * len(self.study.methods) * replications
        return (1000 + (150 * widest * replications + 3000 * fits) // 10**6) * 2 ** (attempt - 1)

    def sources(self, *patterns: str) -> list[str]:
        """Files of the package, as inputs: Snakemake would not notice an edit to them."""
        found = [
            [
                str(path)
                for path in _PACKAGE.glob(pattern)
                if path.is_file() and path.suffix != ".pyc"
            ]
            for pattern in patterns
        ]
        if not all(found):
            raise LookupError(f"The package has no files at {patterns[found.index([])]}.")
        return sorted(path for paths in found for path in paths)

    def check_size(self) -> None:
        if (count := sum(is_new for *_, is_new in self._fit_jobs)) > MAX_JOBS:
            raise InputError(
                f"The run needs {count:,} jobs, and the limit is {MAX_JOBS:,}. Raise batch_size."
            )

    def check_disk(self) -> None:
        """A job that fails on a full disk cannot say so in its log."""
        try:
            with tempfile.TemporaryFile(dir=self.folder.path) as probe:
                probe.write(bytes(1_000_000))
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.folder.path}: {error.strerror}. Make room and run the "
                "same command again. Finished fits are kept."
            ) from error

    def start(self, slots: int) -> None:
        """Take the folder, record the plan for the jobs, and say what lies ahead."""
        self._lock = hold_lock(self.folder.path)
        # If this run is given up, going back to the earlier config must renew plan.json too.
        for stamp in set(self.folder.stamps()) - {self.folder.stamp}:
            stamp.unlink()
        self.study.noting({"slots": slots}).write(self.folder.path / "plan.json")
        print(self.describe(slots), file=sys.stderr)

    def describe(self, slots: int) -> str:
        study = self.study
        new = [(c, m, len(batch)) for c, m, batch, is_new in self._fit_jobs if is_new]
        seconds = sum(_JOB_START_SECONDS + count * fit_seconds(c, m) for c, m, count in new)
        sizes = len(study.cells), len(study.methods), len(study.replications)
        text = (
            f"Study '{study.config['name']}': {sizes[0]} cells x {sizes[1]} methods x {sizes[2]} "
            f"replications = {math.prod(sizes):,} fits, {sum(n for *_, n in new):,} still to run."
        )
        if not new:
            return text
        if any(method.kind == "function" for _, method, _ in new):
            return f"{text} For the time left, see: irtstudy status {self.folder.path}"
        slots = min(slots, len(new))
        return f"{text} Expect roughly {in_words(seconds / slots)}, with {slots} at a time."

    @cached_property
    def _fit_jobs(self) -> list[tuple[Cell, StudyMethod, range, bool]]:
        methods = {method.key: method for method in self.study.methods.values()}.values()
        return [
            (cell, method, batch, is_new)
            for cell in self.study.cells
            for method in methods
            for batch, is_new in self._fit_batches(cell, method).items()
        ]

    def _fit_batches(self, cell: Cell, method: StudyMethod) -> dict[range, bool]:
        size = min(_LONGEST_BATCH, math.ceil(_JOB_SECONDS / fit_seconds(cell, method)))
        return self._cover(self.folder.fits(cell, method), self.study.config["batch_size"] or size)

    def _cover(self, files: Batches, size: int) -> dict[range, bool]:
        """Batches that hold every replication, and whether each is new."""
        if files not in self._batches:
            stored = files.stored(self.study.replications)
            new = gaps(stored, self.study.replications, size)
            self._batches[files] = dict.fromkeys(stored, False) | dict.fromkeys(new, True)
        return self._batches[files]

    def _job(self, wildcards: Any) -> tuple[Cell, StudyMethod, range]:
        cell, method = self.study.cell(wildcards.cell), self.study.method(wildcards.method)
        return cell, method, parse_batch(wildcards.batch)


def _group(method: StudyMethod) -> str:
    """Built-in methods of a kind share their compiled code, so one job prepares them all."""
    return method.kind if method.is_built_in else method.key
