"""The columns of the summaries and tables, after those that name the cell."""

from irtstudy.estimators.faults import Status
from irtstudy.study.analysis.measures import per_fit_summaries

FITS = ("replication", "status", "reason")
PARAMETERS = (
    *("replication", "parameter", "status", "length"),
    *(summary.column for summary in per_fit_summaries()),
)
TESTS = ("replication", "parameter", "status", "measure", "n_tests", "n_rejected", "mean_p")
BIAS_BY_TRUTH = ("parameter", "truth", "bias", "mcse", "n_used")
PERFORMANCE = ("method", "parameter", "measure", "value", "mcse", "n_used", "n_total")
CONTRASTS = ("method", "versus", "parameter", "measure", "difference", "mcse", "n_pairs")
# The shares of fits that the tables give, with the statuses that each counts.
SHARES = {
    "converged": (Status.OK, Status.INADMISSIBLE),
    "admissible": (Status.OK,),
    "failed": (Status.FAILED,),
}
# No factor or diagnostic may be named after one of these.
RESERVED_COLUMNS = frozenset(("cell", "seconds", *SHARES)).union(
    FITS, PARAMETERS, TESTS, BIAS_BY_TRUTH, PERFORMANCE, CONTRASTS
)
