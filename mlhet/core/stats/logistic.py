"""Logistic regression by Newton's method, for tall designs of up to a few thousand columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_MOST_STEPS = 60
_CELLS_AT_ONCE = 1 << 15
"""Rows are taken in pieces of about this many cells, which stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class LogisticFit:
    coefficients: np.ndarray
    information: np.ndarray
    """Minus the Hessian of the log likelihood, with the penalty."""
    converged: bool
    """False where the columns separate the outcomes, so that some coefficients grow without end."""

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the coefficients, if the rows are independent and the model holds."""
        return _solve(self.information, np.eye(len(self.coefficients)))


def fit_logistic(
    design: np.ndarray,
    outcome: np.ndarray,
    *,
    offset: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    ridge: float | np.ndarray = 0.0,
    start: np.ndarray | None = None,
) -> LogisticFit:
    """Maximise the log likelihood of `outcome` (0 or 1, or a share of `weights` rows) less ½ Σ ridge·β².

    `design` is rows by columns, and has a column of ones if an intercept is wanted. `ridge` is one number,
    or one for each column. Columns that repeat others share their coefficient. A good `start` saves steps.
    """
    width = design.shape[1]
    penalty = np.broadcast_to(np.asarray(ridge, dtype=float), width)
    rows = max(_CELLS_AT_ONCE // width, 2048)
    pieces = [slice(first, first + rows) for first in range(0, len(design), rows)]

    def loss_and_slopes(at: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        loss, score, information = float(penalty @ at**2) / 2, -penalty * at, np.diag(penalty)
        for piece in pieces:
            x, y = design[piece], outcome[piece]
            linear = x @ at if offset is None else x @ at + offset[piece]
            odds = np.exp(-np.abs(linear))  # of the less likely outcome, so that nothing overflows
            likelier = 1 / (1 + odds)
            losses = np.maximum(linear, 0) - y * linear - np.log(likelier)
            residuals = y - 0.5 - np.copysign(likelier - 0.5, linear)
            variances = odds * likelier * likelier
            if weights is not None:
                for each in (losses, residuals, variances):
                    each *= weights[piece]
            scaled = x.T * np.sqrt(variances)
            loss += float(losses.sum())
            score += residuals @ x
            information += scaled @ scaled.T
        return loss, score, information

    coefficients = np.zeros(width) if start is None else np.array(start, dtype=float)
    loss, score, information = loss_and_slopes(coefficients)
    # Under separation the likelihood levels off while the steps stay long. So the test of convergence is
    # how far a step moves the linear predictor, which is also free of the columns' units.
    for _ in range(_MOST_STEPS):
        step = _solve(information, score)
        moves = np.abs(design @ step)
        if moves.max(initial=0) < 1e-6:
            return LogisticFit(coefficients + step, information, converged=True)
        if step @ score < 1e-11 and moves.max() > 0.1:
            break
        step /= max(moves.mean() / 10, 1)  # a flat start gives a wild step
        for _ in range(30):
            trial = loss_and_slopes(coefficients + step)
            if trial[0] <= loss + 1e-10 * abs(loss):
                break
            step /= 2
        coefficients, (loss, score, information) = coefficients + step, trial
    return LogisticFit(coefficients, information, converged=False)


def _solve(information: np.ndarray, right: np.ndarray) -> np.ndarray:
    """With the diagonal scaled to 1 and raised by a trace, so that columns which repeat others do no harm."""
    scale = 1 / np.sqrt(np.maximum(information.diagonal(), 1e-200))
    scaled = information * scale * scale[:, None]
    scaled.flat[:: len(scale) + 1] += 1e-12
    return (np.linalg.solve(scaled, (right.T * scale).T).T * scale).T
