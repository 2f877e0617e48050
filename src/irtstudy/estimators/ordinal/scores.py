"""Factor scores: each person's posterior mode under N(0, Phi), with the model taken as known."""

import numpy as np
from scipy.special import ndtr

from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.estimators.ordinal.threads import in_threads
from irtstudy.estimators.result import Runtime
from irtstudy.models.factor import FactorModel

_PERSONS_PER_TASK = 512
# In residual SDs. It stands for an infinite cut, and the normal's tail has not underflowed there.
_FAR = 35.0


def factor_scores(
    tables: PairTables, model: FactorModel, free: np.ndarray, runtime: Runtime
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Modes and SDs (from the curvature there) as persons x factors, and answers by person."""
    structure, thresholds = np.split(free, [model.size])
    loadings, phi = model.matrices(structure)
    residual_sd = np.sqrt(1 - model.implied(structure).diagonal())
    slopes, precision = loadings / residual_sd[:, None], np.linalg.inv(phi)
    cuts = tables.cuts(thresholds)[:, 0] / residual_sd[tables.item_of_slot]
    # A missing answer lies anywhere.
    lower = np.where(tables.is_answer, cuts, -np.inf)
    upper = np.where(tables.is_answer, np.roll(cuts, -1), np.inf)
    squares = np.einsum("if,ig->ifg", slopes, slopes).reshape(len(slopes), -1)
    used = np.flatnonzero(squares.any(axis=0))

    def score(slots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        low, high = lower[slots.T], upper[slots.T]
        mode = np.zeros((len(low), len(phi)))
        information = np.empty((len(low), *phi.shape))
        moving = np.arange(len(low))
        for _ in range(100):
            mean = mode[moving] @ slopes.T
            pull, curvature = _interval_derivatives(low[moving] - mean, high[moving] - mean)
            local = np.tile(precision, (len(moving), 1, 1))
            local.reshape(len(moving), -1)[:, used] += curvature @ squares[:, used]
            gradient = pull @ slopes - mode[moving] @ precision
            step = np.linalg.solve(local, gradient[..., None])[..., 0]
            information[moving] = local
            mode[moving] += step
            # Newton's next step would be about the square of this one.
            moving = moving[np.abs(step).max(axis=1) > 1e-3]
            if not len(moving):
                break
        variance = np.linalg.inv(information).diagonal(axis1=1, axis2=2)
        return mode, np.sqrt(variance), tables.is_answer[slots].sum(axis=0)

    modes, sds = np.empty((2, tables.n_persons, len(phi)), np.float32)
    answered, done = np.empty(tables.n_persons, int), 0
    for found in in_threads(score, tables.slots(_PERSONS_PER_TASK), runtime.cores):
        part = slice(done, done := done + len(found[0]))
        modes[part], sds[part], answered[part] = found
        runtime.progress(len(found[0]) / tables.n_persons)
    return modes, sds, answered


def _interval_derivatives(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and minus the curvature of log P(low < z + shift < high), at a shift of 0."""
    # Mirrored into the lower tail, the difference of two probabilities keeps its digits.
    mirrored = low > -high
    low, high = np.where(mirrored, -high, low), np.where(mirrored, -low, high)
    low, high = np.maximum(low, -_FAR), high.clip(1 - _FAR, _FAR)
    scale = np.sqrt(2 * np.pi) * (ndtr(high) - ndtr(low))
    at_low, at_high = np.exp(-(low**2) / 2) / scale, np.exp(-(high**2) / 2) / scale
    slope = at_low - at_high
    return np.where(mirrored, -slope, slope), slope**2 - low * at_low + high * at_high
