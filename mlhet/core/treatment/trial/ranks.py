"""Markers by their ranks, so that no result depends on a marker's scale: a value and its logarithm agree."""

import numpy as np


def mid_ranks(values: np.ndarray) -> np.ndarray:
    """For each column, the share of its values below each one, counting ties as half. NaN stays NaN."""
    columns = values.reshape(len(values), -1).T
    shares = np.full(columns.shape, np.nan)
    for column, share in zip(columns, shares, strict=True):
        ones, rows = np.count_nonzero(column == 1), len(column)
        if ones == np.count_nonzero(column):  # an indicator needs no sorting
            share[:] = np.where(column, rows - ones / 2, (rows - ones) / 2) / rows
            continue
        known = ~np.isnan(column)
        _, position, counts = np.unique(column[known], return_inverse=True, return_counts=True)
        share[known] = (np.cumsum(counts) - counts / 2)[position] / max(len(position), 1)
    return shares.T.reshape(values.shape)


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The standard normal quantile of each value's rank in its column. NaN stays NaN."""
    from scipy.special import ndtri  # here, so that `itr predict` starts without it

    return ndtri(mid_ranks(values))
