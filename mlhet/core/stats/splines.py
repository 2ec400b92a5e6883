"""The natural, or restricted, cubic spline (Hastie, Tibshirani and Friedman 2009, equations 5.4 and 5.5)."""

import numpy as np


def natural_spline(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Rows by terms: x, and a bend for each knot but the last two. There is no column of ones.

    Any sum of the terms is straight beyond the outer knots. `knots` are distinct and rising; with fewer than
    three there is only x. The bends are in the units of x.
    """
    if len(knots) < 3:
        return np.array(x, dtype=float)[:, None]
    span = knots[-1] - knots[0]
    beyond = np.maximum(x[:, None] - knots, 0) / span
    cubes = beyond * beyond * beyond
    slopes = (cubes[:, :-1] - cubes[:, -1:]) * (span / (knots[-1] - knots[:-1]))
    return np.column_stack([x, span * (slopes[:, :-1] - slopes[:, -1:])])


def quantile_knots(x: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` knots, evenly from the 5th percentile to the 95th. Ties leave fewer."""
    return np.unique(np.quantile(x, np.linspace(0.05, 0.95, count)))
