"""The check of what the weights for censoring assume: that leaving early has nothing to do with the score."""

from collections.abc import Iterator

import numpy as np

from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.stats.influence import weighted_mean

_EVIDENT, _ENOUGH_TO_MATTER = 0.001, 0.02
"""Warn only if p is below the first, and the scores' mean percentile shifts by more than the second."""


def on_follow_up(scores: SortedScores) -> Iterator[str]:
    """A caution, unless those who were followed, with their weights, have the scores of the whole sample."""
    if len(scores.lost) == 0 or not scores.has_both_classes:
        return
    study = scores.study
    step = np.unique(np.concatenate([*scores.classes, scores.lost]), return_inverse=True)[1]
    weights = np.bincount(step, study.design_weights)
    percentile = ((np.cumsum(weights) - weights / 2) / weights.sum())[step]
    shift = study.mean(percentile) - weighted_mean(percentile, study.design_weights)
    if abs(shift.value) > _ENOUGH_TO_MATTER and study.units.p_value(shift) < _EVIDENT:
        yield (
            f"Those with {'low' if shift.value > 0 else 'high'} scores were more often lost before the "
            "horizon. The weights for censoring do not allow for that, so the measures lean toward those who "
            "stayed. An earlier --horizon loses fewer."
        )
