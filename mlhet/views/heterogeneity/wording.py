"""Phrases that the heterogeneity reports share."""

import math

from mlhet.core.result import Estimate


def percent(fraction: float) -> str:
    return f"{fraction:.1%}"


def whole_percent(fraction: float) -> str:
    """For a verdict. Only certainty is shown as 100%."""
    return "over 99%" if 0.995 <= fraction < 1 else f"{fraction:.0%}"


def with_interval(estimate: Estimate) -> str:
    if not math.isfinite(estimate.low):
        return f"{estimate.value:z.2f}"
    return f"{estimate.value:z.2f} ({span(estimate)})"


def span(estimate: Estimate) -> str:
    return f"{estimate.low:z.2f} " + (
        f"to {estimate.high:z.2f}" if math.isfinite(estimate.high) else "and up"
    )


def at_angle(degrees: float) -> str:
    return "" if math.isnan(degrees) else f", an angle of {degrees:.0f}°"
