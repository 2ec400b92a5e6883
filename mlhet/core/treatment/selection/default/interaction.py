"""Does a candidate change which arm is better? A test for a qualitative interaction.

Permuting a candidate breaks every tie that it has to the outcome, also those that cannot improve a rule:
to the size of the noise, and to the size of the treatment effect. Where such a tie is strong, the permuted
gains vary too little, and chance looks like a gain. So the default test also asks for one of two signs:

- a *shift*: the candidate moves the effect in a way that no rescaling of it explains;
- a *reversal*: at some value of the candidate, the existing markers' advice does worse than its opposite.

Neither test assumes equal variances. Markers are standardised, and arrays are patients by columns.
"""

import math
from itertools import accumulate

import numpy as np

from mlhet.core.treatment.trial.baseline import left_singular

_EDGE = 0.05
"""A reversal counts only this far within a marker's values: at their very end a line extrapolates."""
_EFFECT_VARIES = 0.01
"""Unless the existing markers modify the effect at this level, it is taken as constant: chance variation
in it would make a rescaling look like a shift."""


class InteractionTest:
    """`curved` adds the shapes that a Gaussian rule can use."""

    def __init__(self, existing: np.ndarray, contrast: np.ndarray, curved: bool) -> None:
        self.existing, self.curved = existing, curved
        terms = np.hstack([existing, existing**2]) if curved else existing
        self.basis = _basis(terms)
        self.unexplained = _without(self.basis, contrast)
        varies = _score_p(terms - terms.mean(axis=0), contrast - contrast.mean()) < _EFFECT_VARIES
        self.effect = contrast - self.unexplained if varies else np.full(len(contrast), contrast.mean())
        self.advantage = np.where(self.effect >= 0, contrast, -contrast)

    def __call__(self, candidate: np.ndarray) -> float:
        degree = 3 if self.curved else 1
        return min(self._shift_p(candidate, degree), self._reversal_p(candidate, degree))

    def _shift_p(self, candidate: np.ndarray, degree: int) -> float:
        """A score test, with the rescalings among the nuisance terms."""
        n = len(candidate)
        tested = _without(self.basis, _powers(candidate, degree))
        rescalings = left_singular(_without(self.basis, self.effect[:, None] * tested))[1]
        if self.curved:
            products = (candidate[:, :, None] * self.existing[:, None, :]).reshape(n, -1)
            tested = np.hstack([tested, _without(self.basis, products[:, : min(n // 10, 100)])])
        return _score_p(_without(rescalings, tested), _without(rescalings, self.unexplained))

    def _reversal_p(self, candidate: np.ndarray, degree: int) -> float:
        """The advice's advantage must fall below 0 both in a regression and among the patients there.

        The regression alone would not do: where an effect levels off at 0, a line through it goes on falling.
        """
        fitted, errors, slopes = self._advantage_along(candidate, degree)
        lowest = np.min(fitted / errors)
        scores = np.maximum(-fitted, 0) * self.advantage
        if scores.sum() >= 0:
            return 1.0
        by_scheffe = chi_squared_tail(lowest**2, slopes)
        among_patients = chi_squared_tail(scores.sum() ** 2 / (scores @ scores), 1)
        return max(by_scheffe, among_patients) / 2

    def _advantage_along(self, candidate: np.ndarray, degree: int) -> tuple[np.ndarray, np.ndarray, int]:
        """A polynomial regression's fitted values, their sandwich errors, and its number of slopes."""
        n, shapes = len(candidate), _powers(candidate, degree)
        centre = shapes.mean(axis=0)
        variances, directions = _principal(shapes - centre)
        whiten = directions / np.sqrt(variances)
        weights = np.column_stack([np.full(n, 1 / n), np.dot(shapes - centre, whiten)])
        scores = weights * (self.advantage - self.advantage.mean())[:, None]
        inner = np.column_stack([np.clip(column, *_inner_range(column)) for column in candidate.T])
        points = np.column_stack([np.ones(n), np.dot(_powers(inner, degree) - centre, whiten)])
        spread = np.einsum("ij,ij->i", points @ (scores.T @ scores), points)
        return points @ (self.advantage @ weights), np.sqrt(np.maximum(spread, 1e-30)), len(variances)


def _score_p(terms: np.ndarray, residual: np.ndarray) -> float:
    """That `residual` is unrelated to `terms`, where both are free of the nuisance terms."""
    scores = terms * residual[:, None]
    variances, directions = _principal(scores)
    return chi_squared_tail(np.sum((scores.sum(axis=0) @ directions) ** 2 / variances), len(variances))


def _powers(columns: np.ndarray, degree: int) -> np.ndarray:
    return np.hstack(list(accumulate([columns] * degree, np.multiply)))


def _basis(columns: np.ndarray) -> np.ndarray:
    """Orthonormal, for the columns and a constant."""
    return left_singular(np.column_stack([np.ones(len(columns)), columns]))[1]


def _without(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - np.dot(basis, basis.T @ values)


def _principal(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The principal sums of squares that are more than rounding, and their directions."""
    variances, directions = np.linalg.eigh(columns.T @ columns)
    real = variances > 1e-9 * variances.max(initial=len(columns))
    return variances[real], directions[:, real]


def _inner_range(column: np.ndarray) -> tuple[float, float]:
    distinct = np.unique(column)
    outer = int(_EDGE * len(distinct))
    return distinct[outer], distinct[-1 - outer]


def chi_squared_tail(x: float, df: int) -> float:
    """The finite series for whole degrees of freedom, without the cost of importing SciPy."""
    if x <= 0 or df == 0:
        return 1.0
    powers = (df / 2 - k for k in range(1, df // 2 + 1))
    series = sum(math.exp(power * math.log(x / 2) - x / 2 - math.lgamma(power + 1)) for power in powers)
    return min(1.0, series + (math.erfc(math.sqrt(x / 2)) if df % 2 else 0.0))
