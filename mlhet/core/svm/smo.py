"""The weighted SVM on a Gram matrix, by sequential minimal optimisation (Fan, Chen and Lin 2005).

It minimises ½‖w‖² + Σ costᵢ·max(0, 1 − yᵢ·f(xᵢ)), where f(x) = Σ coefficientᵢ·K(xᵢ, x) + intercept and the
intercept is not penalised. A coefficient is yᵢαᵢ, scikit-learn's `dual_coef_`; for a linear kernel
w = coefficients @ X[rows].

`fit_svm` checks its arguments and can be cancelled; `smo` is for inner loops. Folds, sites and
subsamples are index sets (`rows`) into one Gram matrix, which is only read, so threads can share it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.compiled import kernel
from mlhet.core.svm.compiling import PART, PLAIN
from mlhet.core.svm.smo_steps import cache_for, descend
from mlhet.core.work import Work

TOLERANCE = 1e-3
"""The largest violation of optimality that is left, in units of the margin: LIBSVM's `tol`."""
MAX_STEPS = 10_000_000

_ROW_STEPS_PER_SLICE = 200_000_000
_VIOLATION_LEFT_BY_ROUND = 0.1
_STEPS_PER_ROW_IN_ROUND = 30


@dataclass(frozen=True, eq=False)
class Solution:
    coefficients: np.ndarray
    """One for each of `rows`."""
    intercept: float
    steps: int
    converged: bool
    """False if `max_steps` ended the search. The caller must then tell the user."""


def fit_svm(
    gram: np.ndarray,
    labels: ArrayLike,
    costs: ArrayLike,
    *,
    rows: ArrayLike | None = None,
    start: ArrayLike | None = None,
    tolerance: float = TOLERANCE,
    max_steps: int = MAX_STEPS,
    work: Work | None = None,
) -> Solution:
    """`smo` with its arguments converted and checked, and in slices between which `work` can cancel it.

    `rows` defaults to all. `labels`, `costs` (or one cost for all) and `start` have an entry for each of
    `rows`. `start` is left as it is.
    """
    gram = np.ascontiguousarray(gram, dtype=np.float64)
    rows = np.arange(len(gram)) if rows is None else np.array(rows, dtype=np.int64)
    labels = np.array(labels, dtype=np.float64)
    costs = np.full(len(rows), costs, dtype=np.float64)
    coefficients = np.zeros(len(rows)) if start is None else np.array(start, dtype=np.float64)
    if gram.shape != (len(gram), len(gram)) or not ((rows >= 0) & (rows < len(gram))).all():
        raise ValueError("The Gram matrix must be square, and rows must be indices into it.")
    if not labels.shape == coefficients.shape == rows.shape or not (np.abs(labels) == 1).all():
        raise ValueError("Each row needs one label, -1 or 1, and one starting coefficient.")
    if not (np.isfinite(costs + coefficients + gram[rows, rows]) & (costs >= 0)).all():
        raise ValueError("The Gram matrix, the start and the costs must be finite, and no cost negative.")
    return smo_in_slices(gram, rows, labels, costs, coefficients, work, tolerance, max_steps)


def smo_in_slices(
    gram: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    coefficients: np.ndarray,
    work: Work | None,
    tolerance: float = TOLERANCE,
    max_steps: int = MAX_STEPS,
) -> Solution:
    """`fit_svm` without its checks, which take as long as a fit to 50 rows. The arguments are `smo`'s."""
    slice_steps = max(_ROW_STEPS_PER_SLICE // max(len(rows), 1), len(rows))
    steps = 0
    while True:
        allowed = min(slice_steps, max_steps - steps)
        intercept, taken, converged = smo(gram, rows, labels, costs, coefficients, tolerance, allowed)
        steps += taken
        if converged or steps >= max_steps:
            return Solution(coefficients, intercept, steps, converged)
        if work is not None:
            work.check()


@kernel()
def decision_values(
    gram: np.ndarray, rows: np.ndarray, coefficients: np.ndarray, intercept: float, targets: np.ndarray
) -> np.ndarray:
    """f at the columns `targets` (int64) of `gram`, for a model fitted on `rows`."""
    values = np.full(len(targets), intercept)
    for i in range(len(rows)):
        if coefficients[i] != 0:
            coefficient, row = coefficients[i], gram[rows[i]]
            for t in range(len(targets)):
                values[t] += coefficient * row[np.uint64(targets[t])]
    return values


def smo(
    gram: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    coefficients: np.ndarray,
    tolerance: float,
    max_steps: int,
) -> tuple[float, int, bool]:
    """Solve in place, and return (intercept, steps, converged). Nothing is checked.

    gram          symmetric, float64, C-contiguous
    rows          int64 indices into `gram`, in any order, repeats allowed
    labels        float64, -1 or 1, one for each of `rows`
    costs         float64, one for each of `rows`; a row of cost 0 takes no part
    coefficients  float64, one for each of `rows`: the start on entry, the solution on return. Zeros are a
                  cold start. Any start will do, since it is made feasible first; along a path of costs, the
                  last solution times the ratio of the costs is a good one.

    With cost in one class only, the coefficients are 0 and the intercept is that class's label.
    """
    n = len(rows)
    memory = np.zeros((9, n)), np.empty((3, n), np.int64), np.zeros(len(gram)), cache_for(n)
    return _solve(gram, rows, labels, costs, coefficients, float(tolerance), int(max_steps), *memory)


@kernel(**PLAIN)
def _solve(
    gram: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    coefficients: np.ndarray,
    tolerance: float,
    max_steps: int,
    numbers: np.ndarray,
    positions: np.ndarray,
    fitted: np.ndarray,
    cache: np.ndarray,
) -> tuple[float, int, bool]:
    n = len(rows)
    lower, upper, counted, residuals, packed = numbers[0], numbers[1], numbers[2], numbers[3], numbers[4:]
    active, packed_rows, slots = positions[0], positions[1], positions[2]
    for t in range(n):
        lower[t], upper[t] = min(labels[t] * costs[t], 0.0), max(labels[t] * costs[t], 0.0)
    _make_feasible(coefficients, lower, upper)

    # `fitted` is Σ counted·K for every column: whole rows of the matrix add faster than gathered ones.
    steps = 0
    while True:
        for t in range(n):
            if coefficients[t] != counted[t]:
                change, row, counted[t] = coefficients[t] - counted[t], gram[rows[t]], coefficients[t]
                for column in range(len(fitted)):
                    fitted[column] += change * row[column]
        highest, lowest = -np.inf, np.inf
        for t in range(n):
            residuals[t] = labels[t] - fitted[rows[t]]
            highest = max(highest, residuals[t] if coefficients[t] < upper[t] else -np.inf)
            lowest = min(lowest, residuals[t] if coefficients[t] > lower[t] else np.inf)
        violation = highest - lowest
        if not violation > max(tolerance, 0.0) or steps >= max_steps:
            break

        # Shrinking: a round works only on the rows that are in some violating pair, packed together.
        size = 0
        for t in range(n):
            rises = coefficients[t] < upper[t] and residuals[t] >= lowest
            if rises or (coefficients[t] > lower[t] and residuals[t] <= highest):
                active[size], packed_rows[size] = t, rows[t]
                packed[0, size], packed[1, size] = lower[t], upper[t]
                packed[2, size], packed[3, size] = coefficients[t], residuals[t]
                size += 1
        goal = max(tolerance, violation * _VIOLATION_LEFT_BY_ROUND)
        allowed = min(max_steps - steps, _STEPS_PER_ROW_IN_ROUND * size)
        steps += descend(gram, packed_rows[:size], packed, slots, cache, goal, allowed)
        for t in range(size):
            coefficients[active[t]] = packed[2, t]

    # Any intercept from `highest` to `lowest` is optimal; with cost in one class, one of them is infinite.
    if highest == -np.inf or lowest == np.inf:
        return (highest if highest > -np.inf else lowest if lowest < np.inf else 0.0), steps, True
    return (highest + lowest) / 2, steps, violation <= tolerance


@kernel(**PART)
def _make_feasible(coefficients: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    """Clip to the bounds, then scale the heavier class down until the coefficients sum to 0."""
    positive = negative = 0.0
    for t in range(len(coefficients)):
        coefficients[t] = min(max(coefficients[t], lower[t]), upper[t])
        positive += max(coefficients[t], 0.0)
        negative -= min(coefficients[t], 0.0)
    if abs(positive - negative) > 1e-13 * (positive + negative):
        ratio = min(positive, negative) / max(positive, negative)
        for t in range(len(coefficients)):
            if (coefficients[t] > 0) == (positive > negative):
                coefficients[t] *= ratio
