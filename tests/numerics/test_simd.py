import numpy as np

from irtstudy.numerics.jit import kernel
from irtstudy.numerics.simd import (
    LANES,
    WIDE,
    aligned_zeros,
    exp,
    largest,
    load,
    log,
    store,
    total,
    totals,
)


@kernel
def exp_and_log(x, exps, logs):
    for at in range(0, len(x), LANES):
        store(exps, at, exp(load(x, at, LANES)))
        store(logs, at, log(load(exps, at, LANES)))


@kernel
def reductions(x, row_totals):
    store(row_totals, 0, totals(x, 0))
    return total(load(x, 0, WIDE)), largest(load(x, 0, WIDE))


def test_exp_and_log_are_as_accurate_as_float32_allows():
    x, exps, logs = aligned_zeros(3, 16_000)
    x[:] = np.linspace(-80, 80, len(x))
    exp_and_log(x, exps, logs)
    allowed = 3e-7 + 1.2e-7 * abs(x)  # the argument's own rounding grows with it
    assert (abs(exps / np.exp(x.astype(float)) - 1) < allowed).all()
    assert (abs(logs - np.log(exps.astype(float))) < allowed).all()


def test_exp_stays_finite_and_passes_nan_on():
    x, exps, logs = aligned_zeros(3, LANES)
    x[:3] = 1e30, -1e30, np.nan
    exp_and_log(x, exps, logs)
    np.testing.assert_equal(exps[:3], [2.0**125, 2.0**-125, np.nan])


def test_reductions():
    x = np.random.default_rng(1).integers(-99, 99, LANES * LANES).astype(np.float32)
    row_totals = aligned_zeros(LANES)
    assert reductions(x, row_totals) == (x[:WIDE].sum(), x[:WIDE].max())
    np.testing.assert_equal(row_totals, x.reshape(LANES, LANES).sum(axis=1))
