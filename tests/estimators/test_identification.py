import numpy as np
import pytest

from irtstudy import InputError, factor
from irtstudy.estimators.result import Status
from tests.estimators.factor_data import binary, fit_method


@pytest.mark.parametrize("method", ["mml", "ulsmv", "wlsmv", "pairwise", "stochastic_pairwise"])
@pytest.mark.parametrize(
    ("booklets", "loose"),
    [
        ([[0], [1], [2], [3], [4], [5]], (0, 1, 2, 3, 4, 5)),
        ([[0], [1, 2, 3, 4, 5]], (0,)),
        ([[0, 1], [2, 3, 4, 5]], (0, 1)),
        ([[0, 1], [1, 2], [3, 4, 5]], (0, 1, 2)),
        ([[0, 2, 4], [1, 3, 5]], (1, 3, 5)),
        ([[0, 1], [1, 2, 3], [3, 4, 5]], ()),
    ],
)
def test_slopes_that_the_booklets_leave_open_are_named(method, booklets, loose):
    complete = binary(1200, 6)
    responses = np.full_like(complete, np.nan)
    for number, items in enumerate(booklets):
        responses[number :: len(booklets), items] = complete[number :: len(booklets), items]
    fit = fit_method(method, responses)
    assert (fit.reason, fit.fault.items if fit.fault else ()) == (
        "not identified" if loose else "",
        loose,
    )


def test_unlinked_booklets_may_each_have_a_factor_but_not_share_one():
    responses = binary(1200, 6)
    responses[:600, :3] = responses[600:, 3:] = np.nan
    with pytest.raises(InputError, match=r"not identified at f \(items item4, item5, item6\)"):
        factor(responses, "f =~ item1 + item2 + item3 + item4 + item5 + item6")
    apart = "f =~ item1 + item2 + item3; g =~ item4 + item5 + item6; f ~~ 0*g"
    assert factor(responses, apart).status == Status.OK
