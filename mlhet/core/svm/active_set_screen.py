"""A large linear SVM as a small one, after Portnoy and Koenker's (1997) device for quantile regression.

Given a rough rule, only the rows near its margin are in doubt. Rows well clear are dropped, and each
class's deep violators are merged into one row at their mean. The hinge is convex, so the small
problem's objective is nowhere above the true one; where the two agree at its optimum, that is the
true optimum. A row's role is 0 if it is kept, 1 if merged and −1 if dropped.
"""

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.svm.compiling import INLINE, INNER


@kernel(**INLINE)
def _slack(X: np.ndarray, y: np.ndarray, rule: np.ndarray, i: int) -> float:
    score = rule[X.shape[1]]
    for j in range(X.shape[1]):
        score += X[i, j] * rule[j]
    return 1 - y[i] * score


@kernel(**INNER)
def assign_roles(X: np.ndarray, y: np.ndarray, rule: np.ndarray, width: float, roles: np.ndarray) -> None:
    """Keep the rows within `width` of the margin."""
    for i in range(len(X)):
        slack = _slack(X, y, rule, i)
        roles[i] = int(slack > width) - int(slack < -width)


def reduced_problem(
    X: np.ndarray, y: np.ndarray, cost: np.ndarray, roles: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    kept = np.flatnonzero(roles == 0)
    sums, totals = np.zeros((2, X.shape[1])), np.zeros(2)
    _sum_merged(X, y, cost, roles, sums, totals)
    means = sums / np.where(totals > 0, totals, 1)[:, None]
    return (
        np.vstack([X.take(kept, axis=0), means]),
        np.append(y[kept], [-1, 1]),
        np.append(cost[kept], totals),
    )


@kernel(**INNER)
def _sum_merged(
    X: np.ndarray, y: np.ndarray, cost: np.ndarray, roles: np.ndarray, sums: np.ndarray, totals: np.ndarray
) -> None:
    for i in range(len(X)):
        label, weight = int(y[i] > 0), cost[i] * max(roles[i], 0)
        totals[label] += weight
        for j in range(X.shape[1]):
            sums[label, j] += weight * X[i, j]


@kernel(**INNER)
def review(
    X: np.ndarray, y: np.ndarray, cost: np.ndarray, rule: np.ndarray, roles: np.ndarray
) -> tuple[float, float]:
    """The true objective, and at most how far the small problem's is below it.

    A merged or dropped row that is on the wrong side of the margin is kept from now on.
    """
    objective = gap = 0.0
    for j in range(X.shape[1]):
        objective += rule[j] ** 2 / 2
    for i in range(len(X)):
        slack = _slack(X, y, rule, i)
        objective += cost[i] * (slack + abs(slack)) / 2
        if roles[i] * slack < 0:
            gap += cost[i] * abs(slack)
            roles[i] = 0
    return objective, gap
