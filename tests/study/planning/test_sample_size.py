import math

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import irtstudy
from irtstudy.cli import main
from irtstudy.study.planning.item_population import population_like
from irtstudy.study.planning.sample_size import FIRST_SIZES, Target, next_sizes, sample_size
from tests.studies import run_here


def search(target, error=lambda n: 3 / math.sqrt(n), usable=lambda n: 100, rng=None):
    rows, new = [], FIRST_SIZES
    while new:
        noise = rng.normal(1, 0.02, len(new)) if rng else np.ones(len(new))
        rows += [
            (n, error(n) * e, 0.02 * error(n), usable(n), 100)
            for n, e in zip(new, noise, strict=True)
        ]
        points = pd.DataFrame(
            sorted(rows), columns=["n_persons", "value", "mcse", "n_used", "n_total"]
        )
        new = next_sizes(points, Target.parse(target))
    return sample_size(points, Target.parse(target)), points


@pytest.mark.parametrize(("value", "needed"), [(0.5, 36), (0.2, 225), (0.05, 3600), (1, 0)])
def test_a_known_curve_gives_the_known_size(value, needed):
    assert search(f"alpha:rmse={value}")[0].estimate == pytest.approx(needed)


def test_a_correlation_is_reached_from_below():
    answer, _ = search("beta:correlation=0.8", lambda n: math.sqrt(1 - 45 / n))
    assert answer.estimate == pytest.approx(45 / 0.36)


@pytest.mark.parametrize(
    "error",
    [lambda n: 3 / math.sqrt(n), lambda n: 0.2 * math.sqrt(425 / (200 + n))],
    ids=["steep", "flattened by a prior"],
)
def test_the_interval_covers_the_true_size(error):
    rng = np.random.default_rng(0)
    answers = [search("alpha:rmse=0.2", error, rng=rng)[0] for _ in range(300)]
    assert 0.92 <= np.mean([answer.lower <= 225 <= answer.upper for answer in answers]) < 0.985


def test_a_target_out_of_reach_is_given_up_early():
    answer, points = search("theta:rmse=0.1", lambda n: 0.45)
    assert answer.estimate == math.inf
    assert points["n_persons"].max() <= 800


def test_a_size_where_most_fits_are_unusable_does_not_count():
    assert search("alpha:rmse=0.5", usable=lambda n: 30 if n < 100 else 100)[0].estimate > 70


@pytest.mark.parametrize("text", ["alpha=0.2", "alfa:rmse=0.2", "alpha:bias=0.1", "alpha:rmse=0"])
def test_a_bad_target_is_refused(text):
    with pytest.raises(irtstudy.InputError):
        Target.parse(text)


def test_items_like_a_calibration_s_are_not_shrunk(tmp_path):
    responses = irtstudy.simulate(n_persons=100, n_items=60, tau_alpha=0.4, seed=1).responses
    calibration = irtstudy.calibrate(responses, chains=4, warmup=500, iterations=1500, seed=1)
    calibration.save(tmp_path / "exam")
    tau = calibration.hyperparameters.set_index("parameter").loc["tau_alpha", "mean"]
    like = population_like(tmp_path / "exam")
    assert like["n_items"] == 60
    assert like["tau_alpha"] == pytest.approx(tau, rel=0.1)
    assert np.log(calibration.items["alpha"]).std() < 0.85 * tau


def test_the_command_s_answer_holds_on_fresh_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = "--items 20 --target alpha:rmse=0.3 --method mml --replications 40 --cores 1"
    result = CliRunner().invoke(main, ["plan", *options.split()])
    assert result.exit_code == 0, result.output
    assert (tmp_path / "results/plan/plan.png").exists()
    needed = int(result.output.split("About ")[1].split()[0])

    design = {"n_persons": needed, "n_items": 20}
    check = run_here(tmp_path, design=design, methods={"mml": None}, replications=100)
    rows = irtstudy.load_results(check.path).performance
    rmse = rows.query("parameter == 'alpha' and measure == 'rmse'")["value"].item()
    assert rmse == pytest.approx(0.3, abs=0.04)
