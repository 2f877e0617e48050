"""The least-squares step through semopy, as an independent check on our own."""

import logging

import numpy as np
import pandas as pd
import semopy

from irtstudy.models.factor import FactorModel


class _WeightedModel(semopy.Model):
    """semopy would derive its weights from raw continuous data; this takes the polychorics'."""

    weights: np.ndarray

    def prepare_wls(self, obj: str, custom_w: object = None) -> None:
        self.inds_triu_sigma = np.triu_indices_from(self.mx_cov)
        self.mx_vech_s = self.mx_cov[self.inds_triu_sigma]
        self.mx_w_inv = self.weights[self.inds_triu_sigma]


def minimise(
    model: FactorModel, sample: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, list[float]]:
    """The least-squares structure, and the final loss."""
    start = model.start(sample)
    names = [f"x{item}" for item in range(model.n_items)]
    free = [
        f"f{f} =~ p{n}*x{i}"
        for n, (f, i) in enumerate(zip(model.factors, model.items, strict=True))
    ]
    labels = {
        pair: f"p{n}"
        for n, pair in enumerate(zip(model.left, model.right, strict=True), model.n_loadings)
    }
    lines = [
        *free,
        *(
            f"f{f} ~~ {labels.get((f, g), int(f == g))}*f{g}"
            for f, g in zip(*np.triu_indices(model.n_factors), strict=True)
        ),
        # The diagonal has no weight, so residual variances need no estimates.
        *(f"{name} ~~ 1*{name}" for name in names),
        *(f"START({value:.8f}) p{n}" for n, value in enumerate(start)),
    ]
    # semopy logs that no loading is fixed, though the factors' variances are.
    logging.disable(logging.WARNING)
    try:
        fitted = _WeightedModel("\n".join(lines))
    finally:
        logging.disable(logging.NOTSET)
    order = [names.index(name) for name in fitted.vars["observed"]]
    fitted.weights = weights[np.ix_(order, order)] / weights.mean()
    # semopy repairs a matrix that is not positive definite; a larger diagonal stops that.
    shifted = sample + (1 - np.linalg.eigvalsh(sample)[0]) * np.eye(model.n_items)
    result = fitted.fit(cov=pd.DataFrame(shifted, names, names), obj="DWLS", tol=1e-13)
    active = [name for name, parameter in fitted.parameters.items() if parameter.active]
    found = dict(zip(active, result.x, strict=True))
    return np.array([found[f"p{n}"] for n in range(model.size)]), [result.fun * weights.mean()]
