import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irtstudy import InputError, read_responses
from irtstudy.reading import formats, long_form, text_files
from irtstudy.reading.reader import ResponseReader

CLEAN = """id,q1,q2,q3,q4
007,1,0,1,1
012,0,,1,0
013,1,1,,0
020,0,0,0,1
"""
NAN = np.nan
TRUTH = pd.DataFrame(
    [[1, 0, 1, 1], [0, NAN, 1, 0], [1, 1, NAN, 0], [0, 0, 0, 1]],
    pd.Index(["007", "012", "013", "020"], name="id"),
    ["q1", "q2", "q3", "q4"],
    "float32",
)
HEADER, BODY = CLEAN.split("\n", 1)
LONG = TRUTH.stack().dropna().rename_axis(["id", "item"]).rename("resp").reset_index()


@pytest.fixture
def read(tmp_path):
    def read_text(content, **options):
        path = tmp_path / "exam é.CSV"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_responses(path, **options)

    return read_text


def recoded(one, zero, missing="", separator=","):
    words = {"1": one, "0": zero, "": missing}
    rows = (line.split(",") for line in CLEAN.splitlines())
    return "\n".join(separator.join(words.get(cell, cell) for cell in row) for row in rows)


def with_column(name, *cells):
    lines = zip(CLEAN.splitlines(), (name, *cells), strict=True)
    return "\n".join(f"{line},{cell}" for line, cell in lines)


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Exam 2, May; group 1\n\n" + CLEAN,
    "padded title": "Exam,,,,\n,,,,\n" + CLEAN,
    "title of two lines": '"Exam\nof May",,,,\n' + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": ",Part A,Part A,Part B,Part B\n" + CLEAN,
    "empty rows": CLEAN.replace("013", "\n  \n,,,,\n013") + ",,,,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "NA": recoded("1", "0", "NA"),
    "dot": recoded("1", "0", "."),
    "booleans": recoded("TRUE", "false"),
    "German booleans": recoded("WAHR", "FALSCH", separator=";"),
    "decimal point": recoded("1.0", "0.00"),
    "decimal comma": recoded("1,0", "0,0", separator=";"),
    "nameless id": CLEAN.removeprefix("id"),
    "id of any name": CLEAN.replace("id", "Prüfling"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_clean_result(read, name):
    pd.testing.assert_frame_equal(read(SAME[name]), TRUTH)


REFUSED = {
    "": "is empty",
    HEADER: "no rows of answers",
    BODY: "no header: row 1",
    "Exam\n" + BODY: "no header: row 2",
    "Exam,,,,\n" + BODY: "no header: row 2",
    CLEAN.replace(",", " "): "only one column",
    CLEAN.replace("020", "007"): "row 5, column 'id': the id '007' is also in row 2",
    CLEAN.replace("020", ""): "row 5, column 'id': answers without an id",
    CLEAN.replace("q4", "Q1"): "columns 2 and 5 are both named",
    CLEAN.replace("q3", ""): r"4 \(no name\)",
    "Exam\n\n" + CLEAN.replace("013,1,1", "\n013,1,x"): "row 7, column 'q2': 'x' is not 0 or 1",
    CLEAN.replace("013,1", "013,9"): "row 4, column 'q1': '9' .* --missing '9'",
    CLEAN.replace("013,1,1,", "013,1,1"): "row 4: .* column 5 is missing",
    CLEAN.replace("013,1", "013,1,1"): "row 4: .* column 6 is one too many",
    CLEAN + "Mean,1,0,1,1": "row 6, column 'id': 'Mean' is not a person",
    CLEAN + "Class median,1,0,1,1": "'Class median' is not a person",
    f"{HEADER}\nPoints Possible,1,1,1,1\n{BODY}": "row 2, .* 'Points Possible' is not a person",
    "Points,1,1,1,1\n" + CLEAN: "row 1 .* delete this row",
    CLEAN + ",0.5,0.33,0.67,0.5": "row 6, column 'q1': .* if it holds means",
    with_column("Total", 3, 1, 2, 1): "'Total' .* --items q1:q4",
    with_column("Male", 0, 1, 1, 0): "'Male' .* --items q1:q4",
    with_column("wt", 1.2, 0.8, 1.1, 0.9): "'wt' .* --items q1:q4",
    "a,b,c,d,Punkte\n1,1,1,1,4\n0,1,1,1,3\n0,0,1,1,2": "'Punkte' .* --items a:d",
    "id,a,b\n1,,\n2,,": "has no answers",
    CLEAN.replace("q1", "é").encode("cp1252"): "--encoding",
    CLEAN.encode("utf-16"): "--encoding",
    (CLEAN + "\n" * 20000 + "é,1,1,1,1").encode("cp1252"): "--encoding",
}


@pytest.mark.parametrize("content", REFUSED, ids=REFUSED.values())
def test_a_doubtful_file_is_refused_with_the_place_and_cause(read, content):
    with pytest.raises(InputError, match=REFUSED[content]):
        read(content)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_accents(read, encoding):
    frame = read(CLEAN.replace("q1", "é").replace("007", "Zoë").encode(encoding), encoding=encoding)
    assert (frame.index[0], frame.columns[0]) == ("Zoë", "é")


@pytest.mark.parametrize("items", ["q1:q4", "Q*", "q4,q1:q3", ["q1", "q2", "q3", "q4"]])
def test_items_and_missing_codes_are_chosen_and_reported(read, items):
    frame = read(with_column("girl", 0, 1, 1, 0).replace(",,", ",9,"), items=items, missing="8,9")
    pd.testing.assert_frame_equal(frame, TRUTH)
    assert "4 persons, 4 items, 12.5% missing" in frame.attrs["summary"]
    assert "left out: girl" in frame.attrs["summary"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"items": "q1:q44"}, "no 'q44'. Did you mean 'q4'"),
        ({"id": "ids"}, "--id: there is no 'ids'"),
        ({"key": "101"}, "3 answers, but there are 4 items"),
        ({"long": "id,q1"}, "three different columns"),
        ({"columns": "id=1-3,items=3-5"}, "no overlap"),
        ({"columns": "5-"}, "not a range"),
        ({"columns": "items=80-90"}, "no line"),
        ({"encoding": "ansii"}, "not an encoding"),
    ],
)
def test_a_wrong_option_is_named(read, options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **options)


@pytest.mark.parametrize("header", ["1,2,3", "0,1,2", "1.1,1.2,1.10", "3,1,2,9,8,4,5,7", "207,101"])
def test_items_may_be_named_by_numbers(read, header):
    names = header.split(",")
    assert list(read(f"{header}\n{','.join('1' * len(names))}")) == names


def test_without_ids_an_empty_row_is_a_person_unless_it_trails(read):
    frame = read("a,b\n1,0\n,\n\n0,1\n,\n,\n")
    np.testing.assert_array_equal(frame, [[1, 0], [NAN, NAN], [0, 1]])
    assert list(frame.index) == [1, 2, 3]


def test_a_number_is_preferred_to_a_name_and_persons_may_share_half_a_name(read):
    sheet = "First name,Last name,Student ID,a,b\nMax,X,01,1,0\nMax,Y,02,0,1\nZoe,Z,03,1,1\n"
    assert list(read(sheet, items="a:b").index) == ["01", "02", "03"]
    no_id = sheet.replace("Student ID", "class").replace("Z,", "X,")
    assert list(read(no_id, items="a:b").index) == [1, 2, 3]
    with pytest.raises(InputError, match="row 5, column 'Last name': 'KEY' is not a person"):
        read(sheet + ",KEY,99,1,1\n", items="a:b")


def test_an_answer_key_scores_letters(read):
    letters = "id,q1,q2,q3,q4\n007,A,c,c,D\n012,B,,C,e\n013,a,B,M,A\n020,D,A,B,d\n"
    for key in ("ABCD", "a, b, c, d", {"q4": "D", "q3": "C", "q2": "B", "Q1": "A"}):
        pd.testing.assert_frame_equal(read(letters, key=key), TRUTH)
    with pytest.raises(InputError, match="give --key"):
        read(letters)
    with pytest.raises(InputError, match="row 4, column 'q3': '9' is not one of the options"):
        read(letters.replace("M", "9"), key="ABCD")
    with pytest.raises(InputError, match="no header"):
        read(letters.split("\n", 1)[1], key="ABCD")


def test_a_key_is_never_applied_in_another_order_than_it_was_written(read):
    wide = "id,q1,q2,q10\na,A,B,C\nb,A,B,C\n"
    assert read(wide, items="q10,q1:q2", key="CAB").all(axis=None)
    rows = ["a,q1,A", "a,q2,B", "a,q10,C"]
    assert read("\n".join(["id,item,resp", *rows]), key="ABC").all(axis=None)
    shuffled = "\n".join(["id,item,resp", *reversed(rows)])
    for items in (None, "q*"):
        with pytest.raises(InputError, match=r"order q10, q2, q1.* --items"):
            read(shuffled, key="ABC", items=items)
    assert read(shuffled, key="ABC", items="q1,q2,q10").all(axis=None)
    assert read(shuffled, key={"q1": "A", "q2": "B", "q10": "C"}).all(axis=None)


def test_an_open_quotation_mark_does_not_swallow_the_rows_below(read):
    with pytest.raises(InputError, match="row 3: a quotation mark is never closed"):
        read(with_column("note", "", '"late', "", ""), items="q*")
    closed = with_column("note", "", '"late,\nill"', "", "")
    pd.testing.assert_frame_equal(read(closed, items="q*"), TRUTH)


def test_fixed_width(read):
    frame = read("007 10x11\r\n012 0.x10\n\n013 11x 0\n020 00x01", columns="id=1-3,items=5-6,8-9")
    pd.testing.assert_frame_equal(frame, TRUTH.rename(columns=lambda q: q.replace("q", "item")))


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
    with pytest.raises(InputError, match="'girl'"):
        read_responses(read_responses(TRUTH).assign(girl=[0, 1, 1, 0]))


def test_ordinal_categories(read):
    survey = "a,b,age\n1,5,30\n2,4,41\n3,{},52\n"
    reader = ResponseReader(TRUTH, ordinal=True, expected=["Q3", "q1", "q9"])
    assert (reader.items, reader.absent, reader.unexpected) == (["Q3", "q1"], ["q9"], ["q2", "q4"])
    options = {"ordinal": True, "items": "a,b"}
    np.testing.assert_array_equal(read(survey.format("3.0"), **options), [[1, 5], [2, 4], [3, 3]])
    for code, message in [(3.5, "not a whole"), (99, "--missing"), (9, "apart"), (-1, "apart")]:
        with pytest.raises(InputError, match=f"row 4, column 'b': .*{message}"):
            read(survey.format(code), **options)


@pytest.mark.parametrize(
    ("scale", "code"),
    [
        (range(1, 6), -2),
        (range(1, 6), 11),
        (range(5), -1),
        (range(1, 10), -9),
        (range(11), -8),
        (range(-2, 3), 9),
    ],
)
def test_a_code_that_does_not_belong_to_the_scale_is_refused_unless_vouched_for(scale, code):
    answers = np.repeat([[*scale, code]], 2, axis=0).T
    with pytest.raises(InputError, match=f"row {len(answers)}, .* --missing={code}"):
        read_responses(answers, ordinal=True)
    frame = read_responses(answers, ordinal=True, missing="")
    assert f"Categories: {', '.join(map(str, sorted(answers[:, 0])))}." in frame.attrs["summary"]


@pytest.mark.parametrize(
    "scale", [(-1, 1), (-1, 0, 1), (-3, -1, 0, 1, 2, 3), (0, 5, 10), (1, 2, 5)]
)
def test_scales_with_two_poles_or_with_gaps_are_read(scale):
    answers = np.transpose([scale, scale])
    np.testing.assert_array_equal(read_responses(answers, ordinal=True), answers)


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
        for source in (path, truth, long):
            np.testing.assert_array_equal(read_responses(source), truth)


def test_the_four_timss_files_hold_the_same_answers(shared):
    data = shared / "data"
    with pytest.raises(InputError, match=r"'girl'.* --items M041052:M031172"):
        read_responses(data / "binary/timss07_g4_aut_booklets.csv")
    truth = pd.read_csv(data / "binary/timss07_g4_aut_booklets.csv").iloc[:, 3:]
    for name, options in {
        "binary/timss07_g4_aut_booklets.csv": {"items": "M*"},
        "formats/timss07.sav": {"items": "M*"},
        "formats/timss07_long_irw.csv": {},
        "formats/timss07_fixed.dat": {"columns": "id=1-8,items=10-34"},
    }.items():
        frame = read_responses(data / name, **options)
        np.testing.assert_array_equal(frame, truth)
        assert frame.index[0].lstrip("0") == "10110"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("binary/pirls11_missing9.csv", {}, "'country'.* --items"),
        ("binary/pirls11_missing9.csv", {"items": "R31*"}, "'R31G04C': '9'.* --missing"),
        ("binary/aggression_long.csv", {}, "--long"),
        ("formats/spelling.xlsx", {}, "'male'.* --items infidelity:girder"),
        ("formats/conquest_ex1.dat", {}, "--columns"),
        ("formats/conquest_ex1.dat", {"columns": "id=1-5,items=12-23"}, "--key"),
        ("ordinal/neo_pi_r_dolan.csv", {"ordinal": True}, "row 11, column 'O13': '3.76'"),
    ],
)
def test_real_files_are_not_misread_without_their_options(shared, name, options, message):
    with pytest.raises(InputError, match=message):
        read_responses(shared / "data" / name, **options)
