"""The linear SVM of thousands of subjects and hundreds of features, from the few rows near its margin.

A smoothed hinge gives a rough rule in a few Newton steps, and the exact solver then needs only the rows
that the rule leaves in doubt. The rough rule decides the speed alone: the answer is checked on all rows.
"""

import numpy as np

from mlhet.core.svm.active_set import fit_linear
from mlhet.core.svm.active_set_screen import reduced_problem, review
from mlhet.core.work import Work

_LEAST_FEATURES = 40
"""With fewer, the exact solver is as quick on all rows."""
_WIDTHS = (1.5, 1, 0.6, 0.35, 0.2, 0.12, 0.08, 0.06)
"""Of the band about the margin in which the hinge is a parabola, at each step."""
_CURVATURE_ROWS_PER_FEATURE = 8
_KEPT_ROWS_PER_FEATURE = 2
"""Of each class. No more rows than features lie on the margin itself."""
_ROUNDS = 6


def fit_tall(x: np.ndarray, labels: np.ndarray, costs: np.ndarray, work: Work) -> tuple[np.ndarray, float]:
    """The weights and intercept that `fit_linear` gives, for standardised `x` and rows of both classes."""
    if x.shape[1] >= _LEAST_FEATURES:
        roles = _roles(_rough_slacks(x, labels, costs, work), labels, _KEPT_ROWS_PER_FEATURE * x.shape[1])
        for _ in range(_ROUNDS):
            weights, intercept = fit_linear(*reduced_problem(x, labels, costs, roles))
            if review(x, labels, costs, np.append(weights, intercept), roles)[1] == 0:
                return weights, intercept
            work.check()
    return fit_linear(x, labels, costs)


def _roles(slacks: np.ndarray, labels: np.ndarray, kept: int) -> np.ndarray:
    """As `reduced_problem` takes them. Both classes keep their nearest rows, which place the intercept."""
    roles = np.sign(slacks).astype(np.int8)
    for rows in np.flatnonzero(labels > 0), np.flatnonzero(labels < 0):
        roles[rows[np.argsort(np.abs(slacks[rows]))[:kept]]] = 0
    return roles


def _rough_slacks(x: np.ndarray, labels: np.ndarray, costs: np.ndarray, work: Work) -> np.ndarray:
    """1 − y·score for each row, near the optimum of the smoothed hinge. The curvature is a sample's."""
    n_features = x.shape[1]
    x = x.astype(np.float32)  # precise enough for a rough rule, and half the memory to read at each step
    weights, slacks = np.zeros(n_features), np.ones(len(x))
    for width in _WIDTHS:
        pulls = _pulls(slacks, costs, width) * labels
        near = np.flatnonzero(np.abs(slacks) < width)
        stride = len(near) // (_CURVATURE_ROWS_PER_FEATURE * n_features) + 1
        near = near[::stride]
        band = np.ones((len(near), n_features + 1), np.float32)
        band[:, :-1] = x[near]
        band *= np.sqrt(costs[near] * (stride / (2 * width)))[:, None]
        descent = np.append(pulls.astype(np.float32) @ x - weights, pulls.sum())
        step = np.linalg.solve(band.T @ band + np.eye(n_features + 1), descent)
        step, rates = step[:-1], labels * (x @ step[:-1].astype(np.float32) + step[-1])
        length = 1.0
        while length > 1e-3:  # halved while the objective is rising steeply where the step ends
            slope = (weights + length * step) @ step - _pulls(slacks - length * rates, costs, width) @ rates
            if slope <= (pulls @ (labels * rates) - weights @ step) / 2:
                break
            length /= 2
        weights += length * step
        slacks -= length * rates
        work.check()
    return slacks


def _pulls(slacks: np.ndarray, costs: np.ndarray, width: float) -> np.ndarray:
    """The slope of each row's smoothed loss."""
    return costs * np.clip(0.5 + slacks / (2 * width), 0, 1)
