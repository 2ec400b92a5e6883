"""Columns brought to mean 0 and SD 1. A constant column becomes exactly 0, and so does a missing value."""

from dataclasses import dataclass

import numpy as np

_CONSTANT = 1e-11
"""An SD below this share of the mean is rounding."""


@dataclass(frozen=True, eq=False)
class Scaling:
    """What standardised some rows, to be applied to others."""

    centre: np.ndarray
    scale: np.ndarray
    """The SD; infinite for a constant column."""

    @classmethod
    def standard(cls, x: np.ndarray) -> "Scaling":
        return standardise(np.array(x, dtype=float))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return (x - self.centre) / self.scale


def standardised(x: np.ndarray) -> np.ndarray:
    """A standardised copy of one column, or of rows by columns."""
    copy = np.array(x, dtype=float)
    standardise(copy[:, None] if copy.ndim == 1 else copy)
    return copy


def standardise(x: np.ndarray) -> Scaling:
    """In place, for rows by columns that are too large to copy."""
    rows = max(len(x), 1)
    # BLAS is the faster, but would first copy single precision to double.
    means = np.full(len(x), 1 / rows) @ x if x.dtype == float else x.sum(axis=0, dtype=float) / rows
    if (gaps := np.isnan(means)).any():
        present = ~np.isnan(x[:, gaps])
        means[gaps] = np.nansum(x[:, gaps] / np.maximum(present.sum(axis=0), 1), axis=0)
        x[:, gaps] = np.where(present, x[:, gaps], means[gaps])
    x -= means.astype(x.dtype)
    sds = np.sqrt(np.einsum("ij,ij->j", x, x) / rows, dtype=float)
    if (extreme := (sds > 1e150) | (sds < 1e-150)).any():  # whose squares overflow or vanish
        sds[extreme] = np.hypot.reduce(x[:, extreme] / np.sqrt(rows), axis=0)
    sds[sds <= _CONSTANT * np.abs(means)] = np.inf
    x /= sds.astype(x.dtype)
    return Scaling(means, sds)
