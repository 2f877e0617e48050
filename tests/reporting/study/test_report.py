import re

import pandas as pd
import pytest

from irtstudy.reporting.page import show
from irtstudy.reporting.study import report as study_report
from irtstudy.reporting.study.figures import FIGURES, draw_figures
from irtstudy.reporting.study.report import write_report
from irtstudy.study.claims import judge_claims
from tests.browser import evaluate
from tests.constructed import Behaviour, constructed_study

_VISIT = """
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const rows = (id) =>
  all(`#${id} tbody tr`).map((r) => [...r.cells].map((c) => c.textContent.trim()));
const change = (element, value, event) => {
  element.value = value;
  element.dispatchEvent(new Event(event));
};
all("details").forEach((details) => (details.open = true));
const seen = {
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  images: all("img").map((image) => image.naturalWidth > 0),
  requests: performance.getEntriesByType("resource").length,
  menu: all("nav a").map((link) => document.getElementById(link.hash.slice(1)) && link.text),
  verdicts: all(".claim .badge").map((badge) => badge.textContent),
  unusable: rows("unusable-fits"),
  worst: rows("worst-replications"),
  first: rows("performance").length,
};
all("#performance .controls button")[0].click();
seen.more = rows("performance").length;
change(all("#performance select[aria-label=measure]")[0], "bias", "change");
change(all("#performance input")[0], "ULSMV alpha", "input");
const byValue = all("#performance th button").find((button) => button.textContent === "value");
byValue.click();
seen.ascending = rows("performance");
byValue.click();
seen.descending = rows("performance");
return seen;
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A study of the paper's size, with one replication far worse than the rest."""
    results = constructed_study(tmp_path_factory.mktemp("study") / "full", noise=0.05)
    wild = results.parameters.query(
        "n_persons == 75 and n_items == 25 and method == 'wlsmv' and parameter == 'beta'"
        " and replication == 77"
    )
    results.parameters.loc[wild.index, "rmse"] = 900
    draw_figures(results, results.folder / "figures")
    write_report(results, results.folder / "report.html")
    return results


@pytest.fixture(scope="module")
def seen(results):
    return evaluate(results.folder / "report.html", _VISIT, results.folder.parent)


def test_the_page_and_figures_of_a_full_study_are_small(results):
    files = [results.folder / "report.html", *(results.folder / "figures").iterdir()]
    assert {f"figure{i}.{kind}" for i in range(1, 6) for kind in ("png", "pdf")} < {
        file.name for file in files
    }
    assert sum(file.stat().st_size for file in files) < 4_000_000


def test_the_page_is_whole_offline_and_fits_a_phone_and_a_desktop(results, seen):
    for page in seen.values():
        assert (page["overflow"], page["requests"]) == (0, 0)
        assert page["images"] == [True] * len(list(results.folder.glob("figures/*.png")))
        assert page["menu"] == [
            *("Verdicts", "Figures", "Design", "Performance", "Unusable fits"),
            *("Worst replications", "Cost", "Provenance"),
        ]


def test_the_page_shows_the_stored_verdicts(results, seen):
    assert seen[1200]["verdicts"] == judge_claims(results)["verdict"].tolist()


def test_the_table_pages_filters_and_sorts_with_empty_cells_last(results, seen):
    page = seen[360]
    assert (page["first"], page["more"]) == (30, 120)
    rows = results.performance.query("method == 'ulsmv' & parameter == 'alpha' & measure == 'bias'")
    for order, ascending in (("ascending", True), ("descending", False)):
        expected = rows["value"].sort_values(ascending=ascending).map(show).tolist()
        assert [row[5] for row in page[order]] == expected
        assert expected[-2:] == ["", ""]


def test_unusable_fits_are_counted_by_reason_which_stays_text(seen):
    row = next(row for row in seen[1200]["unusable"] if row[0] == "ulsmv")
    assert row[1:6] == ["600", "1200", "inadmissible", "a made-up <b>reason</b>", "12"]


def test_the_worst_replication_comes_first_with_its_command(seen):
    method, parameter, rmse, _, command = seen[1200]["worst"][0]
    assert (method, parameter, rmse) == ("wlsmv", "beta", "900.0")
    assert command.endswith("--cell n_persons=75,n_items=25 --replication 77 --method wlsmv")


def page_of(results):
    write_report(results, results.folder / "report.html")
    return (results.folder / "report.html").read_text(encoding="utf-8")


def test_a_study_in_which_nothing_is_usable_has_a_report(tmp_path):
    results = constructed_study(
        tmp_path,
        lambda *_: Behaviour({"alpha": (0, 1)}, unusable=1),
        methods={"mml": None},
        design={"n_persons": 30, "n_items": 10},
        replications=1,
    )
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "figure4.png").write_text("from an earlier run")
    draw_figures(results, tmp_path / "figures")
    assert not list((tmp_path / "figures").iterdir())
    page = page_of(results)
    assert "There are no figures" in page
    assert "1 of 1 fits" in page
    assert "Verdicts" not in page


def test_a_huge_table_is_cut_and_says_so(results, monkeypatch, tmp_path):
    monkeypatch.setattr(study_report, "MOST_ROWS", 10)
    write_report(results, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.search(f"first 10 of the {len(results.performance):,} rows", page)
    assert FIGURES["figure4"].title in page


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *[(0.12345, "0.123"), (-0.00123, "-0.0012"), (1234.56, "1234.6"), (3e-7, "3.00e-07")],
        *[(0.0, "0.000"), (12, "12"), (float("nan"), ""), (pd.NA, ""), ("007", "007")],
    ],
)
def test_how_values_are_printed(value, text):
    assert show(value) == text


def test_an_ordinal_study_has_its_own_figures_and_no_verdicts(tmp_path):
    accuracy = dict.fromkeys(("loading", "correlation", "threshold"), (0.0, 0.04))
    results = constructed_study(
        tmp_path,
        lambda method, *_: Behaviour(accuracy, {"pairs_evaluated": 1e3 * len(method)}),
        generator="ordinal_factor",
        design={"n_persons": [100, 200], "n_items": 12, "n_factors": [2, 3]},
        methods={"pairwise": None, "gamma_0.1": {"use": "stochastic_pairwise", "gamma": 0.1}},
        replications=3,
    )
    drawn = {name for name, entry in FIGURES.items() if entry.draw(results)}
    assert drawn == {"accuracy", "bias_by_truth", "coverage", "error_by_pairs", "error_by_seconds"}
    page = page_of(results)
    assert "use: stochastic_pairwise, gamma: 0.1" in page
    assert "Verdicts" not in page and "MCMC" not in page


def test_fixed_items_are_given_no_distribution(tmp_path):
    design = {"n_persons": 50, "items": {"alpha": [1, 1], "beta": [0, 1]}}
    results = constructed_study(tmp_path / "s", design=design, methods={"mml": None})
    write_report(results, tmp_path / "report.html")
    facts = (tmp_path / "report.html").read_text("utf-8").partition("The resolved config")[0]
    assert "skewness: 0" in facts
    assert "tau_alpha: 0.25" not in facts
