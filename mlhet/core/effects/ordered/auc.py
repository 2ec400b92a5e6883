"""The area under the ROC curve of sorted scores, its variance (DeLong et al. 1988) and its interval."""

import math
from dataclasses import replace

import numpy as np

from mlhet.core.effects.ordered.ranks import CHUNK, SortedScores, count_below, each_class, placements
from mlhet.core.effects.ordered.subjects import effective_size
from mlhet.core.result import Estimate
from mlhet.core.stats.influence import Statistic, correction, interval
from mlhet.core.stats.intervals import auc_score_limit, logit_limits


def influences(scores: SortedScores) -> tuple[float, np.ndarray, np.ndarray]:
    """The AUC, and what each positive and each negative score adds to its error."""
    totals, weights = scores.totals, scores.weights
    pairs = totals[0] * totals[1]

    def centred(side: int) -> tuple[float, np.ndarray]:
        placed = _weight_below(scores, side)
        wins = float(placed.sum() if weights is None else np.einsum("i,i", placed, weights[side]))
        placed -= wins / totals[side]
        placed *= (-1 if side else 1) / pairs
        if weights is not None:
            placed *= weights[side]
        return wins / pairs, placed

    (value, positive), (_, negative) = each_class(centred, scores.size)
    if weights is not None and scores.positive[0] > scores.negative[-1]:  # so that rounding leaves no trace
        return 1.0, np.zeros(len(positive)), np.zeros(len(negative))
    return float(value), positive, negative


def auc_statistic(scores: SortedScores) -> Statistic:
    return scores.statistic(*influences(scores))


def _weight_below(scores: SortedScores, side: int) -> np.ndarray:
    """For each score of one class, the other class's weight below it. A tie counts half."""
    values, others = scores.classes[side], scores.classes[1 - side]
    if scores.weights is None:
        return placements(values, others)
    placed = np.empty(len(values))
    for start in range(0, len(values), CHUNK):
        below, through = count_below(values[start : start + CHUNK], others)
        weight = scores.weight_of_lowest(1 - side, below)
        if through is not below:
            weight = (weight + scores.weight_of_lowest(1 - side, through)) / 2
        placed[start : start + CHUNK] = weight
    return placed


def variance_and_sizes(
    scores: SortedScores, positive: np.ndarray, negative: np.ndarray
) -> tuple[float, float, float]:
    """A statistic's variance from its influences, and the effective size of each class."""
    if scores.weights is not None:
        return scores.error(positive, negative) ** 2, *_weighted_sizes(scores, positive, negative)
    independent = sum(
        float(np.einsum("i,i", side, side)) * correction(len(side)) for side in (positive, negative)
    )
    if scores.subjects is None:
        return independent, len(positive), len(negative)
    variance = max(float(scores.subjects.covariance(*scores.subjects.totals(positive, negative))), 0.0)
    design_effect = variance / independent if independent > 0 else math.nan
    m, n = (effective_size(int(rows.sum()), int(rows @ rows), design_effect) for rows in scores.subjects.rows)
    return variance, m, n


def _weighted_sizes(scores: SortedScores, positive: np.ndarray, negative: np.ndarray) -> tuple[float, float]:
    """Each class's effective size: that of its rows over the design effect, but at least that of its
    subjects.
    """
    if scores.subjects is None:
        return scores.effective_units
    study, influence = scores.study, scores.statistic(0, positive, negative).influence
    rows = replace(study, unit=None).units.error(influence)
    design_effect = max((study.units.error(influence) / rows) ** 2, 1) if rows > 0 else math.inf
    m, n = (
        max(least, total / typical / design_effect)
        for least, total, typical in zip(
            scores.effective_units, scores.totals, scores.typical_weights, strict=True
        )
    )
    return m, n


def auc_of_sorted(scores: SortedScores, *, symmetric: bool = False) -> Estimate:
    """The AUC with its interval; `symmetric` gives pROC's, wherever that has any width."""
    if not scores.has_both_classes:
        return Estimate(math.nan, se=math.nan)
    value, positive, negative = influences(scores)
    if min(scores.units) < 2:
        return Estimate(value, se=math.nan)
    variance, m, n = variance_and_sizes(scores, positive, negative)
    se = math.sqrt(variance)
    if symmetric and se > 0:
        plain = interval(value, se, scores.df)
        return Estimate(value, max(plain.low, 0.0), min(plain.high, 1.0), se)
    low, high = logit_limits(value, se, scores.df)
    # Near 0 or 1 a small sample understates its own variance, so the limit toward 0.5 is too close.
    if value >= 0.5 or se == 0:
        low = min(low, auc_score_limit(value, m, n))
    if value <= 0.5 or se == 0:
        high = max(high, 1 - auc_score_limit(1 - value, m, n))
    return Estimate(value, low, high, se)
