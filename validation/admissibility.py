"""Would lavaan give the published study's verdicts on ULSMV and WLSMV? Needs the R peers."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import irtstudy
from benchmarks.pages import markdown_table, publish
from irtstudy.paths import BUNDLE
from irtstudy.study.run.generation import generate_replication
from irtstudy.study.store.layout import StudyFolder
from irtstudy.toolchains import find_rscript

PUBLISHED = BUNDLE / "results" / "published"
FIRST = 3
# A file's name holds its estimator. Inadmissible means that lavaan stops or warns.
LAVAAN = """
suppressMessages(library(lavaan))
for (file in commandArgs(TRUE)) {
  y <- read.csv(file)
  model <- paste("f =~", paste(names(y), collapse = " + "))
  verdict <- tryCatch({
    capture.output(cfa(model, y, ordered = TRUE, parameterization = "theta", std.lv = TRUE,
                       estimator = toupper(sub("-.*", "", file))))
    "ok"
  }, warning = function(w) "inadmissible", error = function(e) "inadmissible")
  cat(verdict, "")
}
"""


def main() -> None:
    study = StudyFolder.open(PUBLISHED, "study.json")
    cells = {cell.shape: cell for cell in study.study.cells}
    fits = irtstudy.load_results(PUBLISHED).fits.query("method in ('ulsmv', 'wlsmv')")
    fits = fits.query("n_persons >= 2 * n_items")  # the cells where the paper had admissible fits
    fits = fits.query(f"replication <= {FIRST} or status != 'ok'")
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{fit.method}-{fit.Index}.csv" for fit in fits.itertuples()]
        for fit, file in zip(fits.itertuples(), files, strict=True):
            data = generate_replication(study, cells[fit.n_persons, fit.n_items], fit.replication)
            pd.DataFrame(data.responses).add_prefix("x").to_csv(Path(folder, file), index=False)
        Path(folder, "verdicts.R").write_text(LAVAAN)
        command = [find_rscript(), "verdicts.R", *files]
        printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    agrees = fits["status"] == printed.stdout.split()
    verdicts = fits["reason"].str.split(":").str[0].replace("", "admissible")
    rows = [[verdict, len(same), same.sum()] for verdict, same in agrees.groupby(verdicts)]
    table = markdown_table(["our verdict", "fits rerun", "lavaan agrees"], rows)
    publish("reproduction.md", "admissibility", table)
    sys.exit(not agrees.all())


if __name__ == "__main__":
    main()
