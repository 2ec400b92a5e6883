"""Student's t and χ² for single numbers.

SciPy is imported on first use: that takes 0.2 s, which a command that needs neither should not wait for.
"""

import math
from collections.abc import Sequence

from mlhet.core.stats.normal import Z95

_T95_SERIES = (
    (Z95**3 + Z95) / 4,
    (5 * Z95**5 + 16 * Z95**3 + 3 * Z95) / 96,
    (3 * Z95**7 + 19 * Z95**5 + 17 * Z95**3 - 15 * Z95) / 384,
    (79 * Z95**9 + 776 * Z95**7 + 1482 * Z95**5 - 1920 * Z95**3 - 945 * Z95) / 92160,
    (27 * Z95**11 + 339 * Z95**9 + 930 * Z95**7 - 1782 * Z95**5 - 765 * Z95**3 + 17955 * Z95) / 368640,
)
"""A series for t in powers of 1/df (Fisher and Cornish 1960). From 30 df it is right to nine decimals."""


def t95(df: float) -> float:
    """The 97.5th percentile of t: how many standard errors a 95% interval reaches on each side."""
    if df >= 30:
        return Z95 + sum(term * (1 / float(df)) ** power for power, term in enumerate(_T95_SERIES, 1))
    from scipy.special import stdtrit

    return float(stdtrit(df, 0.975))


def two_sided_p(statistic: float, df: float | None = None) -> float:
    """Of a t statistic; without `df`, of a normal one."""
    if df is None:
        return math.erfc(abs(statistic) / math.sqrt(2))
    from scipy.special import stdtr

    return 2 * float(stdtr(df, -abs(statistic)))


def chi_squared_tail(x: float, df: float) -> float:
    """The chance of a value above `x`."""
    from scipy.special import chdtrc

    return float(chdtrc(df, max(x, 0.0)))


def welch_df(variances: Sequence[float], sizes: Sequence[float]) -> float:
    """Satterthwaite's degrees of freedom for a sum of variances, each from a sample of its size."""
    total = sum(variances)
    if not total > 0 or min(sizes) < 2:
        return math.nan
    return 1 / sum(
        (variance / total) ** 2 / (size - 1) for variance, size in zip(variances, sizes, strict=True)
    )
