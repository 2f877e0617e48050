import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import irtstudy
from irtstudy.study.design.resolve import resolve
from irtstudy.study.run.generation import generate_batch, generate_replication
from irtstudy.study.store.data_files import read_data
from tests.studies import TINY, planned


def test_items_have_the_paper_s_distribution():
    truth = irtstudy.simulate(n_persons=2, n_items=200_000, seed=1).truth
    pairs = np.array([np.log(truth["alpha"]), truth["beta"]])
    np.testing.assert_allclose(pairs.mean(axis=1), 0, atol=0.01)
    np.testing.assert_allclose(np.cov(pairs), [[0.0625, 0.075], [0.075, 1]], rtol=0.03)


@pytest.mark.parametrize("guessing", [0, 0.25])
def test_responses_follow_the_item_curves(guessing):
    data = irtstudy.simulate(n_persons=20_000, n_items=20, guessing=guessing, missing=0.2, seed=2)
    alpha, beta, theta = (data.truth[name] for name in ("alpha", "beta", "theta"))
    expected = guessing + (1 - guessing) * special.expit(alpha * (theta[:, None] - beta))
    assert np.isnan(data.responses).mean() == pytest.approx(0.2, abs=0.003)
    for group in np.array_split(np.argsort(expected, axis=None), 5):
        assert abs(np.nanmean((data.responses - expected).ravel()[group])) < 0.008


@pytest.mark.parametrize("skewness", [-1, 0, 2])
def test_abilities_are_standardised_at_any_skewness(skewness):
    theta = irtstudy.simulate(n_persons=400_000, n_items=2, skewness=skewness, seed=3).truth[
        "theta"
    ]
    assert (theta.mean(), theta.std()) == pytest.approx((0, 1), abs=0.01)
    assert stats.skew(theta) == pytest.approx(skewness, abs=0.06)


def test_items_from_a_file_or_a_calibration(tmp_path):
    (tmp_path / "items.csv").write_text("\ufeffName, Alpha ,beta\na,0.5,-1\n,,\nb,2,1\n", "utf-8")
    truth = irtstudy.simulate(n_persons=5, items=tmp_path / "items.csv").truth
    assert (truth["alpha"].tolist(), truth["beta"].tolist()) == ([0.5, 2], [-1, 1])
    assert "tau_alpha" not in truth

    responses = irtstudy.simulate(n_persons=500, n_items=6, seed=1).responses
    calibration = irtstudy.calibrate(responses, method="mml")
    calibration.save(tmp_path / "exam")
    truth = irtstudy.simulate(n_persons=5, items=tmp_path / "exam").truth
    np.testing.assert_allclose(truth["beta"], calibration.items["beta"], rtol=1e-4)


def test_a_file_of_items_counts_by_its_content(tmp_path):
    def cell(name, beta):
        (tmp_path / name).write_text(f"alpha,beta\n1,0\n1,{beta}\n")
        return resolve(TINY | {"design": {"n_persons": 9, "items": name}}, tmp_path).cells[0]

    assert cell("a.csv", 1).key == cell("b.csv", 1).key != cell("a.csv", 2).key
    assert cell("a.csv", 1).levels == {"n_persons": 9, "n_items": 2}
    with pytest.raises(irtstudy.InputError, match="row 3, column 'beta': 'hard' is not a number"):
        cell("a.csv", "hard")


def test_a_file_of_items_as_a_spreadsheet_saves_it(tmp_path):
    lines = "\ufeffPilot items;;", ";;", "Item;Alpha;Beta", "a;0,5;-1,25", "b;2;1", ";;"
    (tmp_path / "items.csv").write_text("\r\n".join(lines), "utf-8")
    pd.DataFrame({"alpha": [0.5, 2], "beta": [-1.25, 1]}).to_excel(tmp_path / "items.xlsx")
    for name in ("items.csv", "items.xlsx"):
        truth = irtstudy.simulate(n_persons=5, items=tmp_path / name).truth
        assert (truth["alpha"].tolist(), truth["beta"].tolist()) == ([0.5, 2], [-1.25, 1])


def test_a_factor_that_fixed_items_would_ignore_is_refused(tmp_path):
    design = {"n_persons": 9, "items": {"alpha": [1, 1], "beta": [0, 1]}, "tau_alpha": [0.1, 0.5]}
    with pytest.raises(irtstudy.InputError, match="tau_alpha has no effect"):
        resolve(TINY | {"design": design}, tmp_path)


def test_stored_data_sets_are_the_generated_ones(tmp_path):
    folder = planned(tmp_path, design={"n_persons": 20, "n_items": 4, "missing": 0.3})
    [cell] = folder.study.cells
    for batch in (range(1, 4), range(3, 5)):
        generate_batch(folder, cell, batch)
    stored = dict(read_data(folder, cell, range(2, 5)))
    assert list(stored) == [2, 3, 4]
    for replication, data in stored.items():
        np.testing.assert_equal(vars(data), vars(generate_replication(folder, cell, replication)))


def test_known_values(tmp_path):
    """If this fails, stored data sets are stale: raise the generator's revision."""
    departures = {"skewness": [0, 1], "guessing": 0.1, "missing": 0.1}
    folder = planned(tmp_path, design=TINY["design"] | departures)
    seen = []
    for cell in folder.study.cells:
        data = generate_replication(folder, cell, 2)
        first = (round(float(data.truth[name][0]), 6) for name in ("alpha", "beta", "theta"))
        seen.append((cell.key, float(np.nansum(data.responses)), *first))
    assert seen == [
        ("n60-k6-20f1c4d4380b35ce", 123.0, 1.073085, 1.952733, -1.19881),
        ("n60-k6-20453e04eb60ea57", 125.0, 1.61273, 0.91036, -0.795311),
    ]
