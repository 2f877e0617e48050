"""A large booklet design, in the centered form that `calibrate` chooses for it, against NumPyro."""

import numpy as np

import irtstudy
from benchmarks.pages import markdown_table
from benchmarks.samplers import time_numba, time_numpyro
from irtstudy.paths import BUNDLE

PISA = BUNDLE.parent / "shared/data/binary/pisa12_us_math.csv"


def measure() -> str:
    if PISA.exists():
        name, responses = "PISA 2012, US mathematics", irtstudy.read_responses(PISA).to_numpy(float)
    else:
        name, responses = (
            "simulated",
            irtstudy.simulate(n_persons=4978, n_items=76, seed=0).responses,
        )
        responses[(np.arange(4978)[:, None] + np.arange(76) // 6) % 13 >= 4] = np.nan
    responses = responses[np.lexsort(np.isnan(responses).T)]  # by booklet, as the engine does
    time_numba(np.eye(4))  # compiles
    ours = time_numba(responses, "centered")[0].ess_per_second
    peer = time_numpyro(responses, 600, centered=True).ess_per_second
    size = "{:,} x {}, {:.0%} missing".format(*responses.shape, np.isnan(responses).mean())
    return markdown_table(
        ["ESS of tau_alpha per second", "size", "numba", "NumPyro", "ratio"],
        [[name, size, f"{ours:.1f}", f"{peer:.1f}", f"{ours / peer:.0f}x"]],
    )
