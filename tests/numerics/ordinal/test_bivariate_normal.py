import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import multivariate_normal, norm

from irtstudy.numerics.jit import kernel
from irtstudy.numerics.ordinal import bivariate_normal as bn

POINTS = np.array([-4, -2.2, -1.01, -1, -0.3, 0, 0.02, 0.3, 1, 1.003, 2.5, 5])


@kernel
def _grid(rows, columns, rho):
    grid = np.empty((4, len(rows), len(columns)))
    bn.fill_grid(rows, columns, rho, grid)
    bn.fill_slopes(rows, columns, rho, grid)
    return grid


def grid_at(rows, columns, rho):
    cuts = [np.concatenate([[-np.inf], points, [np.inf]]) for points in (rows, columns)]
    return _grid(*(np.column_stack([c, norm.cdf(c), norm.pdf(c)]) for c in cuts), float(rho))


@pytest.mark.parametrize("rho", [-0.999, -0.95, -0.6, -0.1, 0, 0.3, 0.47, 0.8, 0.99, 0.999])
def test_equals_scipy(rho):
    grid = grid_at(POINTS, POINTS, rho)[:, 1:-1, 1:-1]
    points = np.stack(np.meshgrid(POINTS, POINTS, indexing="ij"), axis=-1)
    truth = multivariate_normal(cov=[[1, rho], [rho, 1]])
    np.testing.assert_allclose(grid[bn.CDF], truth.cdf(points), atol=1e-11, rtol=0)
    np.testing.assert_allclose(grid[bn.DENSITY], truth.pdf(points), atol=1e-11, rtol=1e-9)


def test_equals_the_integral_of_the_conditional_distribution():
    truth = quad(lambda x: norm.pdf(x) * norm.cdf((0.4 + 0.7 * x) / np.sqrt(0.51)), -np.inf, -1)[0]
    assert grid_at([-1], [0.4], -0.7)[bn.CDF, 1, 1] == pytest.approx(truth, abs=1e-10)


@pytest.mark.parametrize("rho", [-0.9, 0, 0.5])
def test_slopes_equal_finite_differences_also_on_the_infinite_border(rho):
    def cdf(row=0.0, column=0.0, change=0.0):
        return grid_at(POINTS + row, POINTS[:5] + column, rho + change)[bn.CDF]

    grid = grid_at(POINTS, POINTS[:5], rho)
    for layer, name in [(bn.BY_ROW, "row"), (bn.BY_COLUMN, "column"), (bn.DENSITY, "change")]:
        difference = (cdf(**{name: 1e-5}) - cdf(**{name: -1e-5})) / 2e-5
        np.testing.assert_allclose(grid[layer], difference, atol=1e-8)
