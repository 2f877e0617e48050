"""Pairwise likelihood against lavaan's PML, both with sandwich standard errors."""

import pandas as pd

from benchmarks.pages import markdown_table
from benchmarks.r_peer import our_seconds, r_seconds
from irtstudy import factor, simulate
from irtstudy.paths import BUNDLE

BFI = BUNDLE.parent / "shared/data/ordinal/bfi.csv"
MODEL = "; ".join(f"f{f} =~ " + " + ".join(f"x{5 * f + i}" for i in range(5)) for f in range(5))
LAVAAN = f'cfa("{MODEL}", y, ordered = TRUE, estimator = "PML", std.lv = TRUE, test = "none")'


def measure() -> str:
    if BFI.exists():
        name, responses = "bfi, complete rows", pd.read_csv(BFI).iloc[:, :25].dropna().to_numpy()
    else:
        design = {"n_items": 25, "n_factors": 5, "thresholds": (-1.5, -0.8, -0.2, 0.4, 1.2)}
        name = "simulated"
        responses = simulate("ordinal_factor", n_persons=2436, seed=1, **design).responses
    frame = pd.DataFrame(responses).add_prefix("x")
    ours = our_seconds(lambda: factor(frame, MODEL, cores=1), 5)
    (peer,) = r_seconds("lavaan", [(responses, LAVAAN)], 1)
    row = [f"{name}: 2,436 x 25, 5 factors", f"{ours:.3f}", f"{peer:.1f}", f"{peer / ours:.0f}x"]
    return markdown_table(["data", "`irtstudy.factor`, s", "lavaan, s", "ratio"], [row])
