import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.stats import norm

from irtstudy import InputError, factor
from irtstudy.factor_analysis import factor as factor_module
from tests.estimators.factor_data import LOADINGS, ordinal, peer_values
from tests.factor_analysis.surveys import BIG_FIVE

MODEL = "f =~ x0 + x1 + x2 + x3; g =~ x3 + x4 + x5; h =~ x6 + x7 + x8; f ~~ 0*h"
every_estimator = pytest.mark.parametrize("estimator", list(factor_module.ESTIMATORS))


def frame(**options):
    return pd.DataFrame(ordinal(**options)).add_prefix("x")


def distance(fit, best):
    """The root mean square difference in standard errors, for the worst kind of parameter."""
    squares = ((fit.parameters["est"] - best.parameters["est"]) / best.parameters["se"]) ** 2
    return np.sqrt(squares.groupby(best.parameters["op"]).mean().max())


@pytest.mark.parametrize("estimator", ["pairwise", "ulsmv", "wlsmv"])
def test_equals_lavaan_with_missing_answers_codes_from_1_and_a_spool_on_disk(
    estimator, monkeypatch
):
    monkeypatch.setattr(factor_module, "_BYTES_IN_MEMORY", 100)
    fit = factor(frame(missing=0.1).iloc[:, ::-1] + 1, MODEL, estimator=estimator)
    truth = peer_values("ordinal_missing", estimator)
    assert_allclose(fit.parameters["est"], truth["est"], atol=1e-4)
    assert_allclose(fit.parameters["se"], truth["se"], rtol=1e-3)
    names = fit.parameters[["lhs", "op", "rhs"]].agg("".join, axis=1)
    assert names[[3, 10, 11, 14]].tolist() == ["f=~x3", "f~~g", "g~~h", "x1|t2"]
    if estimator != "pairwise":
        assert fit.diagnostics["srmr"] == pytest.approx(truth["srmr"], abs=1e-5)


def test_reversing_an_item_mirrors_its_parameters_only():
    plain = factor(frame(), MODEL)
    turned = factor(frame().assign(x1=lambda y: 2 - y["x1"]), MODEL)
    flip = np.where(plain.loadings.index == "x1", -1, 1)[:, None]
    assert_allclose(turned.loadings * flip, plain.loadings, atol=1e-5)
    assert "x1, x5" in turned.notes[0]


def test_an_unused_category_is_skipped_and_the_thresholds_say_so():
    data = frame()
    gapped = factor(data.assign(x1=data["x1"].replace(2, 4)), MODEL)
    assert_allclose(gapped.parameters["est"], factor(data, MODEL).parameters["est"])
    assert gapped.parameters.query("lhs == 'x1'")["categories"].tolist() == ["0|1", "1|4"]
    assert gapped.notes[0].endswith(": x1.")


@every_estimator
def test_items_that_were_never_answered_together(estimator):
    data = frame(n_persons=4000)
    data.loc[:1999, "x0"] = data.loc[2000:, "x8"] = np.nan
    fit = factor(data, MODEL, estimator=estimator)
    assert_allclose(fit.loadings.fillna(0), LOADINGS, atol=0.08)
    assert len(fit.residuals) == 35


def test_the_largest_residual_is_the_pair_that_the_model_misses():
    data = frame(n_persons=2000)
    data.loc[:600, "x7"] = data.loc[:600, "x1"]
    assert factor(data, MODEL).residuals.loc[0, ["item", "other"]].tolist() == ["x1", "x7"]


def test_scores_are_posterior_modes_in_the_order_of_the_rows():
    data = frame(missing=0.1, n_persons=1200).rename(index="p{}".format)
    data.iloc[1], data.iloc[2] = np.nan, data.max()
    fit = factor(data, MODEL, scores=True, cores=2)
    assert fit.scores.index.tolist() == data.index.tolist()
    assert fit.scores["scored"].tolist()[:3] == [True, False, True]
    loadings, phi = fit.loadings.fillna(0).to_numpy(), fit.correlations.to_numpy()
    sd = np.sqrt(1 - np.diag(loadings @ phi @ loadings.T))
    cuts = [[-99, *fit.parameters["est"][fit.parameters["lhs"] == item], 99] for item in data]

    def loss(eta, answers):
        total = eta @ np.linalg.solve(phi, eta) / 2
        for i in np.flatnonzero(~np.isnan(answers)):
            bounds = cuts[i][int(answers[i]) : int(answers[i]) + 2]
            total -= np.log(np.diff(norm.cdf(bounds, loadings[i] @ eta, sd[i])))[0]
        return total

    for person in (0, 1, 2, 1199):
        answers, found = data.iloc[person].to_numpy(), fit.scores.iloc[person, :6].to_numpy(float)
        mode = minimize(loss, np.zeros(3), (answers,)).x
        assert_allclose(found[:3], mode, atol=1e-4)
        steps = 1e-3 * np.eye(3)
        hessian = [
            [
                sum(s * t * loss(mode + s * a + t * b, answers) for s in (1, -1) for t in (1, -1))
                for a in steps
            ]
            for b in steps
        ]
        assert_allclose(found[3:], np.sqrt(np.diag(np.linalg.inv(hessian)) * 4e-6), atol=1e-3)


def test_scores_join_the_rows_of_a_dataframe_with_the_default_index():
    data = frame(missing=0.1)
    joined = data.join(factor(data, MODEL, scores=True, se=False).scores)
    assert joined["n_answered"].tolist() == data.count(axis=1).tolist()


@pytest.mark.parametrize(
    ("change", "model", "named"),
    [
        ({"x4": 2}, MODEL, "Fewer than two different answers to x4"),
        ({"x4": np.nan}, MODEL, "answers to '?x4"),
        ({"x4": lambda y: y["x4"] + (y.index == 7) / 2}, MODEL, "row 8, column 'x4'"),
        ({"x4": lambda y: y["x4"].mask(y.index == 7, 9)}, MODEL, "column 'x4'.*`missing`"),
        ({}, "f =~ x0 + x1\ng =~ x3 + x44", "line 2: .* 'x44'. Did you mean 'x4'"),
        ({}, "f =~ x0 + x1 + x2; g =~ x3", r"not identified at g \(items x3\)"),
        ({}, "f =~ x0 + x1 + x2; g =~ x3 + x4; f ~~ 0*g", r"at g \(items x3, x4\)"),
        ({}, "f =~ x0", "not identified at f"),
    ],
)
def test_bad_input_names_the_item_or_factor(change, model, named):
    with pytest.raises(InputError, match=named):
        factor(frame().assign(**change), model)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"estimator": "wlsvm"}, "Did you mean 'wlsmv'"),
        ({"gamma": 0.1}, "gamma is a setting of stochastic_pairwise"),
        ({"estimator": "stochastic_pairwise", "gamma": 2}, "gamma: should be less"),
        ({"se": "none"}, "se is True or False"),
    ],
)
def test_bad_settings_are_refused(options, named):
    with pytest.raises(InputError, match=named):
        factor(frame(), MODEL, **options)


@every_estimator
@pytest.mark.parametrize(
    ("correlations", "model", "named"),
    [
        ([0.7, 0.7, 0.4, 0.2, 0.1, 0.1], "f =~ x0 + x1 + x2 + x3", "variance is left in x0"),
        ([0.3, 0.5, 0.5, 0.5, 0.5, 0.3], "f =~ x0 + x1; g =~ x2 + x3", "correlations of f, g"),
    ],
)
def test_a_boundary_solution_names_the_item_or_factors(estimator, correlations, model, named):
    upper = np.eye(4) / 2
    upper[np.triu_indices(4, 1)] = correlations
    latent = np.random.default_rng(0).multivariate_normal(np.zeros(4), upper + upper.T, 2000)
    data = pd.DataFrame(np.digitize(latent, [-0.5, 0.5])).add_prefix("x")
    with pytest.warns(RuntimeWarning, match=f"Boundary solution.*{named}"):
        fit = factor(data, model, estimator=estimator, scores=True)
    assert (fit.status, fit.scores) == ("inadmissible", None)
    if "pairwise" in estimator:
        loadings = fit.loadings.fillna(0)
        assert np.linalg.eigvalsh(fit.correlations)[0] > 0
        assert np.diag(loadings @ fit.correlations @ loadings.T).max() < 1


def test_bfi_equals_lavaans_pairwise_likelihood_and_sampling_lands_near(shared):
    data = pd.read_csv(shared / "data/ordinal/bfi.csv").iloc[:, :25].dropna()
    truth = json.loads((shared / "reference/lavaan/pml_bfi.json").read_text())
    loadings, correlations, thresholds = (
        pd.DataFrame(truth[kind]) for kind in ("loadings", "correlations", "thresholds")
    )
    sign = np.sign(loadings.groupby("factor")["est"].sum())
    loadings["est"] *= loadings["factor"].map(sign)
    correlations["est"] *= correlations["factor1"].map(sign) * correlations["factor2"].map(sign)
    expected = pd.concat([loadings, correlations, thresholds])
    best = factor(data, BIG_FIVE)
    assert_allclose(best.parameters["est"], expected["est"], atol=2e-3)
    assert_allclose(best.parameters["se"], expected["se"], rtol=0.05)
    for seed, gamma in enumerate([0.2, 0.1, 0.05]):
        fit = factor(data, BIG_FIVE, estimator="stochastic_pairwise", seed=seed, gamma=gamma)
        assert distance(fit, best) < 0.25


def test_sampling_lands_near_on_the_27_facets_of_spi(shared):
    files = shared / "data/ordinal/spi.csv", shared / "data/ordinal/spi_key.csv"
    facets = "Compassion:Intellect"
    best = factor(*files, factors=facets)
    assert best.loadings.shape == (135, 27)
    for seed in (1, 2):
        settings = {"estimator": "stochastic_pairwise", "gamma": 0.2, "seed": seed, "se": False}
        assert distance(factor(*files, factors=facets, **settings), best) < 0.25


def test_real_cells_that_are_not_whole_numbers_name_their_item(shared):
    with pytest.raises(InputError, match=r"column 'N1': '3\.31' is not a whole number"):
        factor(shared / "data/ordinal/neo_pi_r_dolan.csv", "N =~ N1 + N6 + N11")
