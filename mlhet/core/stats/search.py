"""Bisection, which needs only to know on which side of the answer a point lies."""

from collections.abc import Callable


def crossing(is_below: Callable[[float], object], low: float, high: float, steps: int = 50) -> float:
    """The point between `low` and `high` at which `is_below` turns from true to false."""
    for _ in range(steps):
        middle = (low + high) / 2
        low, high = (middle, high) if is_below(middle) else (low, middle)
    return low
