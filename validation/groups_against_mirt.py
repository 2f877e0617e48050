"""Groups under `mml`, and likelihood-ratio tests with given anchors, against R's mirt."""

import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import irtstudy
from benchmarks.pages import markdown_table, publish
from irtstudy.toolchains import find_rscript
from validation.against_mirt import DATA

MOST_GAP, MOST_RELATIVE_GAP, MOST_CHI_SQUARE_GAP = 0.005, 0.02, 0.05
# File, how it is read, the groups' column, the model, and how many of the first items are anchors.
CASES = [
    ("binary/fims_aus_jpn.csv", {"items": "M*"}, "country", "2pl", 4),
    ("binary/fims_aus_jpn.csv", {"items": "M*"}, "SEX", "rasch", 4),
    ("ordinal/timss11_aus_twn.csv", {"items": "M*"}, "IDCNTRY", "gpcm", 4),
    ("ordinal/timss11_aus_twn.csv", {"items": "M*"}, "ITSEX", "graded", 4),
    ("binary/aggression_long.csv", {"long": "person,item,dich"}, "male", "2pl", 8),
    ("binary/aggression_long.csv", {"long": "person,item,poly"}, "male", "graded", 8),
]
_PROGRAM = r"""
suppressMessages(library(mirt))
y <- read.csv("y.csv"); group <- factor(y$group); y$group <- NULL
kind <- commandArgs(TRUE)[1]; anchors <- seq_len(as.integer(commandArgs(TRUE)[2]))
types <- if (kind == "rasch") "Rasch" else ifelse(sapply(y, max, na.rm = TRUE) > 1, kind, "2PL")
exact <- list(quadpts = 121, TOL = 1e-7, verbose = FALSE,
              technical = list(NCYCLES = 20000, theta_lim = c(-9, 9)))
fit <- function(tied, ...) {
  shared <- c(tied, "free_means", "free_var")
  do.call(multipleGroup, c(list(y, 1, group, itemtype = types, invariance = shared, ...), exact))
}
same <- coef(fit(names(y), SE = TRUE), printSE = TRUE)
unit <- sqrt(same[[1]]$GroupPars[1, 2]); focal <- same[[2]]$GroupPars
baseline <- fit(names(y)[anchors]); free <- subset(mod2values(baseline), est)
tests <- do.call(rbind, lapply(seq_along(y)[-anchors], function(i) {
  own <- unique(free$name[free$item == names(y)[i]])
  do.call(DIF, c(list(baseline, own, items2test = i), exact))
}))
cat(jsonlite::toJSON(list(
  estimates = c(focal[1, 1], sqrt(focal[1, 2])) / unit,
  errors = if (kind != "rasch") c(focal[2, 1], focal[2, 2] / (2 * sqrt(focal[1, 2]))) else list(),
  chi_squares = tests$X2, df = tests$df
), digits = 8))
"""


def by_mirt(answers: np.ndarray, is_focal: np.ndarray, model: str, n_anchors: int) -> dict:
    """The focal group's mean and SD with their errors, and the tests of the other items."""
    with tempfile.TemporaryDirectory() as folder:
        frame = pd.DataFrame(answers).add_prefix("x").assign(group=is_focal * 1)
        frame.to_csv(Path(folder, "y.csv"), index=False)
        Path(folder, "fit.R").write_text(_PROGRAM)
        command = [find_rscript(), "fit.R", model, str(n_anchors)]
        return json.loads(subprocess.check_output(command, cwd=folder, text=True))


def gaps(answers: np.ndarray, is_focal: np.ndarray, model: str, n_anchors: int, theirs: dict):
    """The largest in an estimate, in a standard error (relative), and in a chi-square."""
    common = {"group": is_focal * 1, "reference": 0, "model": model}
    with warnings.catch_warnings(action="ignore"):
        focal = irtstudy.calibrate(answers, method="mml", **common).groups.iloc[1]
        tests = irtstudy.dif(answers, anchors=f"item1:item{n_anchors}", **common).items[n_anchors:]
    assert tests["df"].tolist() == theirs["df"]
    errors = zip(focal[["mu_sd", "sigma_sd"]], theirs["errors"], strict=False)
    return (
        np.abs(focal[["mu", "sigma"]] - theirs["estimates"]).max(),
        max((abs(ours / other - 1) for ours, other in errors), default=np.nan),
        np.abs(tests["statistic"] - theirs["chi_squares"]).max(),
    )


def main() -> None:
    if not DATA.exists():
        print(f"Skipped: the comparison with mirt needs the real data in {DATA}.")
        return
    rows, holds = [], True
    for file, reading, column, model, n_anchors in CASES:
        with warnings.catch_warnings(action="ignore"):
            sample = irtstudy.dif(DATA / file, group=column, model=model, **reading).sample
        answers, is_focal = sample.data.values, sample.groups.group != sample.groups.reference
        # mirt needs every category in both groups.
        kept = [
            {*np.unique(item[is_focal])} == {*np.unique(item[~is_focal])}
            for item in np.nan_to_num(answers.T)
        ]
        case = answers[:, kept], is_focal, model, n_anchors
        gap, relative, chi_square = gaps(*case, theirs := by_mirt(*case))
        holds &= gap < MOST_GAP and chi_square < MOST_CHI_SQUARE_GAP
        holds &= not relative > MOST_RELATIVE_GAP
        errors = "" if np.isnan(relative) else f"{relative:.2%}"
        tests = f"{len(theirs['df'])}, up to {max(theirs['chi_squares']):.0f}"
        name = f"{Path(file).stem}, by {column}"
        rows.append([name, model, f"{gap:.4f}", errors, tests, f"{chi_square:.3f}"])
        print(rows[-1], flush=True)
    header = ["data", "model", "largest gap in mean or SD", "in their errors", "chi-squares"]
    publish("validation.md", "mirt_groups", markdown_table([*header, "largest gap"], rows))
    sys.exit(not holds)


if __name__ == "__main__":
    main()
