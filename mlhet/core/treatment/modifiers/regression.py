"""Least squares by projection. A *basis* is patients by orthonormal columns."""

import numpy as np

from mlhet.core.stats.whitening import orthonormal
from mlhet.core.treatment.trial.patients import Trial

_MOST_LEVERAGE = 0.9


def predicted(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    basis = basis.astype(values.dtype, copy=False)
    return basis @ (basis.T @ values)


def without(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The residuals."""
    explained = predicted(basis, values)
    return np.subtract(values, explained, out=explained)


def unexplained(basis: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """As `without`, for terms of about variance 1. One of which only rounding is left becomes 0."""
    terms = without(basis, terms)
    terms[:, np.einsum("ij,ij->j", terms, terms) < 1e-4 * len(terms)] = 0
    return terms


def leverage(basis: np.ndarray) -> np.ndarray:
    """The weight of each patient's own value in their prediction, kept clear of 1."""
    return np.minimum(np.einsum("ij,ij->i", basis, basis), _MOST_LEVERAGE)


def left_out(columns: np.ndarray, values: np.ndarray, trial: Trial) -> np.ndarray:
    """Each patient's values, as a regression on the columns predicts them from the other patients, or from
    the other clusters."""
    basis = orthonormal(columns)
    residuals = without(basis, values)
    if not trial.clusters:
        return values - (residuals.T / (1 - leverage(basis))).T
    errors = np.empty_like(residuals)
    for rows in np.split(np.argsort(trial.units, kind="stable"), np.cumsum(trial.clusters.sizes)[:-1]):
        # A cluster has a leverage in each direction of its own rows.
        directions, roots, _ = np.linalg.svd(basis[rows], full_matrices=False)
        leverages = np.minimum(roots**2, _MOST_LEVERAGE)
        added = (directions * (leverages / (1 - leverages))) @ (directions.T @ residuals[rows])
        errors[rows] = residuals[rows] + added
    return values - errors
