from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from irtstudy.study.claims import judge_claims
from irtstudy.study.claims.criteria import Check, Claim, load_claims
from irtstudy.study.claims.evidence import Evidence, Measured
from irtstudy.study.claims.verdicts import combine, weigh
from tests.constructed import (
    FREQUENTIST,
    PAPER_DESIGN,
    Behaviour,
    as_the_paper_says,
    constructed_study,
)

OVERESTIMATES = "invgamma_overestimates_tau_alpha"


def against_the_paper(method, n, k):
    good = dict.fromkeys(("alpha", "beta", "theta"), (0.0, 0.1))
    if method in FREQUENTIST:
        return Behaviour(good)
    if method == "nonhierarchical":
        return Behaviour(good | {"alpha": (0.1, 0.1), "theta_joint": (0.0, 0.1)})
    centered, invgamma = method.startswith("cent"), "invgamma" in method
    poor = (0.2 if n < 500 else 0.05, 0.6 if invgamma else 0.3)
    accuracy = dict.fromkeys(("alpha", "beta", "theta", "theta_joint"), poor) | {
        "tau_alpha": (-0.05 if invgamma else 0.01 if "wishart" in method else 0.2, 0.05),
        "tau_beta": ((0.15 if n < 100 else 0.4) if invgamma else 0.02, 0.05),
    }
    ess = dict.fromkeys(("ess_tau_alpha", "ess_tau_beta"), 3000 if centered else 800)
    return Behaviour(accuracy, ess | {"divergences": 0 if centered else 50}, unusable=0.3)


def verdicts(results):
    return judge_claims(results).set_index("id")


def those_not(verdict, results):
    table = verdicts(results)
    return table.loc[table["verdict"] != verdict, "verdict"].to_dict()


def test_true_claims_are_reproduced(tmp_path):
    results = constructed_study(tmp_path)
    assert those_not("reproduced", results) == {}
    table = verdicts(results)
    assert table.loc["trait_bias_small", "score"].tolist() == ["two-stage", "single-stage"]
    assert table.loc["least_squares_never_admissible", "cells_for"] == "N=50 k=50; N=75 k=50"


def test_false_claims_are_not_reproduced(tmp_path):
    assert those_not("not reproduced", constructed_study(tmp_path, against_the_paper)) == {}


def test_true_claims_in_too_much_noise_are_inconclusive(tmp_path):
    def near_the_bounds(method, n, k):
        behaviour = as_the_paper_says(method, n, k)
        return replace(
            behaviour, unusable={0.02: 1 / 12, 0.4: 2 / 12}.get(u := behaviour.unusable, u)
        )

    results = constructed_study(tmp_path, near_the_bounds, noise=2, replications=12)
    assert those_not("inconclusive", results) == {}


def small_study(folder, methods, behave=as_the_paper_says, **config):
    return verdicts(constructed_study(folder, behave, methods=methods, replications=20, **config))


def test_one_cell_against_is_named_and_the_papers_exception_is_not(tmp_path):
    def behave(method, n, k):
        return Behaviour({"tau_alpha": (-0.1 if (n, k) in [(75, 25), (500, 50)] else 0.1, 0.05)})

    row = small_study(tmp_path, {"noncentered_invgamma": None}, behave).loc[OVERESTIMATES]
    assert (row["verdict"], row["cells_against"]) == ("not reproduced", "N=75 k=25")
    assert row["cells_for"].count("N=") == 10


def test_the_two_kinds_of_score_are_judged_apart(tmp_path):
    def behave(method, n, k):
        behaviour = as_the_paper_says(method, n, k)
        if method not in FREQUENTIST:
            behaviour.accuracy["theta_joint"] = (0.0, 0.6)
        return behaviour

    methods = [
        "ulsmv",
        "wlsmv",
        *(f"noncentered_{p}" for p in ("cauchy", "exponential", "invgamma")),
    ]
    design = {"n_persons": [200, 500], "n_items": 50}
    rows = small_study(tmp_path, dict.fromkeys(methods), behave, design=design)
    found = rows.loc["trait_rmse_below_least_squares"].set_index("score")["verdict"].to_dict()
    assert found == {"two-stage": "reproduced", "single-stage": "not reproduced"}


@pytest.mark.parametrize(
    ("settings", "design", "verdict", "note"),
    [
        ({}, {}, "reproduced", ""),
        ({}, {"tau_alpha": [0.1, 0.25]}, "reproduced", ""),
        ({"shape": 1, "scale": 1}, {}, "reproduced", "IG(1, 1)"),
        ({"shape": 9}, {}, "not tested", "lacks noncentered_invgamma"),
        ({}, {"n_items": 25}, "not tested", "lacks 5 of the claim's 11 cells"),
        ({}, {"tau_alpha": 0.5}, "not tested", "No cell"),
    ],
)
def test_only_the_papers_cells_and_priors_count(tmp_path, settings, design, verdict, note):
    methods = {"mine": {"use": "noncentered_invgamma", **settings}}
    row = small_study(tmp_path, methods, design=PAPER_DESIGN | design).loc[OVERESTIMATES]
    assert row["verdict"] == verdict
    assert note in row["note"]


def test_short_chains_leave_exactly_the_claims_on_the_sampler_untested(tmp_path):
    results = constructed_study(tmp_path, mcmc={"warmup": 1000, "iterations": 1000, "thin": 1})
    on_sampler = {"ess", "divergences", "converged"}
    expected = [c.id for c in load_claims() if c.checks[0].measure in on_sampler]
    assert len(expected) == 7
    assert those_not("reproduced", results) == dict.fromkeys(expected, "not tested")


def evidence_from(cells, measure):
    """`cells` holds, for each n_persons, the paired replications of methods a and b."""
    levels, contrasts = [], []
    for n, (a, b) in cells.items():
        key = {"n_persons": n, "n_items": 25, "parameter": "fit", "measure": measure}
        for method, x in (("a", a), ("b", b)):
            levels.append(key | {"method": method, "value": x.mean(), "mcse": stats.sem(x)})
        numbers = {"difference": (a - b).mean(), "mcse": stats.sem(a - b), "n_pairs": len(a)}
        contrasts.append(key | {"method": "a", "versus": "b"} | numbers)
    return Evidence(pd.DataFrame(levels).assign(n_used=len(a)), pd.DataFrame(contrasts))


def verdict_on(evidence, how, sizes, **check):
    check = Check(methods=["a"], versus=["b"], n_persons=sizes, n_items=[25], **check)
    claim = Claim(id="", topic="", claim="", criterion="", combine=how, checks=[check])
    return combine(claim, weigh(claim, claim.expectations(), evidence))


@pytest.mark.parametrize(
    ("effects", "every", "most", "some"),
    [
        ([1, 1, 1], "reproduced", "reproduced", "reproduced"),
        ([1, 1, 0], "inconclusive", "reproduced", "reproduced"),
        ([1, 1, -1], "not reproduced", "reproduced", "reproduced"),
        ([1, 0, -1], "not reproduced", "inconclusive", "reproduced"),
        ([1, 1, -1, -1], "not reproduced", "not reproduced", "reproduced"),
        ([0, -1, -1], "not reproduced", "not reproduced", "inconclusive"),
        ([-1, -1, -1], "not reproduced", "not reproduced", "not reproduced"),
    ],
)
def test_how_cells_combine(effects, every, most, some):
    noise = np.tile([-1.0, 1.0], 50)
    evidence = evidence_from({n: (e + noise, 0 * noise) for n, e in enumerate(effects)}, "rmse")
    for how, expected in {"every": every, "most": most, "some": some}.items():
        assert verdict_on(evidence, how, range(len(effects)), measure="rmse", above=0) == expected


def test_many_cells_do_not_refute_a_claim_by_chance():
    rng = np.random.default_rng(1)
    found = []
    for _ in range(100):
        evidence = evidence_from({n: rng.normal(size=(2, 30)) for n in range(8)}, "rmse")
        found.append(verdict_on(evidence, "every", range(8), measure="rmse", above=0))
    # 2.5 are expected, and 18 if each cell had the whole error rate to itself.
    assert found.count("not reproduced") <= 8


def test_a_precise_difference_between_biases_of_unknown_sign_does_not_order_their_sizes():
    shared = np.tile([-1.0, 1.0], 50)
    evidence = evidence_from({1: (shared + 0.01, shared + 0.03)}, "bias")
    assert verdict_on(evidence, "every", [1], measure="absolute_bias", below=0) == "inconclusive"
    assert verdict_on(evidence, "every", [1], measure="absolute_bias", below=0.05) == "reproduced"


def test_the_error_of_a_ratio_agrees_with_the_bootstrap():
    rng = np.random.default_rng(2)
    b = rng.gamma(8, 100, 200)
    a = 2 * b + rng.normal(800, 300, 200)
    check = Check(measure="ess", pairs=[("a", "b")], compare="ratio", n_persons=[1], n_items=[25])
    ratio = evidence_from({1: (a, b)}, "ess").measure(next(check.expectations("")))
    again = rng.integers(200, size=(4000, 200))
    assert ratio.value == pytest.approx(a.mean() / b.mean())
    assert ratio.mcse == pytest.approx((a[again].mean(1) / b[again].mean(1)).std(), rel=0.05)


@pytest.mark.parametrize("count", [0, 57, 100])
def test_the_interval_of_a_share_is_wilsons(count):
    expected = stats.binomtest(count, 100).proportion_ci(method="wilson")
    found = Measured(count / 100, 0, 100, is_share=True).interval(0.025)
    assert found == pytest.approx(tuple(expected), abs=1e-12)
