import numpy as np
import pytest

from irtstudy.numerics.jit import device, kernel
from irtstudy.numerics.mcmc.chain import STATISTICS, advance_for, metric_schedule, new_chain
from irtstudy.numerics.simd import WIDE, aligned_zeros


@device
def normal_density(sd, position, gradient):
    result = 0.0
    for at in range(len(sd)):
        gradient[at] = -position[at] / sd[at] ** 2
        result += position[at] * gradient[at] / 2
    return result


_advance = advance_for(normal_density)


@kernel
def advance(sd, chain, rng, until):
    _advance(sd, chain, rng, until)


def run(sd, stages, thin=1, start=0.0):
    free = aligned_zeros(WIDE)
    free[: len(sd)] = 1
    chain, rng = new_chain(free, 1000, stages[-1] - 1000, thin, 0.8), np.random.default_rng(4)
    chain.work.positions[0, : len(sd)] = start
    chain.work.gradients[0, : len(sd)] = -start / sd**2
    chain.work.log_densities[0] = -((start / sd) ** 2).sum() / 2
    for until in stages:
        advance(sd, chain, rng, until)
    return chain


def test_samples_a_normal_whose_scales_differ_widely():
    sd = np.geomspace(0.02, 50, 10)
    # So far out that the first trajectories' weights would overflow.
    chain = run(sd, [41_000], start=100.0)
    z = chain.draws[:, :10] / sd
    assert abs(z.mean(axis=0)).max() < 4.5 / np.sqrt(40_000)
    assert abs(z.std(axis=0) - 1).max() < 0.025
    assert abs((z**4).mean() - 3) < 0.08
    np.testing.assert_allclose(chain.work.scale[:10], sd, rtol=0.2)
    statistics = dict(zip(STATISTICS, chain.statistics.T, strict=True))
    assert 0.8 < statistics["acceptance"].mean() < 0.95
    assert statistics["energy"].mean() == pytest.approx(10, abs=0.15)
    assert not statistics["divergent"].any()
    assert not chain.draws[:, 10:].any()


def test_stages_and_thinning_do_not_change_the_chain():
    sd = np.ones(3)
    whole = run(sd, [1101])
    np.testing.assert_equal(run(sd, [1, 99, 1000, 1101], thin=5).draws, whole.draws[::5])


@pytest.mark.parametrize(
    ("warmup", "first", "ends"),
    [
        (1000, 75, [100, 150, 250, 450, 950]),
        (5000, 75, [100, 150, 250, 450, 850, 1650, 4950]),
        (150, 75, [100]),
        (100, 15, [90]),
    ],
)
def test_metric_windows_are_stans(warmup, first, ends):
    schedule = metric_schedule(warmup)
    assert list(np.flatnonzero(schedule)) == list(range(first, ends[-1]))
    assert list(np.flatnonzero(schedule == 2) + 1) == ends
