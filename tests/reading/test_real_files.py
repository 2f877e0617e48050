import numpy as np
import pandas as pd
import pytest

from irtstudy import InputError, read_responses


def test_the_four_timss_files_hold_the_same_answers(shared):
    data = shared / "data"
    truth = pd.read_csv(data / "binary/timss07_g4_aut_booklets.csv").iloc[:, 3:]
    for name, options in {
        "binary/timss07_g4_aut_booklets.csv": {},
        "formats/timss07.sav": {},
        "formats/timss07_long_irw.csv": {},
        "formats/timss07_fixed.dat": {"columns": "id=1-8,items=10-34"},
    }.items():
        frame = read_responses(data / name, **options)
        np.testing.assert_array_equal(frame, truth)
        assert frame.index[0].lstrip("0") == "10110"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("binary/pirls11_missing9.csv", {}, "(?s)'R31G04C': '9'.* missing='9'"),
        ("binary/aggression_long.csv", {}, "`long`"),
        ("formats/conquest_ex1.dat", {}, "columns="),
        ("formats/conquest_ex1.dat", {"columns": "id=1-5,items=12-23"}, "`key`"),
        ("ordinal/neo_pi_r_dolan.csv", {"ordinal": True}, "row 11, column 'O13': '3.76'"),
    ],
)
def test_real_files_are_not_misread_without_their_options(shared, name, options, message):
    with pytest.raises(InputError, match=message):
        read_responses(shared / "data" / name, **options)
