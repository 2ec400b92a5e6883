"""The decision curve: the net benefit of treating those whose probability reaches each threshold."""

from typing import NamedTuple

import numpy as np

from mlhet.core.effects.ordered.ranks import SortedScores

_RARE = 0.05
"""For an outcome rarer than this, thresholds under 1% matter too."""


class DecisionCurve(NamedTuple):
    """Net benefit is in true positives for each subject (Vickers & Elkin 2006). Treating no one has 0."""

    threshold: np.ndarray
    model: np.ndarray
    treat_all: np.ndarray

    @property
    def gain(self) -> np.ndarray:
        """Of the model over the better of treating everyone and no one."""
        return self.model - np.maximum(self.treat_all, 0)


def decision_curve(scores: SortedScores, prevalence: float | None = None) -> DecisionCurve:
    """`prevalence` replaces the sample's share of positives, as a case-control sample needs."""
    with np.errstate(invalid="ignore"):
        share = np.divide(len(scores.positive), scores.size) if prevalence is None else prevalence
    thresholds = np.arange(1, 100) / 100
    if share < _RARE:
        thresholds = np.concatenate([np.arange(1, 10) / 1000, thresholds])
    harm = thresholds / (1 - thresholds)  # of a false positive, in true positives

    def treated(side: np.ndarray, weight: float) -> np.ndarray:
        if len(side) == 0:
            return np.full(len(thresholds), np.nan if weight else 0.0)
        return weight * ((len(side) - side.searchsorted(thresholds)) / len(side))

    model = treated(scores.positive, share) - treated(scores.negative, 1 - share) * harm
    # Rounded, so that a benefit of exactly 0 is not given as 5e-17.
    return DecisionCurve(thresholds, model.round(14) + 0.0, (share - (1 - share) * harm).round(14) + 0.0)
