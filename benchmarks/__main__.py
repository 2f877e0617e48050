"""Measure the topics named on the command line, or all of them, into docs/performance.md."""

import os
import re
import subprocess
import sys
from importlib import import_module

from benchmarks.pages import DOCS, publish

PAGE = "performance.md"
# These compare one core with two, or are defined on two, and so choose their own.
ON_ALL_CORES = {"workflow", "factor", "calibration"}

match sys.argv[1:]:
    case [topic]:
        if topic not in ON_ALL_CORES and hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        publish(PAGE, topic, import_module(f"benchmarks.{topic}").measure())
    case topics:
        places = re.findall(r"<!-- (?!end)(\w+) -->", (DOCS / PAGE).read_text("utf-8"))
        for topic in topics or places:  # a process each, so that none warms the next
            subprocess.run([sys.executable, "-m", "benchmarks", topic], check=True)
