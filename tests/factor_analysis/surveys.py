"""Simulated rating scales with their models."""

import numpy as np
import pandas as pd

BIG_FIVE = "\n".join(f"{f} =~ " + " + ".join(f"{f}{n}" for n in range(1, 6)) for f in "ACENO")


def survey(n_persons, loadings, n_factors=1, thresholds=(-1.3, -0.5, 0.3, 1.2), seed=1):
    """Answers from 1 up in columns x0, x1, ..., shared out among the factors, and their model."""
    rng, loadings = np.random.default_rng(seed), np.array(loadings)
    owner = np.arange(len(loadings)) * n_factors // len(loadings)
    factors = np.sqrt(0.3) * rng.standard_normal((n_persons, 1))
    factors = factors + np.sqrt(0.7) * rng.standard_normal((n_persons, n_factors))
    noise = np.sqrt(1 - loadings**2) * rng.standard_normal((n_persons, len(loadings)))
    answers = np.digitize(loadings * factors[:, owner] + noise, thresholds) + 1.0
    frame = pd.DataFrame(answers).add_prefix("x")
    lines = [f"f{f} =~ " + " + ".join(frame.columns[owner == f]) for f in range(n_factors)]
    return frame, "\n".join(lines)
