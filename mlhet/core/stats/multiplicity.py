"""P-values adjusted for the number of tests."""

from collections.abc import Sequence

import numpy as np


def benjamini_hochberg(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Adjusted p-values: each is the lowest false discovery rate at which its test rejects."""
    p = np.asarray(p_values, dtype=float)
    descending = np.argsort(-p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[descending] = np.minimum.accumulate(p[descending] * len(p) / np.arange(len(p), 0, -1))
    return adjusted


def holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Adjusted p-values that bound the chance of any false finding. A NaN is no test, and stays NaN."""
    p = np.array(p_values, dtype=float)
    ascending = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[ascending] = np.maximum.accumulate(p[ascending] * np.arange(len(ascending), 0, -1)).clip(max=1)
    return p
