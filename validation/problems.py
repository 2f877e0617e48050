"""Arrays of answers as the estimators take them."""

import numpy as np

from irtstudy import DataSet
from irtstudy.models.catalogue import find_model
from irtstudy.models.irt import IrtModel, two_pl_model
from irtstudy.models.responses import Responses


def two_pl(answers: np.ndarray) -> tuple[Responses, IrtModel]:
    return Responses.right_or_wrong(answers), two_pl_model(answers.shape[1])


def as_generated(data: DataSet) -> tuple[Responses, IrtModel]:
    """A data set of the generator `irt`, under its own model."""
    counts = np.array(data.given["n_categories"])
    return Responses(data.responses, counts), find_model(data.given["model"]).build(counts)
