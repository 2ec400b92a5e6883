"""The weighted SVM on a Gram matrix, by sequential minimal optimisation (Fan, Chen and Lin 2005).

It minimises ½‖w‖² + Σ costᵢ·max(0, 1 − yᵢ·f(xᵢ)), where f(x) = Σ coefficientᵢ·K(xᵢ, x) + intercept and the
intercept is not penalised. A coefficient is yᵢαᵢ, scikit-learn's `dual_coef_`; for a linear kernel
w = coefficients @ X[rows].

From Python call `fit_svm`; from another kernel call `smo`. `decision_values` serves both. Folds, sites and
subsamples are index sets (`rows`) into one Gram matrix, which is only read, so threads can share it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.compiled import kernel
from mlhet.core.work import Work

TOLERANCE = 1e-3
"""The largest violation of optimality that is left, in units of the margin: LIBSVM's `tol`."""
MAX_STEPS = 10_000_000

_LEAST_CURVATURE = 1e-12
_ROW_STEPS_PER_SLICE = 100_000_000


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
    if gram.shape != (len(gram), len(gram)) or not np.all((rows >= 0) & (rows < len(gram))):
        raise ValueError("The Gram matrix must be square, and rows must be indices into it.")
    if not labels.shape == coefficients.shape == rows.shape or not np.all(np.abs(labels) == 1):
        raise ValueError("Each row needs one label, -1 or 1, and one starting coefficient.")
    if not np.all(np.isfinite(costs + coefficients + gram[rows, rows]) & (costs >= 0)):
        raise ValueError("The Gram matrix, the start and the costs must be finite, and no cost negative.")

    slice_steps = max(_ROW_STEPS_PER_SLICE // max(len(rows), 1), 10 * len(rows))
    steps = 0
    while True:
        allowed = min(slice_steps, max_steps - steps)
        intercept, taken, converged = smo(gram, rows, labels, costs, coefficients, float(tolerance), allowed)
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


@kernel()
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
    lower, upper, diagonal = np.empty(n), np.empty(n), np.empty(n)
    for t in range(n):
        lower[t], upper[t] = min(labels[t] * costs[t], 0.0), max(labels[t] * costs[t], 0.0)
        diagonal[t] = gram[rows[t], rows[t]]
    _make_feasible(coefficients, lower, upper)
    residuals = decision_values(gram, rows, coefficients, 0.0, rows)
    for t in range(n):
        residuals[t] = labels[t] - residuals[t]

    steps = 0
    while True:
        i, highest = -1, -np.inf
        for t in range(n):
            if coefficients[t] < upper[t] and residuals[t] > highest:
                i, highest = t, residuals[t]
        j, lowest, best, step = -1, np.inf, 0.0, 0.0
        first = gram[rows[i]] if n else residuals
        for t in range(n):
            if coefficients[t] > lower[t]:
                lowest = min(lowest, residuals[t])
                gap = highest - residuals[t]
                curvature = max(diagonal[i] + diagonal[t] - 2 * first[rows[t]], _LEAST_CURVATURE)
                if gap > 0 and gap * gap > best * curvature:
                    j, best, step = t, gap * gap / curvature, gap / curvature
        converged = highest - lowest <= tolerance
        if converged or steps >= max_steps:
            break
        steps += 1
        room_i, room_j = upper[i] - coefficients[i], coefficients[j] - lower[j]
        step = min(step, room_i, room_j)
        coefficients[i] = upper[i] if step == room_i else coefficients[i] + step
        coefficients[j] = lower[j] if step == room_j else coefficients[j] - step
        second = gram[rows[j]]
        for t in range(n):
            residuals[t] -= step * (first[rows[t]] - second[rows[t]])

    if highest == -np.inf or lowest == np.inf:
        return (highest if highest > -np.inf else lowest if lowest < np.inf else 0.0), steps, converged
    return (highest + lowest) / 2, steps, converged


@kernel()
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
