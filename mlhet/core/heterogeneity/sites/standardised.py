"""Some rows of a table as if imputed and standardised, without a copy of them for each step.

A missing value stands at its column's mean. Every model of `het sites` has its own means and SDs, so
on a wide table these passes cost as much as the fits.
"""

import numpy as np

from mlhet.core.compiled import kernel

_VECTORISED = {"fastmath": {"reassoc", "contract"}}


@kernel()
def standardise(
    values: np.ndarray, rows: np.ndarray, first: int, block: np.ndarray, means: np.ndarray, scales: np.ndarray
) -> None:
    """Fill `block` from the columns that start at `first`, and `means` and `scales` with theirs.

    A scale is 1/SD, or 0 for a constant. No value is negative.
    """
    width = len(means)
    counts = np.zeros(width)
    for j in range(width):
        means[j] = scales[j] = 0.0
    for row in rows:
        x = values[row, first : first + width]
        for j in range(width):
            means[j] += 0.0 if np.isnan(x[j]) else x[j]
            counts[j] += 0.0 if np.isnan(x[j]) else 1.0
    for j in range(width):
        means[j] /= max(counts[j], 1.0)
    for row in rows:
        x = values[row, first : first + width]
        for j in range(width):
            scales[j] += _deviation(x[j], means[j]) ** 2
    for j in range(width):
        sd = np.sqrt(scales[j] / len(rows))
        scales[j] = 1 / sd if sd > 1e-11 * means[j] else 0.0
    for i in range(len(rows)):
        x, into = values[rows[i], first : first + width], block[i]
        for j in range(width):
            into[j] = _deviation(x[j], means[j]) * scales[j]


@kernel()
def sum_of_rows(values: np.ndarray, rows: np.ndarray, means: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """factors @ (values[rows] − means)."""
    total = np.zeros(len(means))
    for i in range(len(rows)):
        x, factor = values[rows[i]], factors[i]
        for j in range(len(means) if factor else 0):
            total[j] += factor * _deviation(x[j], means[j])
    return total


@kernel(**_VECTORISED)
def sum_of_columns(
    values: np.ndarray, rows: np.ndarray, means: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    """(values[rows] − means) @ factors."""
    totals = np.zeros(len(rows))
    for i in range(len(rows)):
        x, total = values[rows[i]], 0.0
        for j in range(len(means)):
            total += factors[j] * _deviation(x[j], means[j])
        totals[i] = total
    return totals


@kernel()
def _deviation(value: float, mean: float) -> float:
    return 0.0 if np.isnan(value) else value - mean
