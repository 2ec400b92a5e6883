"""The ridge, the spline, the folds, standardising and whitening, each against a slow or outside answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import CubicSpline

from mlhet.core.stats.folds import deal_folds, each_fold, out_of_fold
from mlhet.core.stats.ridge import PENALTIES, Ridge
from mlhet.core.stats.splines import natural_spline, quantile_knots
from mlhet.core.stats.standardising import Scaling, standardise, standardised
from mlhet.core.stats.whitening import left_singular, orthonormal, whiten


@pytest.mark.parametrize("columns", [0, 4, 70])
@pytest.mark.parametrize("n_units", [None, 5, 30])
def test_the_ridge_is_the_best_of_refitting_without_each_unit(columns, n_units):
    rng, n = np.random.default_rng(columns), 60
    terms, group, weights = rng.normal(size=(n, columns)), rng.integers(3, size=n), rng.uniform(1, 3, n)
    outcome = terms[:, :2].sum(axis=1) + group + rng.normal(size=n)
    units = None if n_units is None else rng.integers(n_units, size=n)
    design, w = np.hstack([np.eye(3)[group], terms]), weights / weights.mean()

    def solve(rows, penalty):
        penalties = np.diag([0] * 3 + [n * penalty] * columns)
        weighted = design[rows].T * w[rows]
        return np.linalg.solve(weighted @ design[rows] + penalties, weighted @ outcome[rows])

    fold = np.arange(n) if units is None else units
    left_out = [out_of_fold(fold, lambda rows, held, p=p: design[held] @ solve(rows, p)) for p in PENALTIES]
    best = np.argmin([w @ (outcome - each) ** 2 for each in left_out])
    fit = Ridge(terms, group, weights, units).fit(outcome)
    assert_allclose(fit.left_out, left_out[best], atol=1e-4)
    assert_allclose([*fit.means, *fit.slopes], solve(np.arange(n), PENALTIES[best]), atol=1e-7)


def test_the_spline_spans_scipys_natural_splines_and_is_straight_beyond_its_knots():
    rng = np.random.default_rng(0)
    knots = quantile_knots(rng.lognormal(size=200), 5)
    x = np.linspace(knots[0], knots[-1], 50)
    wanted = CubicSpline(knots, rng.normal(size=5), bc_type="natural")(x)
    design = np.column_stack([np.ones(50), natural_spline(x, knots)])
    assert design.shape[1] == 5
    assert_allclose(design @ np.linalg.lstsq(design, wanted)[0], wanted, atol=1e-9)
    assert_allclose(np.diff(natural_spline(knots[-1] + np.arange(5), knots), 2, axis=0), 0, atol=1e-9)
    assert_allclose(natural_spline(1000 * x, 1000 * knots), 1000 * design[:, 1:], atol=1e-9)


def test_folds_spread_each_stratum_whatever_it_is_called():
    strata = np.random.default_rng(1).choice(3, 103, p=[0.1, 0.3, 0.6])
    fold = deal_folds(strata, 5, np.random.default_rng(0))
    assert all(np.ptp(np.bincount(fold[strata == each], minlength=5)) <= 1 for each in range(3))
    assert_array_equal(fold, deal_folds(np.array(["z", "a", "m"])[strata], 5, np.random.default_rng(0)))


def test_folds_keep_units_whole_and_spread_each_kind_of_unit():
    units = np.random.default_rng(2).permutation(np.repeat(np.arange(30), 4))
    strata = np.where(units < 10, 0, 1)
    strata[np.unique(units, return_index=True)[1][20:]] = 0  # ten units have both
    fold = deal_folds(strata, 5, np.random.default_rng(0), units)
    assert all(np.ptp(fold[units == each]) == 0 for each in range(30))
    for kind in range(3):
        assert_array_equal(np.bincount(fold[units // 10 == kind]), 8)


def test_each_row_is_predicted_once_from_all_the_other_folds():
    fold, y = np.array([7, 2, 7, 3, 2, 7]), np.arange(6.0)
    both = out_of_fold(fold, lambda rows, held: np.column_stack([y[held], np.full(len(held), y[rows].sum())]))
    assert_array_equal(both, [[0, 8], [1, 10], [2, 8], [3, 12], [4, 10], [5, 8]])
    assert each_fold(fold, lambda rows, held: held.tolist()) == [[1, 4], [3], [0, 2, 5]]


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_standardising_is_free_of_units_and_zeroes_constants_and_gaps(unit):
    x = np.random.default_rng(3).normal(5, 2, (41, 4))
    x[:, 1], x[:, 2], x[0, 3] = 0.1, 0, np.nan
    z = x * unit
    scaling = standardise(z)
    assert_allclose(z[:, 0], (x[:, 0] - x[:, 0].mean()) / x[:, 0].std())
    assert not z[:, 1:3].any()
    assert z[0, 3] == 0
    assert_allclose(scaling(x * unit)[1:], z[1:])
    assert_allclose(Scaling.standard(x * unit).centre, np.nanmean(x, axis=0) * unit)
    assert_allclose(standardised(x[:, 0] * unit), z[:, 0])


@pytest.mark.parametrize("shape", [(30, 5), (5, 30)])
def test_whitening_keeps_all_but_repeated_directions(shape):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    assert_allclose(left_singular(x)[0][::-1], np.linalg.svd(x)[1][:3] ** 2)
    assert_allclose(orthonormal(x) @ orthonormal(x).T @ x, x)
    assert orthonormal(x.astype(np.float32)).shape[1] == 3
    white, back = whiten(x)
    assert_allclose(white.T @ white / len(x), np.eye(3), atol=1e-12)
    assert_allclose(white @ back.T, x)
    assert whiten(1e-16 * x, size=1.0)[0].shape[1] == 0
