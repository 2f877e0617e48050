import pandas as pd
import pytest

from irtstudy import InputError
from irtstudy.reading.reader import ResponseReader
from tests.reading.exam import CLEAN, TRUTH, with_column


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
        ({"id": "ids"}, "`id`: there is no 'ids'"),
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


def test_a_number_is_preferred_to_a_name_and_persons_may_share_half_a_name(read):
    sheet = "First name,Last name,Student ID,a,b\nMax,X,01,1,0\nMax,Y,02,0,1\nZoe,Z,03,1,1\n"
    assert list(read(sheet, items="a:b").index) == ["01", "02", "03"]
    no_id = sheet.replace("Student ID", "class").replace("Z,", "X,")
    assert list(read(no_id, items="a:b").index) == [1, 2, 3]
    with pytest.raises(InputError, match="row 5: 'KEY' is not a person"):
        read(sheet + ",KEY,99,1,1\n", items="a:b")


def test_an_answer_key_scores_letters(read):
    letters = "id,q1,q2,q3,q4\n007,A,c,c,D\n012,B,,C,e\n013,a,B,M,A\n020,D,A,B,d\n"
    for key in ("ABCD", "a, b, c, d", {"q4": "D", "q3": "C", "q2": "B", "Q1": "A"}):
        pd.testing.assert_frame_equal(read(letters, key=key), TRUTH)
    with pytest.raises(InputError, match="Give `key`"):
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
        with pytest.raises(InputError, match=r"order q10, q2, q1.* `items`"):
            read(shuffled, key="ABC", items=items)
    assert read(shuffled, key="ABC", items="q1,q2,q10").all(axis=None)
    assert read(shuffled, key={"q1": "A", "q2": "B", "q10": "C"}).all(axis=None)


def test_a_model_s_items_are_matched_by_name():
    reader = ResponseReader(TRUTH, ordinal=True, expected=["Q3", "q1", "q9"])
    assert (reader.items, reader.absent, reader.unexpected) == (["Q3", "q1"], ["q9"], ["q2", "q4"])
