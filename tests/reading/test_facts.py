import numpy as np
import pandas as pd
import pyreadstat
import pytest

from irtstudy import InputError
from irtstudy.reading import formats, long_form, text_files
from irtstudy.reading.reader import ResponseReader
from tests.reading.exam import LONG, NAN, TRUTH, with_column

GROUP = {"--group": ["cohort"]}


def read(source, facts=GROUP, **options):
    reader = ResponseReader(source, facts=facts, **options)
    frame = reader.frame()
    assert len(reader.facts) == len(frame)
    return reader, frame, reader.facts.to_dict("list")


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "exam.csv").write_text(text)
        return tmp_path / "exam.csv"

    return write


@pytest.mark.parametrize("options", [{}, {"items": "q*"}, {"items": "q1:q5"}, {"key": "1111"}])
def test_a_fact_is_no_item_whatever_it_looks_like(file, options):
    reader, frame, facts = read(file(with_column("Q5", 0, 1, 1, 0)), {"--group": ["q5"]}, **options)
    pd.testing.assert_frame_equal(frame, TRUTH)
    assert (facts, reader.fact_names) == ({"Q5": list("0110")}, {"--group": ["Q5"]})
    assert not reader.summary.left_out


def test_a_fact_is_not_unexpected_and_no_id_unless_so_named():
    table = TRUTH.reset_index().assign(q5=[0, 1, 1, 0])
    named = {"--group": ["ID"], "--covariates": ["q5", "id"]}
    reader, frame, facts = read(table, named, expected=list(TRUTH))
    assert (list(frame.index), reader.unexpected) == ([1, 2, 3, 4], [])
    assert list(facts) == ["id", "q5"]
    _, frame, facts = read(table, named, id="id")
    assert list(frame.index) == facts["id"] == list(TRUTH.index)


def test_unknown_and_repeated_names_are_refused(file):
    with pytest.raises(InputError, match=r"there is no 'cohort'\. Did you mean 'kohort'"):
        ResponseReader(TRUTH.assign(kohort=1), facts=GROUP)
    with pytest.raises(InputError, match="column 6, 7 is 'cohort'"):
        read(file(with_column("cohort,Cohort", *["a,b"] * 4)))


def test_missing_codes_belong_to_the_items(file):
    facts = read(file(with_column("cohort", 9, "NA", ".", " a b ")), missing=9)[2]
    assert facts == {"cohort": ["9", "", "", "a b"]}


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        (pd.Categorical(["b", None, "a", "b"]), ["b", "", "a", "b"]),
        (pd.Categorical([2025, None, 2026, 2025]), ["2025", "", "2026", "2025"]),
        ([True, False, True, True], ["True", "False", "True", "True"]),
        (pd.array([True, None, False, True]), ["True", "", "False", "True"]),
        ([1.0, NAN, 2.5, -300.0], ["1", "", "2.5", "-300"]),
        ([NAN] * 4, [""] * 4),
    ],
)
def test_columns_of_any_type(tmp_path, column, texts):
    (table := TRUTH.assign(cohort=column)).to_parquet(tmp_path / "a.parquet")
    for source in (table, tmp_path / "a.parquet"):
        assert read(source)[2] == {"cohort": texts}


def test_spss_labels_and_excel_formulas(tmp_path):
    table = TRUTH.astype(float).assign(cohort=[1, 2, 3, 8]).reset_index()
    pyreadstat.write_sav(
        table,
        tmp_path / "a.sav",
        variable_value_labels={"cohort": {1: "Old", 2: "New"}},
        missing_ranges={"cohort": [8]},
    )
    assert read(tmp_path / "a.sav")[2] == {"cohort": ["Old", "New", "3", ""]}
    table.to_excel(tmp_path / "a.xlsx", index=False)
    assert read(tmp_path / "a.xlsx")[2] == {"cohort": list("1238")}
    table.assign(cohort=[1, "=F2", 3, 8]).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(InputError, match="row 3, column 'cohort' is a formula"):
        read(tmp_path / "a.xlsx")


def test_rows_that_are_no_persons_have_no_facts(file):
    text = "id,cohort,q1,q2\nAnswers,x,1,1\na,A,1,0\n,,,\nb,B,,\n,y,,\nc,C,0,1\nMean,z,0.5,0.4\n"
    assert read(file(text))[2] == {"cohort": list("ABC")}


@pytest.mark.parametrize("has_ids", [True, False])
def test_facts_stay_with_their_persons_across_batches(file, monkeypatch, has_ids):
    for module in (formats, long_form, text_files):
        monkeypatch.setattr(module, "BATCH_CELLS", 150)
    truth = pd.DataFrame(np.random.default_rng(0).choice([0.0, 1], (200, 3)), columns=list("xyz"))
    truth.iloc[50:150] = NAN
    long = truth.stack().rename_axis(["id", "item"]).rename("resp").reset_index()
    table = truth.assign(cohort=truth.index)
    path = file(table.to_csv(index=has_ids) + (",,," + "," * has_ids + "\n") * 90)
    for source in (path, table, long.assign(cohort=long["id"])):
        assert read(source)[2] == {"cohort": list(map(str, range(200)))}


def test_long_form(file):
    cohort = LONG["id"].map({"007": "a", "012": "b", "013": "c"})
    for column in (cohort, cohort.where(LONG["item"] == "q2").fillna(cohort[4:5])):
        reader, frame, facts = read(file(LONG.assign(Cohort=column).to_csv(index=False)))
        pd.testing.assert_frame_equal(frame, TRUTH)
        assert facts == {"Cohort": ["a", "b", "c", ""]}
        assert "left out" not in str(reader.summary)
    assert read(LONG, {"--group": ["id"]})[2] == {"id": list(TRUTH.index)}
    schools = LONG.rename(columns={"id": "person"}).assign(school_id=4)
    assert read(schools, {"--group": ["school_id"]})[2] == {"school_id": ["4"] * 4}
    cohort[5] = "a"
    with pytest.raises(InputError, match=r"row 7, column 'cohort': '012' has 'a' .* 'b' in row 6"):
        read(file(LONG.assign(cohort=cohort).to_csv(index=False)))


def test_a_real_long_file(shared):
    path = shared / "data/binary/aggression_long.csv"
    facts = read(path, {"--group": ["male"]}, long="person,item,dich")[2]
    assert facts["male"] == list(pd.read_csv(path, dtype=str).drop_duplicates("person")["male"])
