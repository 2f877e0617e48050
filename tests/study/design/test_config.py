import pytest

from irtstudy.errors import InputError
from irtstudy.study.design.config import schema
from irtstudy.study.design.config_file import merged_config, read_config
from irtstudy.study.design.resolve import resolve
from tests.studies import ROOT, TINY

CONFIGS = ROOT / "config"
SIZES = {"n_persons": 50, "n_items": 5}
BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)
)


def bundled(name):
    return resolve(read_config(CONFIGS / name), (CONFIGS / name).parent)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"replicatons": 5}, "replicatons: unknown key. Did you mean 'replications'"),
        ({"mcmc": {"warmups": 50}}, "mcmc.warmups: unknown key. Did you mean 'warmup'"),
        ({"mcmc": {"iterations": 10, "thin": 5}}, "mcmc: iterations must be at least"),
        ({"engine": "stna"}, "engine: should be 'numba' or 'stan'"),
        ({"name": "../elsewhere"}, "name: .* only letters"),
        ({"replications": 0}, "replications: should be greater than or equal to 1"),
        ({"generator": "2pl"}, "Did you mean 'two_pl'"),
        ({"design": SIZES | {"tau_alfa": 1}}, "design.tau_alfa: .* Did you mean 'tau_alpha'"),
        ({"design": SIZES | {"rho": [0, 1.5]}}, "design.rho: should be less than or equal to 1"),
        ({"design": SIZES | {"skewness": True}}, "design.skewness: expected a number"),
        ({"mcmc": {"thin": True}}, "mcmc.thin: expected a number"),
        ({"methods": {"centered_cauchy": {"scale": True}}}, "cauchy.scale: expected a number"),
        ({"design": SIZES | {"rho": []}}, "design.rho: the list is empty"),
        ({"design": SIZES | {"rho": [0, 0.0]}}, "occurs twice"),
        ({"design": SIZES | {"n_persons": "50, 100"}}, "design.n_persons: .* valid integer"),
        ({"design": SIZES | {"items": "absent.csv"}}, "design.items: There is no file"),
        ({"design": {"n_items": 5}}, "design.n_persons: this key is required"),
        ({"design": {"n_persons": 50}}, "Give n_items"),
        ({"methods": {"wlsvm": None}}, "methods.wlsvm: .* Did you mean 'wlsmv'"),
        ({"methods": {"centered_cauchy": {"scael": 2}}}, "cauchy.scael: .* Did you mean 'scale'"),
        ({"methods": {"centered_cauchy": {"scale": -1}}}, "scale: should be greater than 0"),
        ({"methods": {"WLSVM": None}}, "Did you mean 'wlsmv'"),
        ({"time_limit": float("inf")}, "time_limit: should be a finite number"),
        ({"Seed": 4}, "'seed' occurs twice"),
        (
            {"generator": "ordinal_factor", "design": {"n_persons": 50, "thresholds": [-1, 1]}},
            r"design.thresholds: .* as \[\[1, 2\]\]",
        ),
        (
            {"generator": "ordinal_factor", "design": {"n_persons": 50, "thresholds": [[0, True]]}},
            "design.thresholds: expected a number",
        ),
        ({"methods": ["mml"]}, "methods: expected lines of `key: value`"),
        ({"methods": {"a": {"use": "absent_module:fit"}}}, "methods.a: Cannot import"),
        ({"methods": {"a": {"use": "absent.stan"}}}, "methods.a: There is no file"),
        ({"replications": 10**9}, "2,000,000,000 fits, and the limit is 1,000,000"),
        ({"design": {key: list(range(99)) for key in "abcdef"}}, "cells, and the limit is 1,000"),
        ({"design": {"n_persons": 10**9, "n_items": 50}}, "limit of 20,000,000"),
    ],
)
def test_a_mistake_is_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        resolve(TINY | changes, tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"methods:\n  a: {use: mml}\n  a: {use: wlsmv}\n", r'line 3: found duplicate key "a"'),
        (b"seed: 1\ndesign: &d {rho: [*d]}", "line 2: &d contains itself"),
        (BOMB.encode(), "expands to over 200,000 values"),
        (b"design: " + b"[" * 600, "nested too deeply|not valid YAML"),
        ("name:\xa0a\nseed: 1".encode(), "Line 1 has a no-break space"),
        (b"- mml", "holds no settings"),
        (b"methods:\n\tmml:\n", r"line 2.*\s.*not tabs"),
        (b"name: 2025-13-01\n", "not valid YAML: month"),
        ("name: a\n".encode("utf-16"), "Save it as UTF-8"),
        ("name: a # König\n".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused(tmp_path, content, message):
    (tmp_path / "c.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_config(tmp_path / "c.yaml")


def test_a_config_as_typed_equals_the_clean_one(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "typed.py").write_text("def fit(responses, rng, ridge=0): pass")
    typed = """\ufeffName: 1e3\r
Replications: 1e2\r
generator: Two_PL
Engine: Stan
MCMC: {Warmup: 1.5E3}
design: {N_persons: [50, 1e2], n_Items: 5, missing: 1e-1}
methods: {Centered_Cauchy: {Chains: 2}, a: {Use: MML}, "typed:fit": {ridge: 1e-3}}
"""
    clean = """name: "1e3"
replications: 100
engine: stan
mcmc: {warmup: 1500}
design: {n_persons: [50, 100], n_items: 5, missing: 0.1}
methods:
  Centered_Cauchy: {use: centered_cauchy, chains: 2}
  a: {use: mml}
  "typed:fit": {ridge: 0.001}
"""
    studies = []
    for text in (typed, clean):
        (tmp_path / "c.yaml").write_text(text, "utf-8")
        studies.append(resolve(read_config(tmp_path / "c.yaml"), tmp_path))
    assert studies[0] == studies[1]


def test_numbers_and_names_are_what_was_typed(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "name: 007\nSeed: 1\ndesign: {n_persons: 050}\nmethods: {010: }"
    )
    settings = [("seed", "010"), ("design", "{n_items: [08, 010]}")]
    assert merged_config([tmp_path / "c.yaml"], settings) == {
        "name": "007",
        "Seed": 10,
        "design": {"n_persons": 50, "n_items": [8, 10]},
        "methods": {"010": None},
    }


def test_a_function_gets_what_was_meant(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "meant.py").write_text("def fit(y, rng, a, b, c: bool, d: str, e, f, g): pass")
    (tmp_path / "c.yaml").write_text("""name: no
keep_draws: Yes
design: {n_persons: 50, n_items: 5, guessing: no}
methods:
  on: {use: "meant:fit", a: no, b: "no", c: on, d: off, e: 1e3, f: 1.0, g: {x: [yes]}}
""")
    config = read_config(tmp_path / "c.yaml")
    study = resolve(config, tmp_path)
    assert (study.config["name"], study.config["keep_draws"]) == ("no", True)
    meant = {"a": False, "b": "no", "c": True, "d": "off", "e": 1000, "f": 1.0, "g": {"x": [True]}}
    assert repr(study.methods["on"].settings) == repr(meant)
    config["design"]["skewness"] = config["keep_draws"]
    with pytest.raises(InputError, match="skewness: expected a number"):
        resolve(config, tmp_path)


def test_an_annotation_that_is_not_imported_is_named(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "hinted.py").write_text("def fit(responses: 'NDArray', rng): pass")
    with pytest.raises(InputError, match="annotation of fit, name 'NDArray'"):
        resolve(TINY | {"methods": {"hinted:fit": None}}, tmp_path)


def test_the_default_config_is_the_paper():
    study = bundled("config.yaml")
    assert {cell.shape for cell in study.cells} == {
        (n, k) for n in (50, 75, 100, 150, 200, 500) for k in (25, 50)
    }
    assert (len(study.methods), len(study.replications)) == (11, 100)
    paper = {"chains": 4, "warmup": 5000, "iterations": 5000, "thin": 5}
    assert paper.items() <= study.methods["inverse_wishart"].settings.items()
    truth = {"tau_alpha": [0.25], "tau_beta": [1], "rho": [0.3], "mu_beta": [0], "missing": [0]}
    assert all(study.config["design"][key] == value for key, value in truth.items())


def test_short_chains_differs_in_the_chains_alone():
    paper, short = (read_config(CONFIGS / f"{name}.yaml") for name in ("config", "short-chains"))
    assert {key for key in paper | short if paper[key] != short[key]} == {"name", "mcmc"}


@pytest.mark.parametrize("path", sorted(CONFIGS.rglob("*.yaml")), ids=lambda path: path.name)
def test_bundled_configs_are_valid(path):
    assert bundled(path.relative_to(CONFIGS)).cells


def test_the_schema_file_is_current():
    assert (ROOT / "workflow/schemas/config.schema.json").read_text("utf-8") == schema()


def test_a_method_s_own_settings_win(tmp_path):
    methods = {"a": {"use": "nonhierarchical", "chains": 3}, "wlsmv": None}
    study = resolve(TINY | {"methods": methods, "sem_engine": "semopy"}, tmp_path)
    assert {"chains": 3, "warmup": 100}.items() <= study.methods["a"].settings.items()
    assert study.methods["wlsmv"].settings["sem_engine"] == "semopy"


def test_a_cell_depends_on_its_values_and_the_seed_alone(tmp_path):
    def key(index=0, **changes):
        return resolve(TINY | changes, tmp_path).cells[index].key

    alone = key(design=SIZES)
    assert key(design=SIZES | {"tau_beta": 1, "guessing": 0.0}, name="other") == alone
    assert key(1, design={"n_items": 5, "rho": [0, 0.3], "n_persons": 50.0}) == alone
    assert key(design=SIZES | {"rho": 0.31}) != alone
    assert key(design=SIZES, seed=4) != alone


def test_settings_change_only_the_methods_that_have_them(tmp_path):
    before, after = (resolve(TINY | c, tmp_path).methods for c in ({}, {"engine": "stan"}))
    assert before["mml"].key == after["mml"].key
    assert before["noncentered_cauchy"].key != after["noncentered_cauchy"].key
