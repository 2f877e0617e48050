import numpy as np

from irtstudy import load_results
from irtstudy.study.analysis.measures import MEASURES, Measure, PerFit
from irtstudy.study.planning.sample_size import Target
from tests.studies import run_here


def test_one_entry_gives_a_measure_its_summaries_tables_and_target(tmp_path, monkeypatch):
    per_fit = PerFit("mean_sd", lambda x: np.nanmean(x.sd, axis=1))
    monkeypatch.setitem(MEASURES, "mean_sd", Measure("mean SD", per_fit, shortfall=np.asarray))
    results = load_results(run_here(tmp_path).path)
    chosen = "method == 'noncentered_cauchy' and parameter == 'alpha' and measure == 'mean_sd'"
    [value] = results.performance.query(chosen)["value"]
    sds = results.estimates("noncentered_cauchy", "alpha").query("status == 'ok'")["sd"]
    np.testing.assert_allclose(value, sds.mean(), rtol=1e-5)
    assert "mean_sd" in set(results.contrasts["measure"])
    assert str(Target.parse("alpha:mean_sd=0.2")) == "alpha mean_sd <= 0.2"
