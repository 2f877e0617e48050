import pytest

import irtstudy
from irtstudy.errors import InputError
from irtstudy.study.design.config_file import merged_config
from irtstudy.study.design.resolve import resolve
from tests.studies import run

BLOCKS = [
    {"model": "graded", "n_persons": [80, 160], "n_items": 6, "ability": ["normal", "bimodal"]},
    {
        "N_persons": 80,
        "n_focal": 80,
        "n_items": 6,
        "dif_share": 0.2,
        "dif_size": [0, 0.6],
        "rho": 0.3,
    },
]
CONFIG = {"name": "blocks", "generator": "irt", "replications": 2, "methods": {"mml": None}}


def test_a_design_is_the_union_of_its_blocks_and_each_cell_keeps_its_data(tmp_path):
    again = BLOCKS[0] | {"n_persons": [160, 320], "ability": "normal"}
    study = resolve(CONFIG | {"design": [*BLOCKS, again]}, tmp_path)
    alone = [resolve(CONFIG | {"design": block}, tmp_path).cells for block in (*BLOCKS, again)]
    assert [cell.key for cell in study.cells] == [
        c.key for c in (*alone[0], *alone[1], alone[2][1])
    ]
    assert study.factors[2:] == ["model", "ability", "n_focal", "dif_share", "dif_size"]
    assert study.cells[5].levels["model"] == "2pl" and study.cells[0].levels["n_focal"] == "None"


@pytest.mark.parametrize("design", [[], [BLOCKS[0], 5], 5])
def test_what_is_no_list_of_blocks_is_refused(design, tmp_path):
    with pytest.raises(InputError, match=r"design: expected lines .* or a list of such blocks"):
        resolve(CONFIG | {"design": design}, tmp_path)


def test_a_value_from_the_command_line_changes_every_block(tmp_path):
    (path := tmp_path / "config.yaml").write_text("design: [{n_items: 5}, {n_items: 9, rho: 0}]")
    merged = merged_config([path], [("design", "{n_items: 7}")])
    assert merged["design"] == [{"n_items": 7}, {"n_items": 7, "rho": 0}]


def test_a_study_of_blocks_runs_through_to_its_report(tmp_path):
    run(tmp_path, CONFIG | {"design": BLOCKS}, "all")
    folder = tmp_path / "results/blocks"
    results = irtstudy.load_results(folder)
    impact = results.performance.query("parameter == 'impact' and measure == 'bias'")
    assert len(results.fits) == 12 and impact["dif_size"].tolist() == ["0.0", "0.6"]
    assert "6, in 2 blocks" in (folder / "report.html").read_text()
