"""One small exam, as a clean file and as what any form of it must be read as."""

import numpy as np
import pandas as pd

CLEAN = """id,q1,q2,q3,q4
007,1,0,1,1
012,0,,1,0
013,1,1,,0
020,0,0,0,1
"""
NAN = np.nan
TRUTH = pd.DataFrame(
    [[1, 0, 1, 1], [0, NAN, 1, 0], [1, 1, NAN, 0], [0, 0, 0, 1]],
    pd.Index(["007", "012", "013", "020"], name="id"),
    ["q1", "q2", "q3", "q4"],
    "float32",
)
HEADER, BODY = CLEAN.split("\n", 1)
LONG = TRUTH.stack().dropna().rename_axis(["id", "item"]).rename("resp").reset_index()


def recoded(one, zero, missing="", separator=","):
    words = {"1": one, "0": zero, "": missing}
    rows = (line.split(",") for line in CLEAN.splitlines())
    return "\n".join(separator.join(words.get(cell, cell) for cell in row) for row in rows)


def with_column(name, *cells):
    lines = zip(CLEAN.splitlines(), (name, *cells), strict=True)
    return "\n".join(f"{line},{cell}" for line, cell in lines)
