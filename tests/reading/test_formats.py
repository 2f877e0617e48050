import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irtstudy import InputError, factor, read_responses
from irtstudy.reading import formats, long_form, text_files
from irtstudy.reading.reader import ResponseReader
from tests.estimators.factor_data import ordinal
from tests.reading.exam import CLEAN, LONG, NAN, TRUTH


def test_long_form(read):
    pd.testing.assert_frame_equal(read(LONG.to_csv(index=False)), TRUTH)
    pd.testing.assert_frame_equal(read_responses(LONG), TRUTH)
    renamed = LONG.set_axis(["who", "what", "ok"], axis=1).assign(seconds=30)
    pd.testing.assert_frame_equal(read(renamed.to_csv(), long="who,what,ok"), TRUTH)
    with pytest.raises(InputError, match=r"row 2, .* '007' answers item 'q1' again in row 16"):
        read(LONG.to_csv(index=False) + "007,Q1,0")
    with pytest.raises(InputError, match="row 16, column 'resp': '2'"):
        read(LONG.to_csv(index=False) + "012,q2,2")


def test_excel_with_a_title_a_second_sheet_and_ids_that_are_formatted_numbers(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Exam"], [], ["id", *TRUTH]):
        sheet.append(row)
    for person, answers in TRUTH.iterrows():
        sheet.append([int(person), *(None if np.isnan(x) else bool(x) for x in answers)])
        sheet.cell(sheet.max_row, 1).number_format = "000"
    book.create_sheet("Notes", 0)
    book.save(path := tmp_path / "exam.xlsx")
    pd.testing.assert_frame_equal(frame := read_responses(path), TRUTH)
    assert "--sheet chooses among Notes, Sheet" in frame.attrs["summary"]
    with pytest.raises(InputError, match="'Notes' is empty"):
        read_responses(path, sheet="notes")
    sheet["C5"] = "#REF!"
    book.save(path)
    with pytest.raises(InputError, match="row 5, column 'q2': '#REF!'"):
        read_responses(path)


def test_spss_with_declared_missing_values(tmp_path):
    data = TRUTH.fillna(8).astype(float).reset_index().astype({"id": float})
    missing = {name: [8] for name in TRUTH}
    path = tmp_path / "exam.sav"
    pyreadstat.write_sav(data, path, missing_ranges=missing, variable_format={"id": "N3"})
    pd.testing.assert_frame_equal(read_responses(path), TRUTH)


def test_parquet(tmp_path):
    TRUTH.astype({"q1": bool, "q2": "Int8", "q3": "category"}).to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(read_responses(tmp_path / "a.parquet"), TRUTH)


@pytest.mark.parametrize("name", [None, "pupil"])
@pytest.mark.parametrize("ids", [pd.RangeIndex(101, 105), pd.Index([104, 101, 103, 102])])
def test_parquet_keeps_the_index_of_pandas_as_the_ids(tmp_path, ids, name):
    TRUTH.set_axis(ids.rename(name)).to_parquet(tmp_path / "a.parquet")
    assert list(read_responses(tmp_path / "a.parquet").index) == list(map(str, ids))


def test_parquet_with_uuids(tmp_path):
    ids = [uuid.UUID(int=number << 100) for number in range(4)]
    column = pa.array([id.bytes for id in ids], pa.uuid())
    table = pa.Table.from_pandas(TRUTH, preserve_index=False).add_column(0, "who", column)
    pq.write_table(table, tmp_path / "a.parquet")
    assert list(read_responses(tmp_path / "a.parquet").index) == list(map(str, ids))


@pytest.mark.parametrize("cells", [["C3"], ["C2", "C3", "C4", "C5"]])
def test_a_formula_that_was_never_calculated_is_refused_only_among_the_answers(tmp_path, cells):
    TRUTH.assign(Total="=SUM(B2:E2)").to_excel(path := tmp_path / "exam.xlsx")
    pd.testing.assert_frame_equal(read_responses(path), TRUTH)
    book = openpyxl.load_workbook(path)
    for cell in cells:
        book.active[cell] = '=IF(Z1="A",1,0)'
    book.save(path)
    with pytest.raises(InputError, match=f"row {cells[0][1]}, column 'q2': .*never calculated"):
        read_responses(path)


def test_spss_value_labels_name_the_categories(tmp_path):
    data = pd.DataFrame(ordinal()[:, :3] + 1, columns=list("abc"))
    data.loc[:20, "b"] = 4
    labels = {"b": {1: "Never", 2: "At times", 3: "Often", 4: "Don't know"}}
    pyreadstat.write_sav(data, path := tmp_path / "survey.sav", variable_value_labels=labels)
    thresholds = factor(path, "f =~ a + b + c", missing="don't know").parameters.query("op == '|'")
    assert list(thresholds["categories"][:4]) == ["1|2", "Never|At times", "At times|Often", "1|2"]


@pytest.mark.parametrize("suffix", ["xlsx", "sav", "parquet", "xls"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix):
    (path := tmp_path / f"exam.{suffix}").write_text(CLEAN)
    with pytest.raises(InputError, match=f"exam.{suffix}"):
        read_responses(path)


def test_tables_in_memory():
    for table in (TRUTH, TRUTH.reset_index(), TRUTH.astype(object), TRUTH.astype("boolean")):
        pd.testing.assert_frame_equal(read_responses(table), TRUTH)
    np.testing.assert_array_equal(read_responses(TRUTH.to_numpy()), TRUTH)
    with pytest.raises(InputError, match="row 2, column 'item2': '2'"):
        read_responses(np.array([[0, 1], [1, 2], [1, 0]]))
    with pytest.raises(InputError, match="persons x items"):
        read_responses(np.ones(3))


def test_unusual_tables_are_read_or_refused_without_a_traceback(tmp_path):
    TRUTH.assign(tags=[["a"], [], ["b"], None]).to_parquet(tmp_path / "a.parquet")
    sparse = TRUTH.astype(pd.SparseDtype(float))
    doubled = TRUTH.reset_index().set_axis(pd.Index([1, 1, 2, 2], name="id"))
    for source in (tmp_path / "a.parquet", sparse, doubled):
        pd.testing.assert_frame_equal(read_responses(source, items="q*"), TRUTH)
    np.testing.assert_array_equal(read_responses([[1, None], [0, 1.0]]), [[1, NAN], [0, 1]])
    with pytest.raises(InputError, match="persons x items"):
        read_responses([[1, 0], [1]])
    again = read_responses(read_responses(TRUTH).assign(girl=[0, 1, 1, 0]))
    assert "left out: girl" in again.attrs["summary"]


def test_data_past_the_limit_is_refused():
    with pytest.raises(InputError, match="more than 2 persons"):
        ResponseReader(TRUTH).frame(max_cells=10)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.booleans(), st.sampled_from(",;\t"))
def test_many_small_chunks_give_the_whole(tmp_path_factory, seed, has_ids, separator):
    rng = np.random.default_rng(seed)
    truth = pd.DataFrame(rng.choice([0, 1, NAN], (200, 3)), columns=list("xyz"), dtype="float32")
    truth.iloc[50 : rng.integers(50, 150)] = NAN
    truth.iloc[-1] = 1
    path = tmp_path_factory.mktemp("chunks") / "exam.csv"
    truth.to_csv(path, sep=separator, index=has_ids)
    long = truth.stack().rename_axis(["id", "item"]).rename("resp").reset_index()
    with pytest.MonkeyPatch.context() as patch:
        for module in (formats, long_form, text_files):
            patch.setattr(module, "BATCH_CELLS", 150)
        patch.setattr(text_files, "_SMALL_FILE", seed % 2 * 10**6)
        for source in (path, truth, long):
            np.testing.assert_array_equal(read_responses(source), truth)
