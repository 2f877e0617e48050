import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irtstudy.study.run.schedule import Schedule, gaps
from irtstudy.study.store.layout import overlap
from tests.studies import planned

batches = st.builds(lambda a, n: range(a, a + n), st.integers(1, 60), st.integers(1, 20))


@settings(derandomize=True, max_examples=200)
@given(st.lists(batches, max_size=5), st.integers(1, 60), st.integers(1, 30))
def test_gaps_hold_each_missing_replication_once(stored, count, size):
    wanted = range(1, count + 1)
    stored = sorted((b for b in stored if overlap(b, wanted)), key=lambda b: b.start)
    new = gaps(stored, wanted, size)
    assert [r for batch in new for r in batch] == sorted(set(wanted).difference(*stored))
    assert all(0 < len(batch) <= size for batch in new)


def test_each_retry_asks_for_more_and_larger_cells_for_most(tmp_path):
    mcmc = {"chains": 4, "warmup": 5000, "iterations": 5000, "thin": 5}
    folder = planned(tmp_path, design={"n_persons": [50, 500], "n_items": 50}, mcmc=mcmc)
    schedule, method = Schedule(folder), folder.study.methods["noncentered_cauchy"].key
    small, large = (
        type("Wildcards", (), {"cell": cell.key, "method": method, "batch": "1-20"})
        for cell in folder.study.cells
    )
    for resource in (schedule.fit_minutes, schedule.fit_megabytes):
        assert resource(small, 1) < resource(large, 1) == resource(large, 2) / 2


def test_a_pattern_of_sources_that_finds_nothing_is_an_error(tmp_path):
    schedule = Schedule(planned(tmp_path))
    assert any(path.endswith("measures.py") for path in schedule.sources("study/analysis/*"))
    with pytest.raises(LookupError, match="study/moved"):
        schedule.sources("study/analysis/*", "study/moved/*")
