import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mlhet.core.errors import Cancelled
from mlhet.core.svm.smo import MAX_STEPS, decision_values, fit_svm
from mlhet.core.work import Work

KINDS = ["plain", "constant rule", "repeated rows", "binary markers", "zero weights"]


def problem(seed, kind="plain", gaussian=False, n=None):
    rng = np.random.default_rng(seed)
    n, p = n or rng.integers(10, 200), rng.integers(1, 8)
    x = rng.normal(size=(n, p))
    if kind == "repeated rows":
        x = x[rng.integers(n // 4, size=n)]
    if kind == "binary markers":
        x = (x > 0).astype(float)
    x = (x - x.mean(0)) / np.maximum(x.std(0), 1e-9)
    signal = 1.0 if kind == "constant rule" else x[:, 0]
    labels = np.where(signal + rng.normal(size=n) > 0, 1.0, -1.0)
    costs = rng.exponential(size=n) * 2.0 ** rng.integers(-6, 5)
    if kind == "zero weights":
        costs[rng.random(n) < 0.4] = 0
    return (rbf_kernel(x, gamma=2.0 ** rng.integers(-4, 3)) if gaussian else x @ x.T), labels, costs


def assert_optimal(gram, labels, costs, solution):
    """A feasible dual point bounds the optimum from below, whatever found it."""
    alpha = solution.coefficients * labels
    # Singular Gaussian matrices can use up the steps at a tight tolerance. The gap must hold all the same.
    assert solution.converged != (solution.steps == MAX_STEPS)
    assert np.all((alpha >= 0) & (alpha <= costs))
    assert abs(solution.coefficients.sum()) <= 1e-11 * costs.sum()
    fitted = gram @ solution.coefficients
    penalty = fitted @ solution.coefficients / 2
    primal = penalty + costs @ np.maximum(0, 1 - labels * (fitted + solution.intercept))
    dual = alpha.sum() - penalty
    assert primal - dual <= 1e-5 * dual + 1e-9 * costs.sum()


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 500), marks=pytest.mark.slow)])
def test_hard_problems_end_at_the_optimum(seeds, kind, gaussian):
    for seed in seeds:
        gram, labels, costs = problem(seed, kind, gaussian)
        assert_optimal(gram, labels, costs, fit_svm(gram, labels, costs, tolerance=1e-8))


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_svc_on_held_out_rows(seed, gaussian):
    gram, labels, costs = problem(seed, gaussian=gaussian, n=400)
    train, test = np.split(np.random.default_rng(seed).permutation(400), [300])
    ours = fit_svm(gram, labels[train], costs[train], rows=train, tolerance=1e-8)
    theirs = SVC(kernel="precomputed", tol=1e-8).fit(gram[np.ix_(train, train)], labels[train], costs[train])
    # LIBSVM keeps its kernel values in single precision.
    np.testing.assert_allclose(
        decision_values(gram, train, ours.coefficients, ours.intercept, test),
        theirs.decision_function(gram[np.ix_(test, train)]),
        atol=1e-3,
    )


def test_an_index_set_may_repeat_rows():
    gram, labels, costs = problem(1, gaussian=True, n=120)
    rows = np.random.default_rng(0).integers(120, size=120)
    solution = fit_svm(gram, labels[rows], costs[rows], rows=rows, tolerance=1e-8)
    assert_optimal(gram[np.ix_(rows, rows)], labels[rows], costs[rows], solution)


@pytest.mark.parametrize("seed", range(10))
def test_any_start_ends_at_the_optimum(seed):
    gram, labels, costs = problem(seed, "zero weights", gaussian=seed % 2)
    start = np.random.default_rng(seed).normal(size=len(labels))
    assert_optimal(gram, labels, costs, fit_svm(gram, labels, costs, start=start, tolerance=1e-8))


def test_a_problem_with_more_support_vectors_than_the_cache_holds():
    rng = np.random.default_rng(0)
    gram = rbf_kernel(rng.normal(size=(2400, 6)), gamma=2)
    labels, costs = rng.choice([-1.0, 1.0], 2400), np.ones(2400)
    assert_optimal(gram, labels, costs, fit_svm(gram, labels, costs, tolerance=1e-8))


def test_a_start_at_the_solution_takes_no_step():
    gram, labels, costs = problem(2, gaussian=True, n=300)
    cold = fit_svm(gram, labels, costs, tolerance=1e-6)
    assert cold.steps > 0
    assert fit_svm(gram, labels, costs, start=cold.coefficients).steps == 0


def test_the_cap_on_steps_is_reported():
    solution = fit_svm(*problem(3, n=100), max_steps=5)
    assert (solution.steps, solution.converged) == (5, False)


@pytest.mark.parametrize(
    ("labels", "costs", "intercept"), [([1, 1], [1, 1], 1), ([1, -1], [0, 1], -1), ([1, -1], [0, 0], 0)]
)
def test_cost_in_at_most_one_class_gives_a_constant_rule(labels, costs, intercept):
    solution = fit_svm(np.eye(2), labels, costs, start=[0.5, -0.5])
    assert (list(solution.coefficients), solution.intercept, solution.converged) == ([0, 0], intercept, True)


def test_no_rows():
    assert fit_svm(np.eye(2), [], 1.0, rows=[]).intercept == 0


def test_a_long_fit_can_be_cancelled(monkeypatch):
    monkeypatch.setattr("mlhet.core.svm.smo._ROW_STEPS_PER_SLICE", 1)
    work = Work()
    work.cancel()
    with pytest.raises(Cancelled):
        fit_svm(*problem(3, gaussian=True, n=100), tolerance=1e-10, work=work)


@pytest.mark.parametrize(
    "change", [{"labels": [0, 1]}, {"labels": [1]}, {"costs": -1}, {"costs": np.nan}, {"rows": [0, 2]}]
)
def test_arguments_that_the_kernel_would_misread_are_refused(change):
    with pytest.raises(ValueError, match=r"must|needs"):
        fit_svm(**{"gram": np.eye(2), "labels": [1, -1], "costs": 1, **change})
