from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn.svm import SVC

from mlhet.core.svm import active_set
from mlhet.core.svm.active_set import fit_linear

KINDS = ["plain", "constant", "repeated", "binary", "zero costs", "huge column", "separable", "collinear"]


def objective(X, y, cost, w, b):
    return w @ w / 2 + cost @ np.maximum(0, 1 - y * (X @ w + b))


def lower_bound(X, y, cost, w):
    """A bound below the optimum that owes nothing to the solver, and is tight if w is optimal.

    ½v² is above each of its tangents. With a few tangents around w in its place, the problem is a
    linear programme, which HiGHS solves.
    """
    n, d = X.shape
    scale = np.maximum(X.std(axis=0), 1e-3)
    rows = y[:, None] * np.c_[(X - X.mean(axis=0)) / scale, np.ones(n)]
    spread = np.r_[0, 10.0 ** np.arange(-7, 1), -(10.0 ** np.arange(-7, 1))]
    touch = np.r_[w + spread[:, None] * (np.abs(w) + 1 / scale), np.zeros((1, d))]
    slopes = sparse.vstack([sparse.diags(point / scale) for point in touch])
    squares = sparse.vstack([sparse.eye(d)] * len(touch))
    constraints = sparse.bmat(
        [[-rows[:, :d], -rows[:, d:], -sparse.eye(n), None], [slopes, None, None, -squares]]
    )
    solve = partial(
        linprog,
        np.r_[np.zeros(d + 1), cost, np.ones(d)],
        constraints,
        np.r_[-np.ones(n), (touch**2).ravel() / 2],
        bounds=[(None, None)] * (d + 1) + [(0, None)] * (n + d),
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    return next(each.fun for each in (solve(method=m) for m in ("highs-ds", "highs-ipm")) if each.success)


def hard_problem(kind, seed, sizes=(3, 10, 40, 160, 400)):
    rng = np.random.default_rng([KINDS.index(kind), seed])
    n, d = rng.choice(sizes), rng.choice([1, 2, 3, 5, 12])
    X = rng.normal(size=(n, d))
    if kind == "binary":
        X = (X > 0.3).astype(float)
    if kind == "collinear":
        X[:, -1] = rng.choice([0, 2]) * X[:, 0] + 5
    noise = 0 if kind == "separable" else rng.choice([0.3, 3])
    y = np.where(X @ rng.normal(size=d) + noise * rng.normal(size=n) > 0, 1.0, -1.0)
    if kind == "constant":
        y = np.where(rng.random(n) < 0.75, 1.0, -1.0)
    cost = (rng.exponential(size=n) if rng.random() < 0.6 else np.ones(n)) * 10 ** rng.uniform(-3, 3)
    if kind == "repeated":
        again = rng.integers(max(n // 5, 2), size=n)
        X, y = X[again], y[again] * np.where(rng.random(n) < 0.2, -1, 1)
    if kind == "zero costs":
        cost[rng.random(n) < 0.5] = 0
    if kind == "huge column":
        X[:, rng.integers(d)] *= 1e7
        X += 3 * X.std(axis=0)
    return X, y, cost


def assert_optimal(X, y, cost, w, b):
    best = lower_bound(X, y, cost, w)
    assert objective(X, y, cost, w, b) - best <= 1e-5 * best + 1e-9 * cost.sum() + 1e-15


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("problems", [25, pytest.param(500, marks=pytest.mark.slow)])
def test_hard_problems_end_at_the_optimum(kind, problems):
    for seed in range(problems):
        X, y, cost = hard_problem(kind, seed)
        assert_optimal(X, y, cost, *fit_linear(X, y, cost))


@pytest.mark.parametrize("scale", [1e-9, 1e9])
@pytest.mark.parametrize("columns", [slice(1), slice(None)], ids=["one", "all"])
def test_columns_may_have_any_scale_up_to_the_stated_limit(scale, columns):
    for seed in range(10):
        X, y, cost = hard_problem("plain", seed, sizes=(10, 160))
        X[:, columns] *= scale
        assert_optimal(X, y, cost, *fit_linear(X, y, cost))


def test_the_oracle_rejects_a_rule_that_is_slightly_off():
    X, y, cost = hard_problem("plain", 0)
    w, b = fit_linear(X, y, cost)
    with pytest.raises(AssertionError):
        assert_optimal(X, y, cost, 1.02 * w, b)


@pytest.mark.parametrize("kind", KINDS)
def test_warm_starts_across_folds_and_costs_end_at_the_optimum(kind):
    space = active_set.workspace(400, 12)
    for seed in range(3):
        X, y, cost = hard_problem(kind, seed)
        w = np.ones(X.shape[1]) / X.std(axis=0).clip(1)
        active_set.load(space, np.ascontiguousarray(X.T), y)
        active_set.start_from(space, w, -2.0)
        for fold in range(3):
            training = cost * (np.arange(len(y)) % 3 != fold)
            active_set.set_costs(space, training)
            for C in (0.1, 10.0, 1.0):
                assert active_set.solve(space, C)
                b = active_set.read_rule(space, w)
                assert_optimal(X, y, C * training, w, b)


@pytest.mark.parametrize("C", [1e-4, 0.01, 1.0])
def test_the_rule_is_libsvms_even_where_many_intercepts_are_optimal(C):
    rng = np.random.default_rng(0)
    y = np.repeat([1.0, -1.0], 50)
    X = rng.normal(size=(100, 4)) + 0.4 * y[:, None]
    peer = SVC(kernel="linear", C=C, tol=1e-9).fit(X, y)
    w, b = fit_linear(X, y, np.full(100, C))
    assert w == pytest.approx(peer.coef_[0], abs=1e-4)
    assert b == pytest.approx(peer.intercept_[0], abs=1e-4)


@pytest.mark.parametrize("label", [1.0, -1.0])
@pytest.mark.parametrize("minority", [0, 20])
def test_a_constant_rule_is_exactly_constant(label, minority):
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = np.where(np.arange(200) < minority, -label, label)
    w, b = fit_linear(X, y, np.ones(200))
    assert (list(w), b) == ([0, 0], label)


def test_with_no_column_the_rule_is_the_costlier_label():
    w, b = fit_linear(np.empty((3, 0)), np.array([1, -1, -1]), np.array([3, 1, 1]))
    assert (w.size, b) == (0, 1)


@pytest.mark.parametrize("kind", KINDS)
def test_screening_many_rows_gives_the_optimum_of_solving_them_all(kind):
    for seed in range(6):
        X, y, cost = hard_problem(kind, seed, sizes=(5_000, 40_000))
        if seed % 2:
            order = np.argsort(y)
            X, y, cost = X[order], y[order], cost[order]
        space, w = active_set.workspace(*X.shape), np.empty(X.shape[1])
        active_set.load(space, np.ascontiguousarray(X.T), y)
        active_set.set_costs(space, cost)
        assert active_set.solve(space, 1.0)
        b = active_set.read_rule(space, w)
        assert objective(X, y, cost, *fit_linear(X, y, cost)) == pytest.approx(
            objective(X, y, cost, w, b), rel=5e-6, abs=1e-9 * cost.sum()
        )


def test_scores_and_counts_follow_the_rule():
    X, y, cost = hard_problem("plain", 0, sizes=[100])
    space, w = active_set.workspace(*X.shape), np.empty(X.shape[1])
    active_set.load(space, np.ascontiguousarray(X.T), y)
    active_set.set_costs(space, cost * (np.arange(100) >= 30))
    assert active_set.solve(space, 2.0)
    b = active_set.read_rule(space, w)
    assert [active_set.score(space, row) for row in range(100)] == pytest.approx(X @ w + b)
    assert active_set.count_correct(space, 5, 30) == np.sum((np.sign(X @ w + b) == y)[5:30])


@pytest.mark.parametrize("n", [50, 5000])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_values_that_cannot_be_used_are_an_error_and_never_a_rule(value, n):
    X, y, cost = hard_problem("plain", 0, sizes=[n])
    X[:, 0] *= value
    with pytest.raises((ValueError, active_set.NotConverged)):
        fit_linear(X, y, cost)
