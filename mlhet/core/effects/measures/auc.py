"""The area under the ROC curve, its variance (DeLong et al. 1988) and its interval."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.options import checked
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.effects.ordered.ranks import SortedScores, each_class, placements
from mlhet.core.effects.ordered.subjects import correction, effective_size
from mlhet.core.effects.sample import sample_of
from mlhet.core.errors import InputError
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import auc_score_limit, logit_limits
from mlhet.core.stats.normal import Z95


@dataclass(frozen=True, kw_only=True)
class AUC(Estimate):
    """An AUC with the numbers of rows that it rests on, and that were left out as incomplete."""

    se: float = math.nan
    n_positive: int
    n_negative: int
    n_dropped: int


@checked
def auc(
    labels: ArrayLike,
    scores: ArrayLike,
    *,
    positive: Positive = None,
    negative: Negative = None,
    id: ArrayLike | None = None,
    na: Na = (),
) -> AUC:
    """The chance that a positive scores above a negative, with DeLong's error and a 95% interval.

    `positive` names the positive label where that is not plain, and `negative` the other if there are more
    than two. `na` names values that stand for a missing one. `id` gives each row's subject, where
    subjects have several rows. Rows with a missing label or score are left out.
    """
    sample = sample_of(labels, scores, positive=positive, negative=negative, id=id, na=na, only_ranks=True)
    if len(sample.scores) != 1:
        raise InputError("auc takes one column of scores; effect_sizes takes several.")
    ordered = sample.sorted(next(iter(sample.scores)))
    area = auc_of_sorted(ordered)
    return AUC(
        area.value,
        area.low,
        area.high,
        se=math.nan if area.se is None else area.se,
        n_positive=len(ordered.positive),
        n_negative=len(ordered.negative),
        n_dropped=len(sample.classes.is_positive) - ordered.size,
    )


def auc_of_classes(positive: np.ndarray, negative: np.ndarray) -> Estimate:
    """The AUC of two arrays of scores without missing values; NaN if either is empty."""
    return auc_of_sorted(SortedScores(np.sort(positive), np.sort(negative)))


def auc_value(positive: np.ndarray, negative: np.ndarray) -> float:
    """As `auc_of_classes`, without the error and the interval: for inner loops."""
    pairs = len(positive) * len(negative)
    return float(placements(np.sort(positive), np.sort(negative)).sum()) / pairs if pairs else math.nan


def influences(scores: SortedScores) -> tuple[float, np.ndarray, np.ndarray]:
    """The AUC, and what each positive and each negative score adds to its error."""
    pairs = len(scores.positive) * len(scores.negative)

    def centred(side: int) -> tuple[float, np.ndarray]:
        placed = placements(scores.classes[side], scores.classes[1 - side])
        wins = float(placed.sum())
        placed -= wins / len(placed)
        placed *= (-1 if side else 1) / pairs
        return wins / pairs, placed

    (value, positive), (_, negative) = each_class(centred, scores.size)
    return value, positive, negative


def variance_and_sizes(
    scores: SortedScores, positive: np.ndarray, negative: np.ndarray
) -> tuple[float, float, float]:
    """A statistic's variance from its influences, and the effective size of each class."""
    independent = sum(
        float(np.einsum("i,i", side, side)) * correction(len(side)) for side in (positive, negative)
    )
    if scores.subjects is None:
        return independent, len(positive), len(negative)
    variance = max(float(scores.subjects.covariance(*scores.subjects.totals(positive, negative))), 0.0)
    design_effect = variance / independent if independent > 0 else math.nan
    m, n = (effective_size(int(rows.sum()), int(rows @ rows), design_effect) for rows in scores.subjects.rows)
    return variance, m, n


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
        return Estimate(value, max(value - Z95 * se, 0.0), min(value + Z95 * se, 1.0), se)
    low, high = logit_limits(value, se)
    # Near 0 or 1 a small sample understates its own variance, so the limit toward 0.5 is too close.
    if value >= 0.5 or se == 0:
        low = min(low, auc_score_limit(value, m, n))
    if value <= 0.5 or se == 0:
        high = max(high, 1 - auc_score_limit(1 - value, m, n))
    return Estimate(value, low, high, se)
