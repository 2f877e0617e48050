import json

import pytest

import irtstudy
from irtstudy import InputError
from irtstudy.calibration.storage.stored import load_calibration
from irtstudy.study.record import Study


@pytest.fixture(scope="module", params=["mml", "noncentered_cauchy"])
def text(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    responses = irtstudy.simulate(n_persons=200, n_items=10, seed=1).responses
    irtstudy.calibrate(responses, method=request.param, cores=1).save(folder)
    return (folder / "calibration.json").read_text()


def load(folder, content, offsets=True):
    for item in () if offsets else content["items"]:
        del item["offsets"]
    (folder / "calibration.json").write_text(json.dumps(content, sort_keys=True))
    return load_calibration(folder)


@pytest.mark.parametrize("offsets", [True, False])
def test_a_file_that_was_saved_again_opens(tmp_path, text, offsets):
    rounded = json.loads(text, parse_float=lambda number: round(float(number), 4))
    assert len(load(tmp_path, rounded, offsets).estimated) == 10


@pytest.mark.parametrize("offsets", [True, False])
@pytest.mark.parametrize(
    ("field", "edit", "message"),
    [
        ("alpha", lambda alpha: 2 * alpha, "'item2' has estimates that disagree"),
        ("beta", lambda beta: beta + 1, "'item2' has estimates that disagree"),
        ("beta", lambda _: None, "'item2' has only some of its numbers: it lacks beta"),
        ("alpha_draws", lambda _: [], "'item2' .* lacks alpha_draws"),
        ("beta_draws", lambda draws: draws[1:], "'item2' needs 20 draws"),
        ("alpha", lambda _: "1,2", "'item2', alpha: .* number"),
        ("name", lambda _: "ITEM1", "'ITEM1' occurs twice"),
    ],
)
def test_an_edited_item_is_named(tmp_path, text, offsets, field, edit, message):
    content = json.loads(text)
    content["items"][1][field] = edit(content["items"][1][field])
    with pytest.raises(InputError, match=message):
        load(tmp_path, content, offsets)


def test_a_mean_slope_from_a_long_tail_is_no_edit(tmp_path):
    def item(name, alpha, draws):
        numbers = {"alpha": alpha, "beta": 0, "alpha_draws": draws, "beta_draws": [-0.5, 0.5]}
        return {"name": name, "offsets": None} | numbers

    items = [item("a", 800, [0.8, 1.2]), item("b", 50, [2, 12]), item("c", 1, [0.3, 1.7])]
    content = {"format_version": 1, "method": "noncentered_cauchy", "status": "ok", "items": items}
    assert len(load(tmp_path, content).estimated) == 3


def test_offsets_reveal_a_small_edit(tmp_path, text):
    content = json.loads(text)
    content["items"][1]["beta"] += 0.01
    with pytest.raises(InputError, match="'item2' has estimates that disagree"):
        load(tmp_path, content)


@pytest.mark.parametrize("version", ["1", True, 1.5, 0, -1, None, float("nan"), float("inf")])
@pytest.mark.parametrize("read", [load_calibration, Study.read])
def test_a_format_version_is_a_whole_number(tmp_path, read, version):
    (tmp_path / "calibration.json").write_text(json.dumps({"format_version": version}))
    with pytest.raises(InputError, match=r"format_version is .*, not a whole number"):
        read(tmp_path / "calibration.json")
