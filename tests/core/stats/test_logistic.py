import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from mlhet.core.stats.logistic import fit_logistic


def data(seed, n=300, width=4):
    random = np.random.default_rng(seed)
    design = np.column_stack([np.ones(n), random.normal(size=(n, width - 1))])
    return design, (random.random(n) < expit(design @ random.normal(size=width))).astype(float), random


@pytest.mark.parametrize(("n", "ridge"), [(300, 0.0), (300, 2.5), (20_000, 0.0)])
def test_agrees_with_scikit_learn(n, ridge):
    design, outcome, random = data(0, n)
    weights = random.exponential(size=n)
    peer = LogisticRegression(C=1 / (ridge or 1e-14), solver="newton-cholesky", tol=1e-12)
    peer.fit(design[:, 1:], outcome, sample_weight=weights)
    fit = fit_logistic(design, outcome, weights=weights, ridge=ridge * np.array([0, 1, 1, 1]))
    assert fit.converged and fit.coefficients == approx([*peer.intercept_, *peer.coef_[0]], abs=1e-7)


def test_a_two_by_two_table_has_the_textbook_odds_ratio_and_error():
    fit = fit_logistic(np.array([[1.0, 0], [1, 1]]), np.array([10 / 40, 15 / 20]), weights=np.array([40, 20]))
    assert fit.coefficients == approx(np.log([1 / 3, 9]))
    assert fit.covariance[1, 1] == approx(1 / 10 + 1 / 30 + 1 / 15 + 1 / 5)


@pytest.mark.parametrize("shift", [3, -30, 200])
def test_an_offset_moves_the_intercept(shift):
    design, outcome, _ = data(1)
    moved = fit_logistic(design, outcome, offset=np.full(300, float(shift)))
    assert moved.converged
    assert moved.coefficients + shift * np.eye(4)[0] == approx(fit_logistic(design, outcome).coefficients)


def test_units_and_repeated_columns_do_not_change_the_predictions():
    design, outcome, _ = data(2)
    other = np.column_stack([design * [1, 1e8, 1e-8, 1], design[:, 3], np.zeros(300)])
    fit = fit_logistic(other, outcome)
    assert other @ fit.coefficients == approx(design @ fit_logistic(design, outcome).coefficients, abs=1e-6)


def test_separation_is_reported():
    design, outcome, _ = data(3)
    assert not fit_logistic(design, design[:, 1] > 0).converged
    only_events = (outcome == 1) & (design[:, 1] > 1)
    assert not fit_logistic(np.column_stack([design, only_events]), outcome).converged
    assert fit_logistic(design, design[:, 1] > 0, ridge=1.0).converged


def test_nearly_collinear_columns_converge():
    design, outcome, _ = data(4, 5000, 2)
    x = design[:, 1]
    cubes = np.column_stack([design, np.maximum(x[:, None] - np.linspace(-1.6, 1.6, 16), 0) ** 3])
    fit = fit_logistic(cubes, outcome, weights=np.full(5000, 200.0))
    orthogonal = np.linalg.qr(cubes)[0]
    expected = orthogonal @ fit_logistic(orthogonal, outcome).coefficients
    assert fit.converged and cubes @ fit.coefficients == approx(expected, abs=1e-4)
