import numpy as np
import pandas as pd
import pytest

from irtstudy import InputError
from tests.reading.exam import BODY, CLEAN, HEADER, NAN, TRUTH, recoded, with_column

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
    "R's row labels": CLEAN.removeprefix("id,"),
    "score out of": recoded("1.00 / 1", "0.00 / 1"),
    "long comment": with_column("note", "", '"Hard, long, unfair,\nand, well, dull, too"', "", ""),
    "dash": recoded("1", "0", "-"),
    "points": recoded("2.50", "0.00"),
    "remarks": with_column("Remarks", "ill", "", "", "late"),
    "class": with_column("Klasse", "7a", "7b", "7a", "7b"),
    "total": with_column("Total", 3, 1, 2, 1),
    "total of any name": with_column("Punkte", 3, 1, 2, 1),
    "fact coded like answers": with_column("Male", 0, 1, 1, 0),
    "constant fact": with_column("attempt", 1, 1, 1, 1),
    "weight": with_column("wt", 1.2, 0.8, 1.1, 0.9),
    "descriptions": f"{HEADER}\nNumber,First one,Second one,Third one,Last one\n{BODY}",
    "maximum points": f"{HEADER}\nPoints Possible,1,1,1,1\n{BODY}",
    "means": CLEAN + "Mean,1,0,1,1",
    "means without a label": CLEAN + "\n,0.5,0.33,0.67,0.5",
    "means with any label": CLEAN + "Medelvärde,50%,33%,67%,50%".replace("%", ".5%"),
    "footnote": CLEAN + "\nExported",
    "padded footnote": CLEAN + ",,,,\nExported on 3 May 2024,,,,",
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
    CLEAN.replace("q4", "Q1"): "the name of column 2, 5 is 'q1'",
    CLEAN.replace("q3", ""): "column 4 may or may not be items",
    "Exam\n\n" + CLEAN.replace("013,1,1", "\n013,1,x"): "row 7, column 'q2': 'x' is not 0 or 1",
    CLEAN.replace("013,1", "013,9"): "(?s)row 4, column 'q1': '9' .* missing='9'",
    CLEAN.replace("013,1,1,", "013,1,1"): "row 4: the header has 5 cells, not 4",
    CLEAN.replace("013,1", "013,1,1"): "row 4: the header has 5 cells, not 6",
    "Points,1,1,1,1\n" + CLEAN: "row 1 .* delete this row",
    CLEAN.replace("013", "Mean,.5,.3,1,.5\n013"): "row 4: 'Mean' is not a person",
    CLEAN.replace("013", "Group B\n013"): "row 4: the header has 5 cells, not 1",
    CLEAN + "Max,1,1,1,1": "row 6: 'Max' is not a person",
    with_column("repeater", 0, 1, 1, 0): "(?s)repeater may or may not be items.* items='q1:q4'",
    "id,dog,cat,boy\n1,1,0,1\n2,0,1,0": "(?s)boy may or may not be items.* items='dog:cat'",
    "id,a,girl,b\n1,1,0,1\n2,0,1,1": "(?s)girl may or may not be items.* items='a,b'",
    "id,a,b\n1,,\n2,,": "has no answers",
    (CLEAN + "\n" * 2**21 + "é,1,1,1,1").encode("cp1252"): "`encoding`",
    CLEAN.encode("utf-16-le"): "`encoding`",
}


@pytest.mark.parametrize("content", REFUSED, ids=REFUSED.values())
def test_a_doubtful_file_is_refused_with_the_place_and_cause(read, content):
    with pytest.raises(InputError, match=REFUSED[content]):
        read(content)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_accents(read, encoding):
    frame = read(CLEAN.replace("q1", "é").replace("007", "Zoë").encode(encoding))
    assert ("Read the text as cp1252" in frame.attrs["summary"]) == (encoding == "cp1252")
    assert (frame.index[0], frame.columns[0]) == ("Zoë", "é")


def test_another_encoding_can_be_named(read):
    assert read(CLEAN.replace("007", "Иван").encode("cp1251"), encoding="cp1251").index[0] == "Иван"


def test_an_open_quotation_mark_does_not_swallow_the_rows_below(read):
    with pytest.raises(InputError, match="row 3: a quotation mark is never closed"):
        read(with_column("note", "", '"late', "", ""), items="q*")
    closed = with_column("note", "", '"late,\nill"', "", "")
    pd.testing.assert_frame_equal(read(closed, items="q*"), TRUTH)


def test_fixed_width(read):
    frame = read("007 10x11\r\n012 0.x10\n\n013 11x 0\n020 00x01", columns="id=1-3,items=5-6,8-9")
    pd.testing.assert_frame_equal(frame, TRUTH.rename(columns=lambda q: q.replace("q", "item")))


def test_without_ids_an_empty_row_is_a_person_unless_it_trails(read):
    frame = read("a,b\n1,0\n,\n\n0,1\n,\n,\n")
    np.testing.assert_array_equal(frame, [[1, 0], [NAN, NAN], [0, 1]])
    assert list(frame.index) == [1, 2, 3]
