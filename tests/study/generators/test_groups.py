import numpy as np
import pytest
from scipy.special import expit

from irtstudy import InputError, simulate
from tests.studies import planned

BIASED = {"dif_share": 0.4, "dif_size": 0.6}


@pytest.mark.parametrize("model", ["2pl", "3pl", "graded"])
@pytest.mark.parametrize(
    ("kind", "dif"),
    [("uniform", [0.6, 0.6]), ("balanced", [0.6, -0.6]), ("nonuniform", [0.6, 0.6])],
)
def test_each_group_answers_as_its_own_curves_imply(model, kind, dif):
    design = {"n_persons": 30_000, "n_focal": 40_000, "n_items": 5, "n_categories": 3}
    data = simulate(
        model=model, impact=-0.5, focal_sd=1.3, dif_kind=kind, seed=1, **design, **BIASED
    )
    truth, group = data.truth, np.array(data.given["group"])
    assert truth["dif"].tolist() == [0, 0, 0, *dif]
    assert (truth["impact"], truth["focal_sd"]) == (-0.5, 1.3)
    for number, size, mean, sd in ((0, 30_000, 0, 1), (1, 40_000, -0.5, 1.3)):
        theta, answers = truth["theta"][group == number, None], data.responses[group == number]
        assert (len(theta), theta.mean(), theta.std()) == pytest.approx((size, mean, sd), abs=0.025)
        bias, floor = number * truth["dif"], truth.get("guessing", 0)
        alpha = truth["alpha"] * np.exp(-bias * (kind == "nonuniform"))
        for code, name in enumerate(["beta_1", "beta_2"] if model == "graded" else ["beta"], 1):
            beta = truth[name] + bias * (kind != "nonuniform")
            residuals = (answers >= code) - floor - (1 - floor) * expit(alpha * (theta - beta))
            np.testing.assert_allclose(residuals.mean(axis=0), 0, atol=0.012)
            np.testing.assert_allclose((residuals * theta).mean(axis=0), 0, atol=0.012)


@pytest.mark.parametrize("model", ["rasch", "pcm", "3pl,gpcm"])
def test_bias_lowers_the_focal_scores_on_the_biased_items_alone(model):
    design = {"model": model, "n_persons": 500, "n_focal": 500, "n_items": 5, "seed": 2}
    fair, biased = (simulate(**design, dif_share=0.4, dif_size=size) for size in (0, 0.6))
    assert not fair.truth["dif"].any()
    loss = fair.responses - biased.responses
    assert not loss[:500].any() and not loss[:, :3].any()
    assert loss.min() == 0 and loss[500:, 3:].any(axis=0).all()


def test_fixed_items_are_the_reference_group_s():
    items = {"alpha": [1, 2, 1.5], "beta": [0, 1, -1]}
    data = simulate(n_persons=10, n_focal=5, items=items, **BIASED)
    assert data.responses.shape == (15, 3)
    assert [data.truth[name].tolist() for name in ("beta", "dif")] == [[0, 1, -1], [0, 0, 0.6]]


@pytest.mark.parametrize(("booklets", "length"), [(2, 8), (3, 8), (6, 4)])
def test_booklets_are_linked_and_handed_out_at_random(booklets, length):
    data = simulate(n_persons=3000, n_focal=3000, impact=1, n_items=12, booklets=booklets, seed=1)
    forms, taken, counts = np.unique(
        ~np.isnan(data.responses), axis=0, return_inverse=True, return_counts=True
    )
    assert counts.tolist() == [6000 // booklets] * booklets
    assert (forms.sum(axis=1) == length).all()
    assert np.linalg.matrix_power(forms.T @ forms, booklets).all()
    np.testing.assert_allclose(np.bincount(taken, data.truth["theta"]) / counts, 0.5, atol=0.13)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"impact": 1}, "impact has no effect without a focal group"),
        (BIASED, "dif_share has no effect without a focal group"),
        ({"n_focal": 9, "dif_share": 0.2}, "without dif_size"),
        ({"n_focal": 9, "dif_size": 0.5}, "without dif_share"),
        ({"n_focal": 9, "dif_kind": "balanced"}, "without dif_share and dif_size"),
        ({"n_focal": 9, "dif_share": 0.05, "dif_size": 1}, "none of 5 items"),
        ({"booklets": 6}, "at least 6 items"),
        ({"n_focal": 4_000_000}, r"n_focal\) x n_items is past the limit"),
    ],
)
def test_arguments_without_effect_or_sense_are_refused(tmp_path, design, message):
    with pytest.raises(InputError, match=message):
        planned(tmp_path, generator="irt", design={"n_persons": 10, "n_items": 5} | design)


def test_a_crossed_design_may_hold_cells_without_bias(tmp_path):
    design = {"n_persons": 10, "n_focal": 20, "n_items": 5, "dif_kind": ["uniform", "balanced"]}
    design |= {"dif_share": [0, 0.4], "dif_size": [0, 0.6]}
    cells = planned(tmp_path, generator="irt", design=design).study.cells
    assert len(cells) == 8
    assert (cells[0].shape, cells[0].levels["n_persons"]) == ((30, 5), 10)


def test_the_default_generator_points_to_irt(tmp_path):
    with pytest.raises(InputError, match=r"design\.n_focal: .* Add `generator: irt`"):
        planned(tmp_path, design={"n_persons": 10, "n_focal": 20, "n_items": 5})
