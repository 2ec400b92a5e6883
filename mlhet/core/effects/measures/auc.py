"""The area under the ROC curve, from labels and scores or from two arrays."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.options import checked
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.data.study_options import Competing, Horizon
from mlhet.core.effects.intake import sample_keywords, sample_of
from mlhet.core.effects.ordered.auc import auc_of_sorted
from mlhet.core.effects.ordered.ranks import SortedScores, placements
from mlhet.core.errors import InputError
from mlhet.core.result import Estimate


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
    sample_weight: ArrayLike | None = None,
    count: ArrayLike | None = None,
    time: ArrayLike | None = None,
    horizon: Horizon = None,
    competing: Competing = None,
    na: Na = (),
) -> AUC:
    """The chance that a positive scores above a negative, with DeLong's error and a 95% interval.

    `positive` names the positive label where that is not plain, and `negative` the other if there are more
    than two. `na` names values that stand for a missing one. `id` gives each row's subject, where
    subjects have several rows. `sample_weight`, `count` and `time` are columns too, as in `effect_sizes`.
    Rows with a missing label or score are left out.
    """
    sample = sample_of(labels, scores, na=na, only_ranks=True, **sample_keywords(locals()))
    if len(sample.scores) != 1:
        raise InputError("auc takes one column of scores; effect_sizes takes several.")
    ordered = sample.sorted(next(iter(sample.scores)))
    area = auc_of_sorted(ordered)
    return AUC(
        area.value,
        area.low,
        area.high,
        se=math.nan if area.se is None else area.se,
        n_positive=ordered.counts[0],
        n_negative=ordered.counts[1],
        n_dropped=len(sample.classes.is_positive) - ordered.size - len(ordered.lost),
    )


def auc_of_classes(positive: np.ndarray, negative: np.ndarray) -> Estimate:
    """The AUC of two arrays of scores without missing values; NaN if either is empty."""
    return auc_of_sorted(SortedScores(np.sort(positive), np.sort(negative)))


def auc_value(positive: np.ndarray, negative: np.ndarray) -> float:
    """As `auc_of_classes`, without the error and the interval: for inner loops."""
    pairs = len(positive) * len(negative)
    return float(placements(np.sort(positive), np.sort(negative)).sum()) / pairs if pairs else math.nan
