"""Average precision: the positive predictive value at each positive's own score, averaged over them."""

import math

import numpy as np

from mlhet.core.effects.ordered.ranks import CHUNK, SortedScores, count_below
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import wilson_with_error

_MOST_FOR_AN_ERROR = 50_000
"""In a larger plain class, this many evenly spaced scores give the standard error to about 1%."""


def average_precision(scores: SortedScores, prevalence: float | None) -> Estimate:
    """At the given prevalence, or else at the sample's. It is scikit-learn's, with no interpolation."""
    if not scores.has_both_classes:
        return Estimate(math.nan)
    weights, total = scores.weights, 0.0
    for start in range(0, len(scores.positive), CHUNK):
        found, called = _at_or_above(scores, slice(start, start + CHUNK), prevalence)
        precision = found / called
        total += float(precision.sum() if weights is None else precision @ weights[0][start : start + CHUNK])
    value = min(total / scores.totals[0], 1.0)
    if min(scores.units) < 2:
        return Estimate(value)
    if weights is None and scores.subjects is None:
        error, worth, heaviness = _plain_error(scores, prevalence), scores.totals[0], 1.0
    else:
        error, worth, heaviness = _weighted_error(scores, prevalence)
    df = scores.df or (scores.subjects.count - 1 if scores.subjects else None)
    # A further negative would lower it, and a further positive would raise it.
    heaviness = max(heaviness * weight_of_a_negative(scores, prevalence), 1)
    return wilson_with_error(value, error, (worth / heaviness, worth), df)


def _plain_error(scores: SortedScores, prevalence: float | None) -> float:
    step = max(min(scores.units) // _MOST_FOR_AN_ERROR, 1)
    positive, negative = (np.ascontiguousarray(side[step // 2 :: step]) for side in scores.classes)
    some = SortedScores(positive, negative)
    return some.error(*_influences(some, prevalence)) / math.sqrt(step)


def _weighted_error(scores: SortedScores, prevalence: float | None) -> tuple[float, float, float]:
    """The standard error, the effective number of positives, and a negative's weight relative to a
    positive's.
    """
    positive, negative = _influences(scores, prevalence)
    influence, study = scores.statistic(0, positive, negative).influence, scores.study
    of_positive, usual = scores.typical_weights
    worth = scores.totals[0] / of_positive / study.units.design_effect(influence, study.weights)
    # The typical weight of the negatives that lower the result, smoothed by one more of the usual weight.
    pull = abs(negative) * scores.totals[0]
    own = scores.squared_weights[1] / scores.weights[1] if scores.weights else 1
    of_negative = (float(np.sum(pull * own)) + usual**2) / (float(pull.sum()) + usual)
    return study.units.error(influence), worth, of_negative / of_positive


def weight_of_a_negative(scores: SortedScores, prevalence: float | None) -> float:
    """What brings the two classes to this prevalence."""
    m, n = scores.totals
    return 1.0 if prevalence is None else (1 - prevalence) / prevalence * m / n


def _at_or_above(
    scores: SortedScores, piece: slice, prevalence: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """At some positives' scores: the weight of the positives that are found, and of all who are called."""
    values = scores.positive[piece]
    # For each positive, count the positives strictly below it. Tied ones all get the count of the first.
    own = np.arange(len(values)) + (piece.start or 0)
    own[0], tied = scores.positive.searchsorted(values[0]), values[1:] == values[:-1]
    if tied.any():
        own[1:][tied] = 0
        np.maximum.accumulate(own, out=own)
    found = scores.totals[0] - scores.weight_of_lowest(0, own)
    false_alarms = scores.totals[1] - scores.weight_of_lowest(1, count_below(values, scores.negative)[0])
    if scores.weights is not None:  # a tiny weight can vanish in a running sum
        found = np.maximum(found, scores.weights[0][piece])
    return found, found + false_alarms * weight_of_a_negative(scores, prevalence)


def _influences(scores: SortedScores, prevalence: float | None) -> tuple[np.ndarray, np.ndarray]:
    """A score moves the precision of every positive at or below it, and a positive adds its own."""
    weights = scores.weights or [np.ones(len(side)) for side in scores.classes]
    found, called = _at_or_above(scores, slice(None), prevalence)
    share, precision = weights[0] / scores.totals[0], found / called
    raised, lowered = (np.append(0, np.cumsum(share * each / called)) for each in (1 - precision, precision))
    positive = (precision - share @ precision) / scores.totals[0]
    positive += raised[count_below(scores.positive, scores.positive)[1]]
    negative = -lowered[count_below(scores.negative, scores.positive)[1]] * weight_of_a_negative(
        scores, prevalence
    )
    if prevalence is not None:  # the classes' shares are then no estimates
        positive -= share @ positive
        negative -= np.average(negative, weights=weights[1])
    return positive * weights[0], negative * weights[1]
