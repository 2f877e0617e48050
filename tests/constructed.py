"""Studies whose per-fit summaries are made up, so that the right tables and verdicts are known."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from irtstudy.study.analysis.columns import TESTS
from irtstudy.study.analysis.finish import write_tables
from irtstudy.study.analysis.results import load_results
from irtstudy.study.analysis.summaries import Summaries
from irtstudy.study.design.resolve import resolve

HYPERPRIORS = ("cauchy", "exponential", "invgamma")
PAPER_METHODS = [
    *(f"{form}_{prior}" for form in ("noncentered", "centered") for prior in HYPERPRIORS),
    *("inverse_wishart", "nonhierarchical", "ulsmv", "wlsmv", "mml"),
]
PAPER_DESIGN = {"n_persons": [50, 75, 100, 150, 200, 500], "n_items": [25, 50]}
FREQUENTIST = ("ulsmv", "wlsmv", "mml")


@dataclass
class Behaviour:
    """How a method does in a cell."""

    accuracy: dict  # parameter: (bias, spread); the spread is a vector's RMSE or a scalar's SD
    diagnostics: dict = field(default_factory=dict)
    unusable: float = 0.0


def as_the_paper_says(method, n, k):
    scale = (100 / n) ** 0.35
    if method in FREQUENTIST:
        accuracy = {"alpha": (0.15 * scale, 0.45 * scale), "beta": (0.0, 0.6 * scale)}
        unusable = 0.02 if method == "mml" else 1 if k == 50 and n < 100 else 0.4
        return Behaviour(accuracy | {"theta": (0.0, 0.47)}, unusable=unusable)
    if method == "nonhierarchical":
        accuracy = {"alpha": (-0.08, 0.3 * scale), "beta": (0.0, 0.4 * scale)}
        return Behaviour(accuracy | dict.fromkeys(("theta", "theta_joint"), (0.0, 0.45)))
    centered, invgamma, wishart = method.startswith("cent"), "invgamma" in method, "wish" in method
    tau_alpha_bias = 0.2 if wishart else (0.1 if k == 25 else 0.03) if invgamma else 0.01
    accuracy = {
        "alpha": (0.04 if wishart else 0.01, 0.2 * scale),
        "beta": (0.0, 0.3 * scale),
        "tau_alpha": (tau_alpha_bias, 0.05),
        "tau_beta": (0.02, 0.14 if invgamma and (k == 25 or n < 100) else 0.18),
    } | dict.fromkeys(("theta", "theta_joint"), (0.0, 0.43))
    diagnostics = {
        "divergences": 3000 / n if centered and not invgamma else 0.2,
        "ess_tau_alpha": 3000 if not centered else 2500 if invgamma else 800,
        "ess_tau_beta": 2500 if centered else 3000,
    }
    return Behaviour(accuracy, diagnostics, 0.02 if centered else 0)


def constructed_study(folder, behave=as_the_paper_says, noise=0.01, **config):
    """Store a study in `folder`. Its noise has a mean of exactly 0 over the usable fits."""
    folder.mkdir(parents=True, exist_ok=True)
    paper = {"design": PAPER_DESIGN, "methods": dict.fromkeys(PAPER_METHODS)}
    study = resolve({"name": folder.name, "seed": 1, "replications": 100} | paper | config, folder)
    rng, count = np.random.default_rng(0), len(study.replications)
    fits, parameters, biases = [], [], []
    for index, cell in enumerate(study.cells):
        shared = _standardised(rng.standard_normal(count))
        for label, method in study.methods.items():
            behaviour = behave(method.use, *cell.shape)
            ok = np.arange(count) >= round(behaviour.unusable * count)
            lost = "inadmissible" if method.use in FREQUENTIST else "not_converged"
            key = {"cell": index, **cell.levels, "method": label}
            each = key | {"replication": study.replications, "status": np.where(ok, "ok", lost)}

            def jitter(ok=ok):
                values = np.zeros(count)
                values[ok] = noise * _standardised(rng.standard_normal(ok.sum()))
                return values

            reason = np.where(ok, "", [f"a made-up <b>reason</b>: {i}" for i in range(count)])
            fits.append(
                each
                | {"reason": reason, "seconds": cell.shape[0] / 100}
                | {name: v + 10 * (v + 20) * jitter() for name, v in behaviour.diagnostics.items()}
            )
            for name, (bias, spread) in behaviour.accuracy.items():
                scalar = name.startswith("tau")
                error = bias + jitter() + (spread * shared if scalar else 0)
                rmse = np.abs(error) if scalar else spread + jitter()
                parameters.append(
                    each
                    | {"parameter": name, "length": 1 if scalar else 25, "estimate": error}
                    | {"error": error, "rmse": rmse, "median_absolute_error": 0.7 * rmse}
                    | {"coverage": 0.95 - abs(bias) / 4 + jitter(), "width": 4 * rmse}
                    | {"correlation": np.nan if scalar else 0.9}
                )
                if ok.any() and not scalar:
                    truth = np.linspace(-1.7, 1.7, 10)
                    line = {"truth": truth, "bias": bias - truth * spread / 4, "mcse": noise}
                    biases.append(key | {"parameter": name, **line, "n_used": ok.sum()})
    summaries = Summaries(
        *map(_stacked, (fits, parameters, biases)),
        pd.DataFrame(columns=["cell", *study.factors, "method", *TESTS]),
    )
    summaries.write(folder)
    write_tables(folder, study, summaries)
    study.provenance = {"created": "2020-04-01", "platform": "Linux", "versions": {"numpy": "2"}}
    study.write(folder / "study.json")
    return load_results(folder)


def _standardised(values):
    return (values - values.mean()) / values.std() if len(values) > 1 else 0 * values


def _stacked(parts):
    columns = ["cell", "n_persons", "n_items", "method", "parameter", "truth", "bias", "mcse"]
    return pd.concat(map(pd.DataFrame, parts)) if parts else pd.DataFrame(columns=columns)
