"""Correlated columns as uncorrelated ones, with one rule for the directions that are only rounding.

The columns should be in like units, or standardised, since a direction is judged beside the largest.
"""

import numpy as np

_ROUNDING = {np.dtype(np.float64): 1e-10, np.dtype(np.float32): 1e-5}
"""A direction whose sum of squares is below this share of the largest one's is dropped."""


def principal_axes(columns: np.ndarray, size: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """The sum of squares along each axis, smallest first; and the axes, as columns by axes.

    Where the columns are what is left of something larger, `size` is the sum of squares of that. It tells
    that nothing at all is left but rounding.
    """
    gram = columns.T @ columns
    squares, axes = np.linalg.eigh(gram.astype(float, copy=False))
    kept = squares > _ROUNDING[gram.dtype] * squares.max(initial=size)
    return squares[kept], axes[:, kept]


def left_singular(columns: np.ndarray, size: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Squared singular values and left singular vectors, through the smaller Gram matrix."""
    if columns.shape[0] < columns.shape[1]:
        return principal_axes(columns.T, size)
    columns = columns.astype(float, copy=False)  # in single precision the vectors would not be orthogonal
    squares, axes = principal_axes(columns, size)
    return squares, columns @ (axes / np.sqrt(squares))


def orthonormal(columns: np.ndarray) -> np.ndarray:
    """Rows by orthonormal columns, which span all that these columns can predict."""
    return left_singular(columns)[1]


def whiten(centred: np.ndarray, size: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Uncorrelated columns of variance 1, and the matrix that leads back: `centred` is `white @ back.T`."""
    squares, axes = principal_axes(centred, size)
    sds = np.sqrt(squares / len(centred))
    return centred @ (axes / sds), axes * sds
