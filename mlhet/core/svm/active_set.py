"""The weighted linear SVM for few columns, solved exactly by a primal active set.

    minimise  ½‖w‖² + C Σ cᵢ max(0, 1 − yᵢ(w·xᵢ + b))

From Python, call `fit_linear`. A compiled loop takes a `workspace` made once in Python, and calls

    load(space, columns, y)    new rows, as a (columns, rows) array; the rule starts at 0
    start_from(space, w, b)    optional: start at the rule of a similar problem
    set_costs(space, cost)     a cost of 0 holds a row out, so a fold is just another cost vector
    solve(space, C)            False if the step limit was reached: raise `NotConverged` in Python
    read_rule(space, w)        fills w and returns b
    score(space, row)          w·x + b of a loaded row, held out or not
    count_correct(space, first, last)    how many rows of a range get their own label

`set_costs` and `solve` may be repeated in any order after the first of each. They continue from the
last solution, so a neighbouring C or fold takes a few steps. Compare scores with `TIE`, not with 0.

With θ = (w, b) and zᵢ = yᵢ(xᵢ, 1), a row's slack is its margin less zᵢ·θ. Each row is a violator,
clear, or on the margin. docs/methods/solvers.md gives the steps.
"""

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.svm.active_set_screen import assign_roles, reduced_problem, review
from mlhet.core.svm.active_set_search import nearest_breakpoint, search_line
from mlhet.core.svm.active_set_state import (
    CLEAR,
    OFFSET,
    VIOLATOR,
    Workspace,
    aim_at_best_point,
    aim_intercept,
    join_margin,
    leave_margin,
    offsets,
    padded,
    reset_basis,
    workspace,
    worst_multiplier,
)
from mlhet.core.svm.compiling import INLINE, INNER

__all__ = [
    "TIE",
    "NotConverged",
    "Workspace",
    "count_correct",
    "fit_linear",
    "load",
    "read_rule",
    "score",
    "set_costs",
    "solve",
    "start_from",
    "workspace",
]

TIE = 10 * OFFSET
"""A score no further than this from 0 is a tie: its sign comes from the margins' offsets."""

_SCREENED_FROM = 4_000
_THINNING = 8


class NotConverged(RuntimeError):
    """The solver reached its step limit."""

    def __init__(self, message: str = "The SVM solver reached its step limit.") -> None:
        super().__init__(message)


@kernel(**INNER)
def load(space: Workspace, columns: np.ndarray, y: np.ndarray) -> None:
    """Take new rows: `columns[j, i]` is column j of row i, and y is ±1. They must fit the workspace."""
    d, n = columns.shape
    state = space.state[0]
    state.rows, state.unknowns = n, d + 1
    z = space.z
    for j in range(d):
        total = 0.0
        for i in range(n):
            total += columns[j, i]
        centre = space.centre[j] = total / n
        for i in range(n):
            z[j, i] = y[i] * (columns[j, i] - centre)
    for i in range(n):
        z[d, i] = y[i]
    for j in range(d + 1):
        space.theta[j] = 0.0
        for i in range(n, padded(n)):
            z[j, i] = 0.0
    for i in range(padded(n)):
        space.cost[i] = 0.0
    _restart(space)


@kernel(**INNER)
def start_from(space: Workspace, w: np.ndarray, b: float) -> None:
    """Move to a rule in the columns' own units. Call it between `load` and `set_costs`."""
    d = space.state[0].unknowns - 1
    for j in range(d):
        space.theta[j] = w[j]
        b += w[j] * space.centre[j]
    space.theta[d] = b
    _restart(space)


@kernel(**INLINE)
def _restart(space: Workspace) -> None:
    """Take the slacks afresh from θ, with no row on the margin."""
    state = space.state[0]
    n = padded(state.rows)
    for i in range(n):
        space.slack[i] = space.margin[i]
    for j in range(state.unknowns):
        theta = space.theta[j]
        for i in range(n):
            space.slack[i] -= theta * space.z[j, i]
    reset_basis(space)


@kernel(**INNER)
def set_costs(space: Workspace, cost: np.ndarray) -> None:
    """Give each loaded row a cost of 0 or more, and keep the rule."""
    state = space.state[0]
    n, d = state.rows, state.unknowns - 1
    costs, sides, slack, z = space.cost, space.side, space.slack, space.z
    for i in range(n):
        costs[i] = cost[i]
    total = balance = 0.0
    for i in range(padded(n)):
        total += costs[i]
        balance += costs[i] * z[d, i]
        side = VIOLATOR if slack[i] > 0 else CLEAR
        sides[i] = side * (costs[i] > 0)
    state.positive_cost, state.negative_cost = (total + balance) / 2, (total - balance) / 2
    state.tolerance = 1e-12 * total
    for slot in range(state.free, d + 1):
        sides[space.on_margin[slot]] = 0.0
    for j in range(d + 1):
        total = 0.0
        for i in range(padded(n)):
            total += costs[i] * (sides[i] > 0) * z[j, i]
        space.pull[j] = total


@kernel(**INNER)
def solve(space: Workspace, C: float) -> bool:
    """Move to the optimum for the costs times C. False means that the step limit came first."""
    state = space.state[0]
    unknowns = state.unknowns
    if min(state.positive_cost, state.negative_cost) <= state.tolerance:
        for j in range(unknowns):
            space.theta[j] = 0.0
        space.theta[unknowns - 1] = 1.0 if state.positive_cost > state.negative_cost else -1.0
        _restart(space)
        return True

    stationary = False
    for _ in range(1000 + 20 * unknowns * (unknowns + 50) + 2 * state.rows):
        if stationary or state.free == 0:
            slot, side = worst_multiplier(space, C, state.tolerance)
            if slot < 0:
                return True
            leave_margin(space, slot, side)
        if state.free == unknowns:
            slope, curvature = aim_intercept(space), 0.0
        else:
            curvature = aim_at_best_point(space, C)
            slope = -curvature
            if curvature == 0:
                stationary = True
                continue
        row, passed = search_line(space, slope, curvature)
        if row >= 0:
            join_margin(space, row)
        stationary = row < 0 and curvature > 0 and (not passed or state.free == 1)
        state.steps += 1
    return False


@kernel(**INLINE)
def _to_middle(space: Workspace) -> float:
    """What to add to b to reach the middle of its optimal values, which is the b that LIBSVM gives.

    With equal costs a whole interval can be optimal, and the solver stops at one end of it.
    """
    state = space.state[0]
    d = state.unknowns - 1
    if state.free != d or space.cost[space.on_margin[d]] <= state.tolerance:
        return 0.0
    row = space.on_margin[d]
    y = space.z[d, row]
    multiplier = -y * space.pull[d]
    is_clear = abs(multiplier) <= state.tolerance
    if is_clear or abs(multiplier - space.cost[row]) <= state.tolerance:
        return nearest_breakpoint(space, y if is_clear else -y) / 2
    return 0.0


@kernel(**INNER)
def read_rule(space: Workspace, w: np.ndarray) -> float:
    """Write the weights into the start of w and return b, both in the columns' own units."""
    d = space.state[0].unknowns - 1
    b = space.theta[d] + _to_middle(space)
    for j in range(d):
        w[j] = space.theta[j]
        b -= w[j] * space.centre[j]
    return b


@kernel(**INNER)
def score(space: Workspace, row: int) -> float:
    """w·x + b of a loaded row."""
    y = space.z[space.state[0].unknowns - 1, row]
    return y * (space.margin[row] - space.slack[row]) + _to_middle(space)


@kernel(**INNER)
def count_correct(space: Workspace, first: int, last: int) -> int:
    """How many of the rows from `first` up to `last` get their own label. A tie gets −1."""
    d = space.state[0].unknowns - 1
    threshold = TIE - _to_middle(space)
    count = 0
    for i in range(np.uint64(first), np.uint64(last)):
        y = space.z[d, i]
        count += (y * (space.margin[i] - space.slack[i]) > threshold) == (y > 0)
    return count


def fit_linear(X: np.ndarray, y: np.ndarray, cost: np.ndarray) -> tuple[np.ndarray, float]:
    """The optimal (w, b) for finite rows X, labels ±1 and costs of 0 or more.

    Where no rule beats giving every row one label, w is exactly 0 and b is ±1.
    """
    X, y, cost = (np.ascontiguousarray(each, dtype=float) for each in (X, y, cost))
    if X.ndim != 2 or not X.shape[:1] == y.shape == cost.shape:
        raise ValueError("X must be a matrix with one row for each label and each cost.")
    rule, objective = _optimum(X, y, cost)
    if not np.isfinite(objective):
        raise ValueError("X and the costs must be finite, and small enough to square.")
    if _constant_objective(y, cost) <= objective:
        return np.zeros(X.shape[1]), 1.0 if cost @ y > 0 else -1.0
    return rule[:-1], float(rule[-1])


def _constant_objective(y: np.ndarray, cost: np.ndarray) -> float:
    return float(cost.sum() - abs(cost @ y))


def _optimum(X: np.ndarray, y: np.ndarray, cost: np.ndarray) -> tuple[np.ndarray, float]:
    """(w, b) as one array, and its objective."""
    n, d = X.shape
    if n >= max(_SCREENED_FROM, 200 * d) and (found := _screened_optimum(X, y, cost)):
        return found
    rule = np.zeros(d + 1)
    _solve_all(X, y, cost, rule)
    return rule, review(X, y, cost, rule, np.zeros(n, np.int8))[0]


def _screened_optimum(X: np.ndarray, y: np.ndarray, cost: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Solve on the rows near the margin of a subsample's rule; None where that would save nothing."""
    n, d = X.shape
    few = np.arange(0, n - _THINNING + 1, _THINNING)
    few += (_THINNING * offsets(len(few))).astype(int)  # a fixed stride could fall in step with the labels
    some, their_y, their_cost = X.take(few, axis=0), y[few], _THINNING * cost[few]
    rule, objective = _optimum(some, their_y, their_cost)
    error = np.sqrt((d + 1) / len(few))
    if objective >= (1 - error) * _constant_objective(their_y, their_cost):
        return None  # a nearly constant rule has a whole class near its margin

    distances, band = np.abs(1 - their_y * (some @ rule[:-1] + rule[-1])), int(3 * error * len(few))
    roles = np.empty(n, np.int8)
    assign_roles(X, y, rule, np.partition(distances, band)[band], roles)
    while 3 * np.count_nonzero(roles) > n:
        _solve_all(*reduced_problem(X, y, cost, roles), rule)
        objective, gap = review(X, y, cost, rule, roles)
        if gap <= OFFSET * objective or not np.isfinite(objective):
            return rule, objective
    return None


def _solve_all(X: np.ndarray, y: np.ndarray, cost: np.ndarray, rule: np.ndarray) -> None:
    """Start at `rule`, which is (w, b), and overwrite it."""
    space = workspace(*X.shape)
    load(space, np.ascontiguousarray(X.T), y)
    if rule.any():
        start_from(space, rule, rule[-1])
    set_costs(space, cost)
    if not solve(space, 1.0):
        raise NotConverged
    rule[-1] = read_rule(space, rule)
