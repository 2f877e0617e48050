"""Arrays of answers as the estimators take them."""

import numpy as np

from irtstudy.models.irt import IrtModel, two_pl_model
from irtstudy.models.responses import Responses


def two_pl(answers: np.ndarray) -> tuple[Responses, IrtModel]:
    return Responses.right_or_wrong(answers), two_pl_model(answers.shape[1])
