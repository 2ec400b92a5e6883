"""From how much of an effect carries over to a test sample, to the heterogeneity factor f.

The equations are those of the supplement to Schnack & Kahn (2016).
"""

import math

from mlhet.core.errors import InputError


def check_samples(subtypes: float, overlap: float) -> None:
    if not 0 <= overlap <= subtypes:
        raise InputError(
            f"--overlap must be from 0 to --subtypes ({subtypes:g}), not {overlap:g}.", "--overlap"
        )


def f_from_ratio(ratio: float, subtypes: float = 1, overlap: float = 0) -> float:
    """The f at which equations 4 and 5 give `ratio` = d_test / d_train.

    It increases with `ratio`, so it also maps the limits of an interval, infinite ones included.
    It is not clipped: a ratio above 1 gives f above 1, and infinity from H / (H − 1) on.
    """
    check_samples(subtypes, overlap)
    if overlap == subtypes:
        raise InputError(
            "With --overlap equal to --subtypes the test sample is like the training sample, "
            "so its accuracy says nothing about f.",
            "--overlap",
        )
    seen = overlap / subtypes
    unseen_ratio = (ratio - seen) / (1 - seen)  # d_new / d_own = f / g
    if subtypes == 1 or math.isnan(unseen_ratio):
        return unseen_ratio
    if unseen_ratio == -math.inf:
        return -1 / (subtypes - 1)
    denominator = subtypes - (subtypes - 1) * unseen_ratio
    return unseen_ratio / denominator if denominator > 0 else math.inf


def angle(f: float) -> float:
    """The angle of heterogeneity in degrees; NaN where `f` is not a cosine."""
    return math.degrees(math.acos(f)) if -1 <= f <= 1 else math.nan
