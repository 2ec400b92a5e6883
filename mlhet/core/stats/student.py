"""Student's t, without importing SciPy where a series will do: the import takes longer than a small file."""

import math

from mlhet.core.stats.normal import Z95


def t95(df: float) -> float:
    """The 97.5th percentile. From 14 degrees of freedom, Fisher's expansion is within 2e-6 of it."""
    if df < 14:
        from scipy.special import stdtrit

        return float(stdtrit(df, 0.975))
    z = Z95
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / df**power for power, term in enumerate(terms, 1))


def welch_df(variances: list[float], sizes: list[int]) -> float:
    """Satterthwaite's degrees of freedom for a sum of variances, each from a sample of its size."""
    total = sum(variances)
    if not total > 0 or min(sizes) < 2:
        return math.nan
    return 1 / sum(
        (variance / total) ** 2 / (size - 1) for variance, size in zip(variances, sizes, strict=True)
    )
