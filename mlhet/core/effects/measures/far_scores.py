"""Limits for Cohen's d that allow for far scores which the sample happened to miss.

A jackknife knows only the scores that it has. With a long tail, or with probabilities that sit at 0 and 1,
the true SD rests on rare scores, and most samples have too few of them. These allowances are mlhet's own.
They rest on the simulation in docs/methods/effects.md, and fade as a sample grows.
"""

import math
from dataclasses import dataclass

import numpy as np

from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.result import Estimate
from mlhet.core.stats.normal import Z95, quantile

_UNSEEN = 3
"""The rule of three: what N subjects never showed may still happen to 3 in N."""


@dataclass(frozen=True)
class FarScores:
    """Lengths are in the unit of the residuals that it was made from."""

    subjects: float
    carriers: float
    """The effective number of subjects behind the sum of squares. It is small if a few outliers dominate."""
    shifts: tuple[float, float]
    """How far one more far score in a class could move Δy, down and up."""
    sd_factor: float
    """By how much it could raise the SD."""

    @classmethod
    def of(
        cls,
        residuals: tuple[np.ndarray, np.ndarray],
        scores: SortedScores,
        weights: tuple[float, float],
        squares: float,
        carriers: float,
    ) -> "FarScores":
        """From each class's sorted residuals and weight, and the weighted sum of all squared residuals."""
        beyond = [_next_far_score(side, count) for side, count in zip(residuals, scores.units, strict=True)]
        worth = scores.effective_units
        shifts = 0.0, beyond[0] / worth[0], -beyond[1] / worth[1]
        added = max(
            far * far * weight / count for far, weight, count in zip(beyond, weights, worth, strict=True)
        )
        return cls(
            sum(worth), carriers, (min(shifts), max(shifts)), float(np.sqrt(1 + np.divide(added, squares)))
        )

    def limits(self, d: Estimate, difference: Estimate, sd: float) -> Estimate:
        """`d` with its limits adjusted. They leave out 0 whenever those of the `difference` in means do."""
        if math.isnan(d.low):
            return d
        low, high = d.low + self.shifts[0] / sd, d.high + self.shifts[1] / sd
        if d.value > 0:
            low = self._toward_zero(d.value, low, difference.low / sd)
        else:
            high = -self._toward_zero(-d.value, -high, -difference.high / sd)
        return Estimate(d.value, low, high, d.se)

    def _toward_zero(self, d: float, limit: float, at_least_difference: float) -> float:
        if at_least_difference > 0:
            # One outlier can push the jackknife's limit past 0, but no error in the SD can change the sign of
            # Δy.
            limit = max(limit, at_least_difference / math.exp(Z95 / 2 / math.sqrt(self.carriers)))
        if not limit > 0:
            return limit
        # What d would be if an unseen 3 in N subjects scored like the other class. It matters only for a
        # large d.
        strays = min(_UNSEEN / self.subjects, 0.25)
        with_strays = d * (1 - 2 * strays) / math.hypot(1, d * math.sqrt(strays * (1 - strays)))
        return min(limit / self.sd_factor, with_strays)


def _next_far_score(residuals: np.ndarray, subjects: int) -> float:
    """A residual that the sample may have missed, on the side of its longer tail; 0 if it is not skewed."""
    median = float(residuals[(len(residuals) - 1) // 2] + residuals[len(residuals) // 2]) / 2
    shorter, longer = sorted([median - float(residuals[0]), float(residuals[-1]) - median])
    farthest, second = residuals[[-1, -2]] if residuals[-1] - median == longer else residuals[[0, 1]]
    ends_a_rating_scale = farthest == second and subjects == len(residuals)
    if longer == 0 or ends_a_rating_scale:
        return 0.0
    # The σ of the log-normal curve that has this median and these two ends.
    sigma = math.log(longer / shorter) / quantile(1 - 0.5 / subjects) if shorter else math.inf
    return float(farthest) * min(max(2 * sigma - 1, 0), 2)
