"""The standard normal distribution for single numbers, without the cost of importing SciPy."""

import math
from statistics import NormalDist


def cdf(z: float) -> float:
    """Φ, accurate far into the lower tail."""
    return 0.5 * math.erfc(-z / math.sqrt(2))


def quantile(p: float) -> float:
    """Φ⁻¹: infinite at 0 and 1, and NaN for NaN."""
    if 0 < p < 1:
        return NormalDist().inv_cdf(p)
    return math.nan if math.isnan(p) else math.copysign(math.inf, p - 0.5)


Z95 = quantile(0.975)
