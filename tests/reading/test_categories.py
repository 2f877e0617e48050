import numpy as np
import pytest

from irtstudy import InputError, read_responses


def test_ordinal_categories(read):
    survey = "a,b,age\n1,5,30\n2,4,41\n3,{},52\n"
    options = {"ordinal": True, "items": "a,b"}
    np.testing.assert_array_equal(read(survey.format("3.0"), **options), [[1, 5], [2, 4], [3, 3]])
    for code, message in [(3.5, "not a whole"), (99, "missing='99'"), (9, "apart"), (-1, "apart")]:
        with pytest.raises(InputError, match=f"(?s)row 4, column 'b': .*{message}"):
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
    with pytest.raises(InputError, match=f"(?s)row {len(answers)}, .* missing='{code}'"):
        read_responses(answers, ordinal=True)
    frame = read_responses(answers, ordinal=True, missing="")
    assert f"Categories: {', '.join(map(str, sorted(answers[:, 0])))}." in frame.attrs["summary"]


@pytest.mark.parametrize(
    "scale", [(-1, 1), (-1, 0, 1), (-3, -1, 0, 1, 2, 3), (0, 5, 10), (1, 2, 5)]
)
def test_scales_with_two_poles_or_with_gaps_are_read(scale):
    answers = np.transpose([scale, scale])
    np.testing.assert_array_equal(read_responses(answers, ordinal=True), answers)
