import re

import numpy as np
import pandas as pd
import pytest

from irtstudy import InputError
from irtstudy.factor_analysis.specification import specify

BASE = "F =~ a + b + c\nG =~ c + d + e\n"


@pytest.mark.parametrize(
    "text",
    [
        BASE + "F ~~ 0*G",
        "F=~a+b+c; G=~c+d+e; G~~0 * F",
        "# title\r\n\r\nF =~ NA*a +  ! first\r\n  b\r\n  + c\r\n"
        "G =~\r\n C + d\r\nG =~ e\r\nF ~~ 1*F + 0.0*G",
    ],
)
def test_spellings_of_one_model(text, tmp_path):
    (tmp_path / "model.txt").write_text(text, "utf-8-sig")
    for spec in (specify(text), specify(tmp_path / "model.txt")):
        assert (spec.items, spec.factors) == (list("abcde"), ["F", "G"])
        assert spec.model.pattern.T.tolist() == [[1, 1, 1, 0, 0], [0, 0, 1, 1, 1]]
        assert spec.model.size == 6


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("F ~ G", "regression"),
        ("a ~ 1", "intercept"),
        ("a ~~ b", "residual"),
        ("a | t1", "threshold"),
        ("a ~*~ a", "scaling factor"),
        ("H <~ a + b", "composite"),
        ("x := 2*y", "defined parameter"),
        ("x == y", "equality"),
        ("x > 0", "inequality"),
        ("group: 1", "group or level"),
        ("H =~ F + G", "higher-order"),
        ("H =~ 1*a + b", "'1*a' is a fixed"),
        ("H =~ l*a + l*b", "labelled"),
        ("efa('x')*H =~ a + b", "exploratory"),
        ("F ~~ 0.5*G", "fixed away from 0"),
        ("F ~~ F", "variance other than 1"),
        ("F ~~ 0*Gg", "Did you mean 'G'"),
        ("F ~~ G; G ~~ 0*F", "both free and 0"),
        ("F =~ A", "already has"),
        ("H =~ a + b +", "lacks a name"),
        ("H = a + b", "not a statement"),
    ],
)
def test_what_is_not_fitted_is_refused_by_name_and_line(line, named):
    with pytest.raises(InputError, match=f"line 3: .*{re.escape(named)}"):
        specify(BASE + line)


def test_a_key_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "key.csv"
    rows = ["Item;Scale;Sign", "a;Warm;1", "b;warm;-1", ";;", "c;Cold;+", "a;Cold;-", "d;Dry;"]
    path.write_text("\r\n".join(rows), "utf-8-sig")
    spec = specify(path)
    assert spec.factors == ["Warm", "Cold", "Dry"]
    assert spec.model.pattern.T.tolist() == [[1, -1, 0, 0], [-1, 0, 1, 0], [0, 0, 0, 1]]
    assert specify(path, "cold:dry").items == ["c", "a", "d"]
    with pytest.raises(InputError, match=r"`factors`: there is no 'Wram'\. Did you mean 'Warm'"):
        specify(path, "Wram")


@pytest.mark.parametrize(
    ("key", "named"),
    [
        ({"name": ["F"], "item": ["a"]}, "needs the columns"),
        ({"scale": ["F", "F"], "item": ["a", "b"], "sign": [1, 0]}, "row 2: the sign '0'"),
        ({"scale": "F", "item": ["a", "b"], "Reversed": [0, 1]}, "'reversed' .* name it sign"),
        ({"scale": ["F", None], "item": ["a", "b"]}, "row 2: the scale is empty"),
        ({"scale": "F", "item": np.arange(601)}, "the limits are 600"),
    ],
)
def test_a_bad_key_is_refused(key, named):
    with pytest.raises(InputError, match=named):
        specify(pd.DataFrame(key))


def test_a_model_that_is_neither_a_file_nor_syntax():
    with pytest.raises(InputError, match="neither a file nor syntax"):
        specify("big5.txt")


def test_the_ipip_key(shared):
    pattern = specify(shared / "data/ordinal/ipip120_key.csv").model.pattern
    assert pattern.shape == (120, 30)
    assert (np.abs(pattern).sum(axis=0) == 4).all()
    assert (pattern < 0).sum() == (shared / "data/ordinal/ipip120_key.csv").read_text().count(",-")
