"""Groups and covariates that follow from the answers themselves, and would count them twice."""

import numpy as np

from irtstudy.calibration.booklets import is_routed
from irtstudy.calibration.groups.grouping import Groups
from irtstudy.errors import InputError

_SAME_AS_TOTAL, _FEW_LEVELS = 0.98, 6


def refuse_own_answers(answers: np.ndarray, groups: Groups) -> None:
    if len(groups.names) > 1 and is_routed(answers, groups.group):
        raise InputError(
            "--group: these groups were chosen by the persons' own answers, as pass and fail or "
            "the modules of a two-stage test are. As groups they would bias the results. Leave "
            "out --group: the model allows for routing by itself."
        )
    totals = np.nansum(answers, axis=1, dtype=float) if groups.terms else np.zeros(0)
    for name, values in groups.terms:
        levels, codes = np.unique(values, return_inverse=True)
        with np.errstate(invalid="ignore"):
            is_total = abs(np.corrcoef(values, totals)[0, 1]) > _SAME_AS_TOTAL
        if is_total or (len(levels) <= _FEW_LEVELS and is_routed(answers, codes)):
            raise InputError(
                f"--covariates: '{name}' follows from the persons' own answers, as a total or a "
                "module of a two-stage test does. It would bias the results, so leave it out."
            )
