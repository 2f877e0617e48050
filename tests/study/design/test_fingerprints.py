"""Stored fits are found by these keys. A key may change only with its method's revision."""

from dataclasses import replace

from irtstudy.estimators.methods import METHODS
from irtstudy.estimators.settings import Cauchy
from irtstudy.study.design.resolve import resolve

KEYS = [
    "noncentered_cauchy-86f7314b24b61abc",
    "noncentered_exponential-66ffba670cf0b457",
    "noncentered_invgamma-c9276bbcb0e80366",
    "centered_cauchy-f7aa3e90c58a4fd4",
    "centered_exponential-ae2622f4eba6ca40",
    "centered_invgamma-29cd545aa0cb719b",
    "inverse_wishart-05c07fe1a0dff36e",
    "nonhierarchical-844d5cb0f9a3bade",
    "normal_slopes-9fb55033c988aaeb",
    "ulsmv-03a8cee16084d184",
    "wlsmv-4dd58c10b95bc1ae",
    "mml-e5ebcfd7fa754024",
    "pairwise-76ba0481e33b7bda",
    "stochastic_pairwise-9110cb9deb405266",
]


def keys(folder, methods):
    config = {"name": "x", "design": {"n_persons": 50, "n_items": 5}, "methods": methods}
    return [method.key for method in resolve(config, folder).methods.values()]


def test_built_in_methods_keep_their_keys(tmp_path):
    assert keys(tmp_path, dict.fromkeys(key.rpartition("-")[0] for key in KEYS)) == KEYS


def test_a_new_setting_counts_only_away_from_its_default(tmp_path, monkeypatch):
    class Later(Cauchy):
        floor: float = 0.5

    name = "noncentered_cauchy"
    monkeypatch.setitem(METHODS, name, replace(METHODS[name], settings=Later))
    unsaid, said, changed = (
        keys(tmp_path, {name: settings})[0] for settings in (None, {"floor": 0.5}, {"floor": 1})
    )
    assert KEYS[0] == unsaid == said != changed
