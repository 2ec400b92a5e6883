"""The active-set solver's memory, and the small algebra of the rows on the margin.

`basis` holds one direction in θ for each unknown. The first `free` of them keep every margin row on
the margin, and are orthonormal in w. Each of the others raises the score of one margin row by 1 and
leaves the rest. With no row on the margin, the last direction is b alone, which has no curvature.
A row joins or leaves in O(d²), so no system of equations is ever solved from scratch.
"""

from functools import cache
from math import sqrt
from typing import NamedTuple

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.svm.compiling import INLINE

OFFSET = 1e-6
"""Each row's margin is 1 plus up to this much, so that tied rows cannot make the solver cycle."""

VIOLATOR, CLEAR = 1.0, -1.0

_KEPT_OFFSETS = 1 << 15
_STATE = np.dtype(
    [(name, np.int64) for name in ("rows", "unknowns", "free", "steps")]
    + [(name, np.float64) for name in ("positive_cost", "negative_cost", "tolerance")],
    align=True,
)


class Workspace(NamedTuple):
    """One thread's buffers. Only the solver's kernels read or write them."""

    state: np.ndarray
    # For each row:
    z: np.ndarray
    margin: np.ndarray
    cost: np.ndarray
    slack: np.ndarray
    side: np.ndarray  # VIOLATOR, CLEAR, or 0 if on the margin or held out
    rate: np.ndarray  # z·step
    breakpoints: np.ndarray
    # For each unknown:
    centre: np.ndarray
    theta: np.ndarray
    pull: np.ndarray  # Σ cost·z over the violators
    step: np.ndarray
    scratch: np.ndarray
    basis: np.ndarray
    on_margin: np.ndarray  # the row that belongs to each direction past the free ones


def workspace(rows: int, columns: int) -> Workspace:
    """Buffers for any problem of up to this many rows and columns."""
    n, unknowns = (rows + 31) & ~31, columns + 1
    memory = np.empty((unknowns + 6) * n + 8)
    first = -memory.ctypes.data % 64 // 8  # a vector that straddles two cache lines loads at half speed
    by_row = memory[first : first + (unknowns + 6) * n].reshape(unknowns + 6, n)
    margin, cost, slack, side, rate, breakpoints = by_row[:6]
    margin[:] = 1 + OFFSET * offsets(n)
    centre, theta, pull, step, scratch = np.zeros((5, unknowns))
    return Workspace(
        np.zeros(1, _STATE),
        by_row[6:],
        margin,
        cost,
        slack,
        side,
        rate,
        breakpoints.view(np.int64),
        centre,
        theta,
        pull,
        step,
        scratch,
        np.empty((unknowns, unknowns)),
        np.empty(unknowns, np.int64),
    )


def offsets(n: int) -> np.ndarray:
    """Fixed numbers that pass for uniform on (0, 1). A regular sequence would tie with regular data."""
    return _first_offsets()[:n] if n <= _KEPT_OFFSETS else _split_mix(n)


@cache
def _first_offsets() -> np.ndarray:
    return _split_mix(_KEPT_OFFSETS)


def _split_mix(n: int) -> np.ndarray:
    """The SplitMix64 generator, from a seed of 0."""
    bits = np.arange(1, n + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return (bits >> 11) / 2.0**53


@kernel(**INLINE)
def padded(rows: int) -> int:
    """Loops run over whole vectors of rows; the extra rows have no cost."""
    return (rows + 31) & ~31


@kernel(**INLINE)
def reset_basis(space: Workspace) -> None:
    state = space.state[0]
    state.free = state.unknowns
    for slot in range(state.unknowns):
        for j in range(state.unknowns):
            space.basis[slot, j] = 1.0 if j == slot else 0.0


@kernel(**INLINE)
def _descent(space: Workspace, slot: int, penalty: float) -> float:
    """How fast the objective, over C, falls along one direction while no row changes side."""
    d = space.state[0].unknowns - 1
    total = space.basis[slot, d] * space.pull[d]
    for j in range(d):
        total += space.basis[slot, j] * (space.pull[j] - penalty * space.theta[j])
    return total


@kernel(**INLINE)
def aim_at_best_point(space: Workspace, C: float) -> float:
    """Set the step to the best point that keeps the margin rows there. Returns its curvature."""
    state = space.state[0]
    curvature = 0.0
    for slot in range(state.free):
        descent = _descent(space, slot, 1 / C)
        curvature += C * descent * descent
        for j in range(state.unknowns):
            space.step[j] = (space.step[j] if slot else 0.0) + C * descent * space.basis[slot, j]
    return curvature


@kernel(**INLINE)
def aim_intercept(space: Workspace) -> float:
    """Set the step to move b alone, downhill. Returns the slope."""
    d = space.state[0].unknowns - 1
    for j in range(d):
        space.step[j] = 0.0
    space.step[d] = 1.0 if space.pull[d] > 0 else -1.0
    return -abs(space.pull[d])


@kernel(**INLINE)
def worst_multiplier(space: Workspace, C: float, tolerance: float) -> tuple[int, float]:
    """The slot whose multiplier is furthest outside [0, cost] and the side its row should take, or -1."""
    state = space.state[0]
    worst, excess, side = -1, tolerance, CLEAR
    for slot in range(state.free, state.unknowns):
        multiplier = -_descent(space, slot, 1 / C)
        outside = max(-multiplier, multiplier - space.cost[space.on_margin[slot]])
        if outside > excess:
            worst, excess, side = slot, outside, CLEAR if multiplier < 0 else VIOLATOR
    return worst, side


@kernel(**INLINE)
def add_pull(space: Workspace, row: int, sign: float) -> None:
    weight = sign * space.cost[row]
    for j in range(space.state[0].unknowns):
        space.pull[j] += weight * space.z[j, row]


@kernel(**INLINE)
def join_margin(space: Workspace, row: int) -> None:
    state, basis, reach = space.state[0], space.basis, space.scratch
    unknowns, last = state.unknowns, state.free - 1
    if space.side[row] == VIOLATOR:
        add_pull(space, row, -1.0)
    space.side[row] = 0.0
    for slot in range(unknowns):
        total = 0.0
        for j in range(unknowns):
            total += basis[slot, j] * space.z[j, row]
        reach[slot] = total
    # Rotate the free directions until only the last moves this row. Givens rotations stay accurate
    # whatever the columns' scales. The direction of b alone has no length, and needs none.
    for slot in range(last if state.free < unknowns else 0):
        if reach[slot] != 0:
            length = sqrt(reach[slot] ** 2 + reach[slot + 1] ** 2)
            sine, cosine = reach[slot] / length, reach[slot + 1] / length
            for j in range(unknowns):
                this, following = basis[slot, j], basis[slot + 1, j]
                basis[slot, j] = cosine * this - sine * following
                basis[slot + 1, j] = sine * this + cosine * following
            reach[slot], reach[slot + 1] = 0.0, length
    scale = 1 / reach[last]
    for j in range(unknowns):
        basis[last, j] *= scale
    for slot in range(unknowns):
        if slot != last:
            for j in range(unknowns):
                basis[slot, j] -= reach[slot] * basis[last, j]
    space.on_margin[last] = row
    state.free = last


@kernel(**INLINE)
def leave_margin(space: Workspace, slot: int, side: float) -> None:
    state, basis = space.state[0], space.basis
    d, new = state.unknowns - 1, state.free
    row = space.on_margin[slot]
    space.side[row] = side if space.cost[row] > 0 else 0.0
    if side == VIOLATOR:
        add_pull(space, row, 1.0)
    if new == d:
        reset_basis(space)
        return
    space.on_margin[slot] = space.on_margin[new]
    for j in range(d + 1):
        basis[slot, j], basis[new, j] = basis[new, j], basis[slot, j]
    state.free = new + 1
    for _ in range(2):  # Gram-Schmidt needs a second pass after cancellation
        for other in range(new):
            overlap = 0.0
            for j in range(d):
                overlap += basis[other, j] * basis[new, j]
            for j in range(d + 1):
                basis[new, j] -= overlap * basis[other, j]
    length = 0.0
    for j in range(d):
        length += basis[new, j] ** 2
    scale = 1 / sqrt(length)
    for j in range(d + 1):
        basis[new, j] *= scale
