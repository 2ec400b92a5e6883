"""The inner loop of `smo.py`: steps on pairs of rows, written so that every pass over the rows is SIMD.

A row's residual is y − Σ coefficient·K. The optimum is reached when no row whose coefficient can rise has a
higher residual than a row whose coefficient can fall.
"""

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.svm.compiling import PART

_LEAST_CURVATURE = 1e-12
_CACHED_VALUES = 1 << 22
_LEAST_CACHED_ROWS = 64
_NO_ROW = -(1 << 63)


def cache_for(n: int) -> np.ndarray:
    """Room for the gathered Gram rows of any round on up to `n` rows."""
    return np.empty(min((n + 2) * n, max(_CACHED_VALUES, _LEAST_CACHED_ROWS * n)))


@kernel(**PART)
def descend(
    gram: np.ndarray,
    rows: np.ndarray,
    packed: np.ndarray,
    slots: np.ndarray,
    cache: np.ndarray,
    goal: float,
    max_steps: int,
) -> int:
    """Improve the coefficients in place until the worst violation is `goal`, and return the steps taken.

    `packed` has the rows' lower and upper bounds, coefficients and residuals, and room for their diagonal.
    There must be a violating pair. It also returns when its cache of gathered Gram rows is full.
    """
    n = len(rows)
    lower, upper, coefficients, residuals, diagonal = packed[0], packed[1], packed[2], packed[3], packed[4]
    room, used = min(n + 2, max(_CACHED_VALUES // n, _LEAST_CACHED_ROWS)), 0
    mask = 1
    while mask < n:
        mask = 2 * mask + 1
    top = _NO_ROW
    for t in range(n):
        slots[t], diagonal[t] = -1, gram[rows[t], rows[t]]
        top = max(top, _key(residuals[t], t, mask) if coefficients[t] < upper[t] else _NO_ROW)

    steps = 0
    while steps < max_steps and used + 2 <= room:
        i = top & mask
        if slots[i] < 0:
            slots[i], used = used, used + 1
            _gather(gram[rows[i]], rows, cache[slots[i] * n :])
        first, highest, own = cache[slots[i] * n :], residuals[i], diagonal[i]

        # The partner is the row with which the objective falls most: gap² / curvature.
        best = _NO_ROW
        for t in range(n):
            gap = highest - residuals[t]
            curvature = max(own + diagonal[t] - 2 * first[t], _LEAST_CURVATURE)
            key = _key(gap * abs(gap) / curvature, t, mask)
            best = max(best, key if coefficients[t] > lower[t] else _NO_ROW)
        j = best & mask
        if slots[j] < 0:
            slots[j], used = used, used + 1
            _gather(gram[rows[j]], rows, cache[slots[j] * n :])
        second = cache[slots[j] * n :]

        room_i, room_j = upper[i] - coefficients[i], coefficients[j] - lower[j]
        curvature = max(own + diagonal[j] - 2 * first[j], _LEAST_CURVATURE)
        step = max(min((highest - residuals[j]) / curvature, room_i, room_j), 0.0)
        coefficients[i] = upper[i] if step == room_i else min(coefficients[i] + step, upper[i])
        coefficients[j] = lower[j] if step == room_j else max(coefficients[j] - step, lower[j])
        steps += 1

        top = bottom = _NO_ROW
        for t in range(n):
            residuals[t] -= step * (first[t] - second[t])
            key = _key(residuals[t], t, mask)
            top = max(top, key if coefficients[t] < upper[t] else _NO_ROW)
            bottom = max(bottom, key ^ ~mask if coefficients[t] > lower[t] else _NO_ROW)
        if min(top, bottom) == _NO_ROW or residuals[top & mask] - residuals[bottom & mask] <= goal:
            break
    return steps


@kernel(**PART)
def _key(value: float, index: int, mask: int) -> int:
    """An integer that sorts as `value` does, with `index` in place of the bits under `mask`.

    LLVM vectorises the maximum of integers, but not the argmax of floats. Flipping the bits outside `mask`
    reverses the order.
    """
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & ~_NO_ROW)) & ~mask) | index  # type: ignore[return-value]


@kernel(**PART)
def _gather(row: np.ndarray, columns: np.ndarray, into: np.ndarray) -> None:
    for t in range(len(columns)):
        into[t] = row[np.uint64(columns[t])]  # an unsigned index spares the check for a negative one
