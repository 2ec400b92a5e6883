"""Ridge regression, with the penalty that has the least leave-one-out error."""

from typing import NamedTuple

import numpy as np

from mlhet.core.stats.whitening import left_singular

PENALTIES = 10.0 ** np.arange(3, -4.1, -0.5)
"""Per row, for terms of about SD 1. The strongest comes first, and so wins a tie."""
_LEAST_UNEXPLAINED = 1e-9
"""A floor that prevents 0/0 for a row which is alone in its group, and so is fitted exactly."""


class RidgeFit(NamedTuple):
    means: np.ndarray
    """Each group's mean, adjusted to where every term is 0."""
    slopes: np.ndarray
    left_out: np.ndarray
    """Each row's prediction by the regression fitted without it, or without its whole unit."""
    penalty: float
    """The chosen λ, in: sum of squared errors + λ × sum of squared slopes."""


class Ridge:
    """A weighted ridge regression with a free mean for each group. One decomposition serves many outcomes.

    `terms` is rows by standardised columns. `group` holds codes from 0, such as arms or sites; without it
    there is one intercept. Rows with the same value of `units`, such as a cluster's, are left out together.
    """

    def __init__(
        self,
        terms: np.ndarray,
        group: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        units: np.ndarray | None = None,
    ) -> None:
        self.terms = terms
        self.group = np.zeros(len(terms), np.intp) if group is None else group
        self.weights = np.ones(len(terms)) if weights is None else weights / weights.mean()
        self.share = self.weights / np.bincount(self.group, self.weights)[self.group]
        self.centres = np.empty((self.group.max() + 1, terms.shape[1]))
        for centre, term in zip(self.centres.T, terms.T, strict=True):
            centre[:] = np.bincount(self.group, self.share * term)
        centred = self.centres.T.take(self.group, axis=1).T  # column by column in memory, as terms are
        np.subtract(terms, centred, out=centred)
        centred *= np.sqrt(self.weights)[:, None]
        self.eigenvalues, self.basis = left_singular(centred, size=1.0)
        self.shrinkage = self.eigenvalues[:, None] / (self.eigenvalues[:, None] + len(terms) * PENALTIES)
        del centred
        unexplained = self.basis**2 @ -self.shrinkage
        unexplained += 1 - self.share[:, None]
        self.unexplained = np.maximum(unexplained, _LEAST_UNEXPLAINED, out=unexplained)
        self.units = [] if units is None else [_UnitsOfOneSize(self, rows) for rows in _by_size(units)]

    def fit(self, outcome: np.ndarray) -> RidgeFit:
        means, root = np.bincount(self.group, self.share * outcome), np.sqrt(self.weights)
        target = (outcome - means[self.group]) * root
        projection = self.basis.T @ target
        residuals = self.basis @ (self.shrinkage * -projection[:, None])
        residuals += target[:, None]
        errors = residuals / self.unexplained
        for units in self.units:
            errors[units.rows] = units.errors(residuals)
        best = np.argmin(np.einsum("ij,ij->j", errors, errors))
        penalty = float(len(outcome) * PENALTIES[best])
        dual = self.basis @ (projection / (self.eigenvalues + penalty))
        slopes = self.terms.T @ (root * dual)  # `dual` sums to 0 in each group, so centring changes nothing
        return RidgeFit(means - self.centres @ slopes, slopes, outcome - errors[:, best] / root, penalty)


def _by_size(units: np.ndarray) -> list[np.ndarray]:
    """For each size of unit above 1, the rows of such units: units by rows."""
    _, unit, sizes = np.unique(units, return_inverse=True, return_counts=True)
    order = np.argsort(unit, kind="stable")
    return [order[sizes[unit[order]] == size].reshape(-1, size) for size in np.unique(sizes[sizes > 1])]


class _UnitsOfOneSize:
    """A left-out unit's errors are (I − H)⁻¹ times its residuals, for its block H of the hat matrix.

    H has no higher rank than the regression, so a large unit is solved within the span of its rows.
    """

    def __init__(self, ridge: Ridge, rows: np.ndarray) -> None:
        self.rows = rows
        groups = np.unique(ridge.group[rows])
        of_means = (ridge.group[rows][..., None] == groups) * np.sqrt(ridge.share[rows])[..., None]
        self.span, within = np.linalg.qr(np.concatenate([ridge.basis[rows], of_means], axis=2))
        shrinkage = np.vstack([ridge.shrinkage, np.ones((len(groups), len(PENALTIES)))])
        identity = np.eye(self.span.shape[2]) * (1 + _LEAST_UNEXPLAINED)
        self.unexplained = np.stack(
            [identity - (within * each) @ within.swapaxes(1, 2) for each in shrinkage.T], axis=1
        )

    def errors(self, residuals: np.ndarray) -> np.ndarray:
        """From rows by penalties, to units by their rows by penalties."""
        own = residuals[self.rows]
        within = own.swapaxes(1, 2) @ self.span
        added = np.linalg.solve(self.unexplained, within[..., None])[..., 0] - within
        return own + self.span @ added.swapaxes(1, 2)
