"""How often the 95% intervals of new people cover, after a default calibration on 50 persons."""

import numpy as np

import irtstudy
from benchmarks.pages import markdown_table, publish

CALIBRATION_PERSONS, NEW_PERSONS, ITEMS, REPLICATIONS = 50, 1000, 25, 200
KINDS = {"with calibration error (the default)": False, "`--fixed-items`": True}


def replicate(seed: int) -> list[tuple[float, float]] | None:
    """Coverage and width for each kind of score; None if the calibration failed."""
    data = irtstudy.simulate(n_persons=CALIBRATION_PERSONS + NEW_PERSONS, n_items=ITEMS, seed=seed)
    calibration = irtstudy.calibrate(data.responses[:CALIBRATION_PERSONS], seed=seed)
    if not calibration.ok:
        return None
    theta, measures = data.truth["theta"][CALIBRATION_PERSONS:], []
    for fixed in KINDS.values():
        scores = irtstudy.score(
            calibration, data.responses[CALIBRATION_PERSONS:], fixed_items=fixed
        )
        lower, upper = scores["theta_lower"], scores["theta_upper"]
        measures.append((np.mean((lower < theta) & (theta < upper)), np.mean(upper - lower)))
    return measures


def measure() -> str:
    used = np.array(list(filter(None, map(replicate, range(REPLICATIONS)))))
    means, errors = used.mean(axis=0), used.std(axis=0, ddof=1) / np.sqrt(len(used))
    rows = [
        (kind, f"{coverage:.1%}", f"{error:.1%}", f"{width:.2f}", f"{len(used)} of {REPLICATIONS}")
        for kind, (coverage, width), (error, _) in zip(KINDS, means, errors, strict=True)
    ]
    return markdown_table(["Scores", "Coverage", "Monte Carlo error", "Width", "Fits used"], rows)


if __name__ == "__main__":
    publish("calibration.md", "score_coverage", measure())
