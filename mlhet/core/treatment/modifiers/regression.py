"""Least squares by projection. A *basis* is patients by orthonormal columns."""

import numpy as np


def orthonormal(columns: np.ndarray) -> np.ndarray:
    """A basis for all that the columns can predict."""
    squares, directions = np.linalg.eigh(columns.T @ columns)
    kept = squares > 1e-9 * squares.max()
    return columns @ (directions[:, kept] / np.sqrt(squares[kept]))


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
    return np.minimum(np.einsum("ij,ij->i", basis, basis), 0.9)


def left_out(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each patient's values, as a regression on the columns predicts them from the other patients."""
    basis = orthonormal(columns)
    return values - (without(basis, values).T / (1 - leverage(basis))).T
