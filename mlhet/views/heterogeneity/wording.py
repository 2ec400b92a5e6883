"""Phrases that the heterogeneity reports share."""

import math

from mlhet.core.result import Estimate


def percent(fraction: float) -> str:
    return f"{fraction:.1%}"


def with_interval(estimate: Estimate) -> str:
    if not math.isfinite(estimate.low):
        return f"{estimate.value:z.2f}"
    upper = f"to {estimate.high:z.2f}" if math.isfinite(estimate.high) else "and up"
    return f"{estimate.value:z.2f} (95% interval {estimate.low:z.2f} {upper})"


def at_angle(degrees: float) -> str:
    return "" if math.isnan(degrees) else f", an angle of {degrees:.0f}°"
