"""The ratio of two independent, normal estimates."""

import math

from mlhet.core.stats.normal import Z95


def fieller_limits(top: float, top_se: float, bottom: float, bottom_se: float) -> tuple[float, float]:
    """The 95% interval of top / bottom (Fieller 1954); unbounded if `bottom` may be 0."""
    margin = bottom**2 - (Z95 * bottom_se) ** 2
    if margin <= 0:
        return -math.inf, math.inf
    reach = Z95 * math.sqrt(margin * top_se**2 + top**2 * bottom_se**2)
    return (top * bottom - reach) / margin, (top * bottom + reach) / margin
