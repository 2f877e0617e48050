"""A method takes responses (persons x items, NaN = missing), a random stream and its settings."""

import json
import subprocess
from statistics import NormalDist

import numpy as np
import pandas as pd

from irtstudy import Estimate, Fit, Status
from irtstudy.toolchains import find_rscript


def classical(
    responses: np.ndarray, rng: np.random.Generator, lowest_correlation: float = 0.05
) -> dict[str, np.ndarray]:
    """Item parameters from shares correct and biserial correlations. Point estimates suffice."""
    normal, table = NormalDist(), pd.DataFrame(responses)
    share = (table.sum() + 0.5) / (table.count() + 1)
    threshold = -share.map(normal.inv_cdf)
    item_rest = table.corrwith(table.rsub(table.sum(axis=1), axis=0))
    biserial = item_rest * np.sqrt(share * (1 - share)) / threshold.map(normal.pdf)
    loading = biserial.clip(lowest_correlation, 0.95)
    return {"alpha": 1.7 * loading / np.sqrt(1 - loading**2), "beta": threshold / loading}


def mirt(responses: np.ndarray, rng: np.random.Generator) -> Fit:
    """Marginal maximum likelihood in R. A Fit also carries a status, intervals and diagnostics."""
    table = pd.DataFrame(responses).to_csv(index=False)
    run = subprocess.run([find_rscript(), "mirt.R"], input=table, capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(run.stderr)
    result = json.loads(run.stdout)
    estimates = {
        name: Estimate.normal(np.array(result[name], float), np.array(result[f"{name}_se"], float))
        for name in ("alpha", "beta")
    }
    if not result["converged"]:
        return Fit(Status.NOT_CONVERGED, "EM did not converge", estimates)
    return Fit(Status.OK, estimates=estimates, diagnostics={"loglik": result["loglik"]})
