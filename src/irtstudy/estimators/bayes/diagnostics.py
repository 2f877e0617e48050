"""R-hat and effective sample size, classic and rank-normalised, for many parameters at once.

Draws are shaped (chains, draws, parameters). The values are those of arviz-stats, whose import
alone takes longer than several of the study's fits.
"""

from functools import cache
from statistics import NormalDist

import numpy as np

_TAILS = (0.05, 0.95)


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


def rank_diagnostics(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """R-hat, bulk ESS and tail ESS, as Vehtari et al. (2021) define them."""
    series = _halves(draws)
    shape = (len(series), len(draws), -1)
    series = series.reshape(len(series), -1)
    scores, ordered = _normal_scores(series)
    middle = ordered.shape[1] // 2
    median = ordered[:, middle - 1 : middle + 1].mean(axis=1, keepdims=True)
    folded = _normal_scores(np.abs(series - median))[0]
    if draws.shape[1] % 2:  # the tails' quantiles count the middle draws too
        ordered = np.sort(draws.reshape(-1, len(series)).T)
    tails = (series <= ordered[:, [int(p * (ordered.shape[1] - 1))]] for p in _TAILS)
    bulk, spread, *tail = (
        x.astype(np.float32, copy=False).reshape(shape).transpose(1, 2, 0)
        for x in (scores, folded, *tails)
    )
    return (
        np.maximum(split_rhat(bulk), split_rhat(spread)),
        effective_sample_size(bulk),
        np.minimum(*map(effective_sample_size, tail)),
    )


def _normal_scores(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The normal quantile of each value's rank in its row, and the sorted rows."""
    order, length = series.argsort(), series.shape[1]
    places = (order + np.arange(0, series.size, length)[:, None]).ravel()
    ordered = series.ravel().take(places).reshape(series.shape)
    is_new = np.ones(series.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=is_new[:, 1:])
    # A sampler repeats the draws that it stays at, and equal values share their mean rank.
    starts = np.flatnonzero(is_new)
    sizes = np.diff(starts, append=series.size)
    scores = np.empty(series.size, np.float32)
    scores[places] = _quantiles(length).take(2 * (starts % length) + sizes - 1).repeat(sizes)
    return scores.reshape(series.shape), ordered


@cache
def _quantiles(length: int) -> np.ndarray:
    """Blom's scores for the ranks 1, 1.5, 2 and so on."""
    shares = (np.arange(1, length + 0.5, 0.5) - 3 / 8) / (length + 1 / 4)
    return np.array(list(map(NormalDist().inv_cdf, shares)), np.float32)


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
