"""Statistics of stratified tables, whose counts are shaped (items, strata, groups, categories).

A pair has two groups: the reference, then the focal group.
"""

import numpy as np

from irtstudy.estimators.result import Estimate


def tabulate(strata: np.ndarray, group: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """From persons x items. A stratum of -1 leaves an answer out."""
    shape = scores.shape[1], strata.max(initial=0) + 2, group.max() + 1, max(scores.max() + 1, 2)
    tables = np.arange(shape[0]) * shape[1] + strata + 1
    cells = (tables * shape[2] + group[:, None]) * shape[3] + scores
    return np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)[:, 1:].astype(float)


def moments(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and sample variance over the last axis, which are 0 for want of persons."""
    codes, n = np.arange(counts.shape[-1]), counts.sum(axis=-1)
    total = counts @ codes
    variance = (n * (counts @ codes**2) - total**2) / np.maximum(n * (n - 1), 1)
    return total / np.maximum(n, 1), variance


def excess_scores(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's total score less its expectation given the margins, and their covariance."""
    n, (mean, variance) = counts.sum(axis=3), moments(counts.sum(axis=2))
    excess = (counts @ np.arange(counts.shape[3]) - n * mean[..., None]).sum(axis=1)
    weighted, shares = n * variance[..., None], n / np.maximum(n.sum(axis=2, keepdims=True), 1)
    return excess, weighted.sum(axis=1)[..., None] * np.eye(n.shape[2]) - weighted.mT @ shares


def chi_square(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The test of equal mean scores and its df, which are NaN where no groups can be compared.

    With two groups it is Mantel's test, and with two categories as well Mantel and Haenszel's.
    """
    excess, covariance = excess_scores(counts)
    variances, directions = np.linalg.eigh(covariance)
    is_tested = variances > 1e-6
    squares = (excess[:, None] @ directions)[:, 0] ** 2 / np.where(is_tested, variances, np.inf)
    df = np.where(is_tested.any(axis=1), is_tested.sum(axis=1), np.nan)
    return np.where(np.isnan(df), np.nan, squares.sum(axis=1)), df


@np.errstate(divide="ignore", invalid="ignore")
def mean_difference(pair: np.ndarray) -> Estimate:
    """Focal less reference, averaged over the focal members of the strata that hold both.

    Its variance is the hypergeometric one, which is given the margins.
    """
    n = pair.sum(axis=3)
    weights = n[..., 1] * (n[..., 0] > 0)
    weights /= weights.sum(axis=1, keepdims=True)
    differences = np.diff(moments(pair)[0])[..., 0]
    variances = moments(pair.sum(axis=2))[1] * (1 / np.maximum(n, 1)).sum(axis=2)
    sd = np.sqrt((weights**2 * variances).sum(axis=1))
    return Estimate.normal((weights * differences).sum(axis=1), sd)


@np.errstate(divide="ignore", invalid="ignore")
def log_odds_ratio(pair: np.ndarray) -> Estimate:
    """Of a higher score, reference over focal: Liu and Agresti's, pooled over the cuts.

    With a and b the focal counts below and above a cut, and c and d the reference's, the ratio is
    psi = sum(a d / n) / sum(b c / n). In a stratum, the terms (a d - psi b c) / n of cuts j <= s
    have the covariance (a_j d_s (f_s + g_j) + psi c_j b_s (g_s + f_j)) / 2 n^2, where f = a + psi b
    and g = d + psi c. With one cut, these are Mantel and Haenszel's ratio and the variance of
    Robins, Breslow and Greenland. A ratio of 0 or infinity gives NaN.
    """
    sizes = pair.sum(axis=3, keepdims=True)
    below = pair.cumsum(axis=3)[..., :-1]
    (c, a), (d, b) = np.moveaxis(below, 2, 0), np.moveaxis(sizes - below, 2, 0)
    n = np.maximum(sizes.sum(axis=2), 1)
    concordant, discordant = ((x / n).sum(axis=(1, 2)) for x in (a * d, b * c))
    ratio = np.where(concordant * discordant > 0, concordant / discordant, np.nan)
    psi = ratio[:, None, None]
    f, g = a + psi * b, d + psi * c
    # Sums over j <= s, which count each pair of different cuts twice.
    earlier = 2 * np.triu(np.ones((a.shape[2],) * 2)) - np.eye(a.shape[2])
    terms = d * (a @ earlier * f + a * g @ earlier) + psi * b * (c @ earlier * g + c * f @ earlier)
    sd = np.sqrt((terms / (2 * n**2)).sum(axis=(1, 2))) / concordant
    return Estimate.normal(np.log(ratio), sd)
