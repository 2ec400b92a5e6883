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


def adjusted_among(p_values: Sequence[float] | np.ndarray, tests: int) -> np.ndarray:
    """Benjamini and Hochberg's adjustment, where the tests that are not yet made count as p = 1."""
    return benjamini_hochberg([*p_values, *[1.0] * (tests - len(p_values))])[: len(p_values)]


def screened(first: np.ndarray, second: np.ndarray, passed: np.ndarray, tests: int) -> np.ndarray:
    """Adjusted p-values for findings that need two tests, of which the first is a screen that some `passed`.

    The first p is adjusted for all the `tests`, and the second only for those that passed or are not yet
    made. Both are ranked among the findings that stand in the end (Bogomolov and Heller 2013). If the first
    were ranked among all that pass the screen, each of those would ease the way for noise.
    """
    share = (np.count_nonzero(passed) + tests - len(first)) / tests
    return adjusted_among(np.maximum(first, second * np.where(passed, share, 1)), tests)
