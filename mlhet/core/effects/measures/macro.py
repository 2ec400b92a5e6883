"""The mean of the AUCs of three or more classes, each against the rest."""

import math

import numpy as np

from mlhet.core.effects.ordered.auc import influences, variance_and_sizes
from mlhet.core.effects.ordered.ranks import sort_study
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.result import Estimate
from mlhet.core.stats.influence import Statistic
from mlhet.core.stats.intervals import wilson_with_error


def macro_auc(sample: ScoreSample) -> Estimate:
    """Each class counts equally. The AUCs share their subjects, so their influences are added."""
    study, sizes = sample.study, []
    total = Statistic(0.0, np.zeros(study.n_rows))
    for name, classes in sample.classes_by_score.items():
        scores = sort_study(sample.scores[name], (classes.is_positive, classes.is_negative, None), study)
        area, *sides = influences(scores)
        total += scores.statistic(area, *sides).among(scores.rows, study.n_rows)
        sizes.append(variance_and_sizes(scores, *sides)[1] if min(scores.units) > 1 else math.nan)
    mean, units = total / len(sizes), study.take(sample.is_used).units
    worth = len(sizes) ** 2 / sum(1 / size for size in sizes)
    if math.isnan(worth):
        return Estimate(mean.value)
    return wilson_with_error(mean.value, units.error(mean.influence[sample.is_used]), worth, units.df)
