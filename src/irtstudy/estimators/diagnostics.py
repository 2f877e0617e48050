"""Stan's classic split R-hat and effective sample size, for many parameters at once.

Draws are shaped (chains, draws, parameters). The values are those of arviz-stats (`split` and
`mean`), whose import alone takes longer than several of the study's fits.
"""

import numpy as np


def split_rhat(draws: np.ndarray) -> np.ndarray:
    within, pooled = _variances(_halves(draws))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(pooled / within)


def effective_sample_size(draws: np.ndarray) -> np.ndarray:
    """By Geyer's initial monotone sequence."""
    halves = _halves(draws)
    _, n_chains, _, length = halves.shape
    size = 2 * n_chains * length
    within, pooled = _variances(halves)
    spectrum = np.fft.rfft(halves - halves.mean(axis=3, keepdims=True), 2 * length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=(1, 2))
    autocovariance = np.fft.irfft(power)[:, :length] / length
    with np.errstate(divide="ignore", invalid="ignore"):
        correlation = 1 - (within[:, None] - autocovariance) / pooled[:, None]
    correlation[:, 0] = 1
    n_pairs = max(1, (length - 1) // 2)
    even = correlation[:, 0 : 2 * n_pairs : 2]
    pairs = even + correlation[:, 1 : 2 * n_pairs : 2]
    counted = np.logical_and.accumulate(pairs > 0, axis=1)
    counted[:, -1] = False
    time = 2 * np.sum(np.minimum.accumulate(pairs, axis=1), axis=1, where=counted) - 1
    # The next even lag lowers the estimator's variance for antithetic chains.
    time += np.maximum(even[np.arange(len(even)), counted.sum(axis=1)], 0)
    return np.where(pooled > 0, size / np.maximum(time, 1 / np.log10(size)), np.nan)


def _halves(draws: np.ndarray) -> np.ndarray:
    """Shaped (parameters, chains, 2, draws). An odd chain loses its middle draw."""
    series = draws.transpose(2, 0, 1)
    if draws.shape[1] % 2:
        series = np.delete(series, draws.shape[1] // 2, axis=2)
    return series.reshape(*series.shape[:2], 2, -1)


def _variances(halves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean variance within half-chains, and the estimate of the posterior's variance."""
    length = halves.shape[3]
    means = halves.mean(axis=3, keepdims=True)
    deviations = halves - means
    within = np.vecdot(deviations, deviations).mean(axis=(1, 2), dtype=float) / (length - 1)
    return within, within * (length - 1) / length + means.var(axis=(1, 2, 3), ddof=1, dtype=float)
