"""report.html: a whole study on one page."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import yaml

from irtstudy.estimators.result import Status
from irtstudy.estimators.settings import Mcmc
from irtstudy.reporting.drawing.wording import level_name, protocol
from irtstudy.reporting.page import write_page
from irtstudy.reporting.study.claim_tables import by_topic, evidence_table
from irtstudy.reporting.study.figures import FIGURES
from irtstudy.study.claims.criteria import SCORES
from irtstudy.study.claims.verdicts import Verdict, judge
from irtstudy.study.generators.irt import FOCAL_GROUP, ITEM_DISTRIBUTION
from irtstudy.study.run.cost import in_words

if TYPE_CHECKING:
    from irtstudy.study.analysis.results import Results

MOST_ROWS = 20_000  # of the performance table, to keep the page quick to open
_WORST_PER_METHOD = 2


def write_report(results: "Results", path: Path) -> None:
    """Write the page. It embeds the figures that are in the study's figures/ folder."""
    config, fits = results.config, results.fits
    images = {name: results.folder / "figures" / f"{name}.png" for name in FIGURES}
    judgements = judge(results)
    write_page(
        path,
        "study.html",
        config=config,
        protocol=protocol(config),
        factors=results.factors,
        cells=len(fits[results.factors].drop_duplicates()),
        fits=len(fits),
        design=_design(results),
        methods=_methods(config["methods"]),
        verdicts={verdict: Counter(j.verdict for j in judgements)[verdict] for verdict in Verdict},
        topics=by_topic(judgements),
        any_evidence=any(judgement.cells for judgement in judgements),
        scores=SCORES,
        evidence=evidence_table,
        figures=[(FIGURES[name], image) for name, image in images.items() if image.exists()],
        performance=results.performance.head(MOST_ROWS),
        performance_rows=len(results.performance),
        has_tests=not results.tests.empty,
        unusable=_unusable(results),
        worst=_worst(results),
        cost=_cost(fits),
        cpu_time=in_words(fits["seconds"].sum()),
        provenance=results.provenance,
        config_text=yaml.safe_dump(config, sort_keys=False, default_flow_style=None, width=90),
    )


def _design(results: "Results") -> dict[str, Any]:
    config, factors, cells = results.config, results.factors, results.study.cells
    blocks = config["design"] if isinstance(config["design"], list) else [config["design"]]
    design = blocks[0] | {key: list(dict.fromkeys(c.levels[key] for c in cells)) for key in factors}
    if config["generator"] in ("two_pl", "irt") and design.get("items", [None]) != [None]:
        design = {k: v for k, v in design.items() if k in factors or k not in ITEM_DISTRIBUTION}
    if config["generator"] == "irt" and design.get("n_focal") == [None]:
        design = {k: v for k, v in design.items() if k not in FOCAL_GROUP}
    crossed = {key: ", ".join(map(level_name, design[key])) for key in factors}
    fixed = ", ".join(
        f"{key}: {level_name(values[0])}"
        for key, values in design.items()
        if key not in factors and values[0] is not None
    )
    if len(blocks) > 1:
        crossed["cells"] = f"{len(cells):,}, in {len(blocks)} blocks"
    common = {key: config[key] for key in ("generator", "replications", "seed")}
    return crossed | ({"in every cell": fixed} if fixed else {}) | common


def _methods(methods: dict[str, dict[str, Any]]) -> pd.DataFrame:
    said_elsewhere = {"use", "engine", *Mcmc.model_fields}
    return pd.DataFrame(
        {
            "method": label,
            "settings": ", ".join(
                f"{key}: {level_name(value)}"
                for key, value in settings.items()
                if value is not None
                and (key not in said_elsewhere or (key == "use" and value != label))
            ),
        }
        for label, settings in methods.items()
    )


def _unusable(results: "Results") -> pd.DataFrame:
    """Fits that are not ok, counted by method and reason, each with one to replay."""
    fits = results.fits[results.fits["status"] != Status.OK]
    totals = results.fits["method"].value_counts()
    # What follows the colon in a reason is particular to the fit.
    reasons = fits["reason"].fillna("").astype(str).str.replace(r"(?s): .*", "", regex=True)
    rows = [
        {
            "method": method,
            "fits": len(group),
            "of": totals[method],
            "status": status,
            "reason": reason,
            "cells": len(group[results.factors].drop_duplicates()),
            "replay one": results.replay_command(group.iloc[0]),
        }
        for (method, status, reason), group in fits.groupby(["method", "status", reasons])
    ]
    return pd.DataFrame(sorted(rows, key=lambda row: -row["fits"]))


def _worst(results: "Results") -> pd.DataFrame:
    """Each method's usable fits whose RMSE is furthest above the median of their cell."""
    table = results.parameters
    table = table[(table["status"] == Status.OK) & (table["length"] > 1)]
    alike = table.groupby([*results.factors, "method", "parameter"], dropna=False)["rmse"]
    table = table.assign(median=alike.transform("median"))
    table = table.assign(ratio=table["rmse"] / table["median"]).dropna(subset="ratio")
    table = table.sort_values("ratio", ascending=False, kind="stable")
    table = table.drop_duplicates([*results.factors, "method", "replication"])
    table = table.groupby("method").head(_WORST_PER_METHOD)
    shown = table[["method", "parameter", "rmse", "median"]]
    return shown.assign(replay=[results.replay_command(row) for _, row in table.iterrows()])


def _cost(fits: pd.DataFrame) -> pd.DataFrame:
    seconds = fits.groupby("method", sort=False)["seconds"]
    columns = {
        "fits": seconds.size(),
        "median seconds": seconds.median(),
        "longest": seconds.max(),
        "total seconds": seconds.sum(),
    }
    return pd.DataFrame(columns).reset_index()
