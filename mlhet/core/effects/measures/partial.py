"""The area under part of the ROC curve, raw and on McClish's (1989) scale."""

import math

import numpy as np

from mlhet.core.effects.ordered.auc import variance_and_sizes
from mlhet.core.effects.ordered.ranks import SortedScores, count_below
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import logit_limits, wilson_limits


def partial_auc(scores: SortedScores, low: float, high: float) -> Estimate:
    """The area between the specificities `low` and `high`.

    It is the mean of the positives' placements, clipped to the range. A negative moves it only through
    the sensitivities that the range spans, so its variance is DeLong's with both placements clipped.
    """
    if not scores.has_both_classes:
        return Estimate(math.nan)
    (m, n), weights = scores.totals, scores.weights or (None, None)
    start, end = (
        scores.weight_of_lowest(1, count) / n for count in count_below(scores.positive, scores.negative)
    )
    positive = _mean_clipped(start, end, low, high) - low
    area = min(float(np.average(positive, weights=weights[0])), high - low)
    if min(scores.units) < 2:
        return Estimate(area)
    below, through = (
        scores.weight_of_lowest(0, count) for count in count_below(scores.negative, scores.positive)
    )
    spanned = (_sensitivity(start, end, at, weights[0]) for at in (high + 1e-12, low - 1e-12))
    negative = _mean_clipped(1 - through / m, 1 - below / m, *spanned)
    positive, negative = (positive - area) / m, (negative - np.average(negative, weights=weights[1])) / n
    if scores.weights is not None:
        positive, negative = positive * scores.weights[0], negative * scores.weights[1]
    variance, *sizes = variance_and_sizes(scores, positive, negative)
    return _with_interval(area, math.sqrt(variance), high - low, *sizes, df=scores.df)


def _with_interval(area: float, se: float, width: float, m: float, n: float, *, df: float | None) -> Estimate:
    """Logit limits for the mean sensitivity over the range, widened by what one negative can change.

    A narrow range rests on a handful of negatives, which understate their own variance.
    """
    sensitivity = area / width
    low, high = (
        logit_limits(sensitivity, se / width, df) if se > 1e-12 * width else wilson_limits(sensitivity, m)
    )
    down = math.hypot(area - low * width, sensitivity / n)
    up = math.hypot(high * width - area, (1 - sensitivity) / n)
    return Estimate(area, max(area - down, 0.0), min(area + up, width), se)


def mcclish(area: Estimate, low: float, high: float) -> Estimate:
    """The partial area on the scale of an AUC: 0.5 for chance and 1 for a perfect curve.

    It is undefined below the diagonal, where the scale has no floor and can run far under 0.
    """
    perfect = high - low
    chance = perfect * (1 - (low + high) / 2)
    if not area.value >= chance * (1 - 1e-12):
        return Estimate(math.nan)
    return area.through(lambda value: max((1 + (value - chance) / (perfect - chance)) / 2, 0.0))


def _mean_clipped(start: np.ndarray, end: np.ndarray, low: float, high: float) -> np.ndarray:
    """The mean of clip(u, low, high) for u from `start` to `end`, which differ where scores are tied."""
    mean = start.clip(low, high)
    tied = np.flatnonzero(end > start)
    start, end, first, last = start[tied], end[tied], mean[tied], end[tied].clip(low, high)
    mean[tied] = first + (last - first) * (end - (first + last) / 2) / (end - start)
    return mean


def _sensitivity(start: np.ndarray, end: np.ndarray, specificity: float, weights: np.ndarray | None) -> float:
    """The height of the curve, which runs straight through tied scores."""
    with np.errstate(divide="ignore"):
        return float(np.average(((end - specificity) / (end - start)).clip(0, 1), weights=weights))
