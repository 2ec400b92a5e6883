"""Does a candidate modify the treatment effect at all? A score test that allows unequal variances.

Permuting a candidate also breaks its tie to the size of the noise. Where that tie is strong, the
permuted gains vary too little and noise looks like a gain. A marker that improves the rule must modify
the effect, so the default test asks for both, and this half does not assume equal variances.
"""

import math

import numpy as np

from mlhet.core.treatment.permutation import split_candidate


def interaction_p(existing: np.ndarray, candidate: np.ndarray, contrast: np.ndarray, curved: bool) -> float:
    """Markers are standardised, patients by columns. `curved` adds shapes that a Gaussian rule can use."""
    if curved:
        products = (candidate[:, :, None] * existing[:, None, :]).reshape(len(contrast), -1)
        candidate = np.hstack([candidate, candidate**2, candidate**3, products[:, : len(contrast) // 10]])
        existing = np.hstack([existing, existing**2])
    residuals = split_candidate(existing, np.column_stack([contrast, candidate]))[1]
    scores = residuals[:, 1:] * residuals[:, :1]
    variances, directions = np.linalg.eigh(scores.T @ scores)
    informative = variances > 1e-9 * max(len(contrast), variances[-1])
    statistic = np.sum((scores.sum(axis=0) @ directions[:, informative]) ** 2 / variances[informative])
    return chi_squared_tail(float(statistic), int(informative.sum()))


def chi_squared_tail(x: float, df: int) -> float:
    """Abramowitz and Stegun 26.4.4-5, without the cost of importing SciPy."""
    if x <= 0 or df == 0:
        return 1.0
    powers = (df / 2 - k for k in range(1, df // 2 + 1))
    series = sum(math.exp(power * math.log(x / 2) - x / 2 - math.lgamma(power + 1)) for power in powers)
    return min(1.0, series + (math.erfc(math.sqrt(x / 2)) if df % 2 else 0.0))
