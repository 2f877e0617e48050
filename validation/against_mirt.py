"""`mml` beyond the 2PL against R's mirt on a fine grid, on real data."""

import json
import subprocess
import sys
import tempfile
import warnings
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

import irtstudy
from benchmarks.pages import markdown_table, publish
from irtstudy.paths import BUNDLE
from irtstudy.toolchains import find_rscript

DATA = BUNDLE.parent / "shared/data"
MOST_GAP, MOST_RELATIVE_GAP = 0.005, 0.02
CASES = [
    *(("ordinal/bfi.csv", f"{scale}1:{scale}5", "graded") for scale in "ACENO"),
    *(("ordinal/bfi.csv", "N1:N5", model) for model in ("gpcm", "pcm")),
    *(("ordinal/timss11_aus_twn.csv", "M*", m) for m in ("graded", "gpcm", "pcm", "3pl,gpcm")),
    *(("binary/fims_aus_jpn.csv", "M*", model) for model in ("rasch", "3pl")),
]
_PROGRAM = r"""
suppressMessages(library(mirt))
y <- read.csv("y.csv"); k <- ncol(y); counts <- sapply(y, max, na.rm = TRUE) + 1
kinds <- strsplit(commandArgs(TRUE), ",")[[1]]
binary <- if (kinds[1] == "3pl") "3PL" else "2PL"
types <- ifelse(counts > 2, sub("^pcm", "gpcm", tail(kinds, 1)), binary)
model <- sprintf("F = 1-%d", k)
if (kinds[1] %in% c("rasch", "pcm")) model <- sprintf("%s\nCONSTRAIN = (1-%d, a1)", model, k)
if (kinds[1] == "3pl") {
  model <- sprintf("%s\nPRIOR = (%s, g, norm, -1.4, 0.5)", model, toString(which(counts == 2)))
}
fit <- mirt(y, mirt.model(model), types, SE = TRUE, quadpts = 161, TOL = 1e-8, verbose = FALSE,
            technical = list(NCYCLES = 20000, theta_lim = c(-8, 8)))
# mirt's own errors with IRTpars = TRUE differ from its covariance matrix for a gpcm's first step.
values <- mod2values(fit); covariance <- vcov(fit)
holders <- lapply(strsplit(colnames(covariance), ".", fixed = TRUE), function(x) as.integer(x[-1]))
items <- lapply(1:k, function(i) {
  own <- values[values$item == names(y)[i] & values$est, ]
  places <- sapply(own$parnum, function(n) which(sapply(holders, function(h) n %in% h)))
  x <- ifelse(own$name == "g", qlogis(pmin(abs(own$value), 1)), own$value)
  classical <- function(x) {
    d <- x[startsWith(own$name, "d")]
    c(x[1], -(if (types[i] == "gpcm") diff(c(0, d)) else d) / x[1], plogis(x[own$name == "g"]))
  }
  jacobian <- (apply(x + 1e-7 * diag(length(x)), 2, classical) - classical(x)) / 1e-7
  reported <- coef(fit, IRTpars = TRUE)[[i]][1, seq_along(x)]
  cbind(reported, sqrt(diag(jacobian %*% covariance[places, places] %*% t(jacobian))))
})
cat(jsonlite::toJSON(items, digits = 10))
"""


def compare(file: str, items: str, model: str) -> tuple[float, float]:
    """The largest gap in an estimate, and the largest relative gap in a standard error."""
    with warnings.catch_warnings(action="ignore"):
        ours = irtstudy.calibrate(DATA / file, items=items, model=model, method="mml")
    assert ours.ok, ours.diagnostics["reason"]
    with tempfile.TemporaryDirectory() as folder:
        # As we turned them round.
        pd.DataFrame(ours.responses).to_csv(Path(folder, "y.csv"), index=False)
        Path(folder, "fit.R").write_text(_PROGRAM)
        printed = subprocess.check_output([find_rscript(), "fit.R", model], cwd=folder, text=True)
    fitted, gaps = ours.fit.irt_model, []
    for item, theirs in enumerate(json.loads(printed)):
        row, names = ours.items.iloc[item], compress(fitted.names, fitted.exists[:, item])
        for name, (value, error) in zip(names, theirs, strict=True):
            gaps.append([row[name] - value, row[f"{name}_sd"] / error - 1])
    return tuple(np.abs(gaps).max(axis=0))


def main() -> None:
    if not DATA.exists():
        print(f"Skipped: the comparison with mirt needs the real data in {DATA}.")
        return
    rows, holds = [], True
    for file, items, model in CASES:
        gap, relative = compare(file, items, model)
        holds &= gap < MOST_GAP and relative < MOST_RELATIVE_GAP
        rows.append([f"{Path(file).stem}, {items}", model, f"{gap:.4f}", f"{relative:.2%}"])
    header = ["data", "model", "largest gap in an estimate", "in a standard error"]
    publish("validation.md", "mirt", markdown_table(header, rows))
    sys.exit(not holds)


if __name__ == "__main__":
    main()
