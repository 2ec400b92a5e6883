"""The active-set solver's exact line search.

Along the step, the objective's slope is `slope + curvature·t`, and it jumps by cost·|rate| at each
breakpoint t = slack/rate, where a row changes side. A breakpoint is stored as the bits of t with the
row's index in the lowest places. Such integers sort as t does, so one vectorised minimum finds both.
"""

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.svm.active_set_state import Workspace, add_pull, padded
from mlhet.core.svm.compiling import INLINE

_NEVER = int(np.float64(1e300).view(np.int64))
_ONE_BY_ONE = 16
"""Breakpoints taken by repeated minimum, before selection takes over. Most searches need one or two."""


@kernel(**INLINE)
def search_line(space: Workspace, slope: float, curvature: float) -> tuple[int, bool]:
    """Move θ to the lowest point along the step.

    Returns the row that stopped it, or -1, and whether any row changed side on the way.
    """
    state = space.state[0]
    n = padded(state.rows)
    index_bits = 31
    while index_bits < n - 1:
        index_bits = 2 * index_bits + 1
    if curvature == 0:
        slope += state.tolerance  # so that rounding cannot carry b past the last row

    nearest = _list_breakpoints(space, n, index_bits)
    row, passed = -1, 0
    while nearest < _NEVER & ~index_bits:
        candidate = nearest & index_bits
        rise = curvature * _time(nearest, index_bits)
        if slope + rise >= 0 and curvature > 0:
            break
        if slope + rise + _jump(space, candidate) >= 0:
            row = candidate
            break
        slope += _pass(space, candidate)
        passed += 1
        if passed == _ONE_BY_ONE:
            row, slope = _select(space, nearest, index_bits, slope, curvature)
            break
        nearest = _next_breakpoint(space, n, nearest)

    if row >= 0:
        t = max(space.slack[row] / space.rate[row], 0.0)
    else:
        t = -slope / curvature if curvature > 0 else 0.0
    for j in range(state.unknowns):
        space.theta[j] += t * space.step[j]
    for i in range(n):
        space.slack[i] -= t * space.rate[i]
    return row, passed > 0


@kernel(**INLINE)
def nearest_breakpoint(space: Workspace, sign: float) -> float:
    """The signed distance that b can move in one direction before a row changes side."""
    state = space.state[0]
    nearest = np.inf
    for i in range(state.rows):
        rate = sign * space.z[state.unknowns - 1, i]
        if space.side[i] * rate > 0:
            nearest = min(nearest, abs(space.slack[i]))
    return sign * nearest if nearest < np.inf else 0.0


@kernel(**INLINE)
def _list_breakpoints(space: Workspace, n: int, index_bits: int) -> int:
    """Fill in each row's rate and breakpoint, and return the nearest."""
    z, rate, step = space.z, space.rate, space.step
    d = space.state[0].unknowns - 1
    along = step[d]
    for i in range(n):
        rate[i] = along * z[d, i]
    for j in range(d):
        along = step[j]
        for i in range(n):
            rate[i] += along * z[j, i]
    nearest = _NEVER
    for i in range(n):
        bits = max(_bits(space.slack[i] / rate[i]), 0)
        bits = bits if space.side[i] * rate[i] > 0 else _NEVER
        space.breakpoints[i] = packed = bits & ~index_bits | i
        nearest = min(nearest, packed)
    return nearest


@kernel(**INLINE)
def _next_breakpoint(space: Workspace, n: int, last: int) -> int:
    nearest = _NEVER
    for i in range(n):
        packed = space.breakpoints[i]
        nearest = min(nearest, packed if packed > last else _NEVER)
    return nearest


@kernel(**INLINE)
def _bits(t: float) -> int:
    return int(np.float64(t).view(np.int64))


@kernel(**INLINE)
def _time(packed: int, index_bits: int) -> float:
    return np.int64(packed & ~index_bits).view(np.float64)


@kernel(**INLINE)
def _jump(space: Workspace, row: int) -> float:
    return space.cost[row] * abs(space.rate[row])


@kernel(**INLINE)
def _pass(space: Workspace, row: int) -> float:
    """Move a row to the other side, and return the slope's jump."""
    space.side[row] = -space.side[row]
    add_pull(space, row, space.side[row])
    return _jump(space, row)


@kernel(**INLINE)
def _select(
    space: Workspace, last: int, index_bits: int, slope: float, curvature: float
) -> tuple[int, float]:
    """Finish a long search in linear time, by weighted quickselect among the breakpoints after `last`."""
    points = space.breakpoints
    limit = _bits(-slope / curvature) if curvature > 0 else _NEVER & ~index_bits
    low = high = 0
    for i in range(space.state[0].rows):
        points[high] = packed = points[i]
        high += (last < packed) & (packed < limit)
    while low < high:
        middle = (low + high) // 2
        pivot, points[middle] = points[middle], points[high - 1]
        split = low
        for i in range(low, high - 1):  # a partition without branches
            packed = points[i]
            points[i], points[split] = points[split], packed
            split += packed < pivot
        points[high - 1] = points[split]
        before = slope + curvature * _time(pivot, index_bits)
        for i in range(low, split):
            before += _jump(space, points[i] & index_bits)
        if before >= 0:
            high = split
            continue
        for i in range(low, split):
            slope += _pass(space, points[i] & index_bits)
        row = pivot & index_bits
        if before + _jump(space, row) >= 0:
            return row, slope
        slope += _pass(space, row)
        low = split + 1
    return -1, slope
