"""Groups' calibration, pooled by random effects."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.result import Estimate
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.pooling import RandomEffects, random_effects

Scale = tuple[Callable[[float], float], Callable[[float], float]]

SCALES: dict[str, Scale] = {
    "observed_expected": (math.log, lambda x: math.inf if x > 700 else math.exp(x)),
    "intercept": (float, float),
    "slope": (float, float),
    "brier": (math.sqrt, lambda x: min(max(x, 0.0), 1.0) ** 2),
}
"""Each measure is pooled on a scale on which it varies about symmetrically: the way there, and back."""

_EVENTS_FOR_EACH_GROUP = 4
"""With k groups of about this many times k events each, weighting by own variances is unbiased."""


@dataclass(frozen=True)
class PooledCalibration:
    """A measure is None where fewer than two groups have it with an interval."""

    name: str
    by_name: str
    observed_expected: RandomEffects | None
    intercept: RandomEffects | None
    slope: RandomEffects | None
    brier: RandomEffects | None


class GroupSummary(NamedTuple):
    """All that pooling needs of a group, so that centres can be pooled from their saved results."""

    n: float
    """The rows; with weights, as many equal rows as they are worth."""
    expected: float
    """The sum of the probabilities of `n` such rows."""
    fewest: float
    """The subjects in the smaller class."""
    observed_expected: Estimate
    intercept: Estimate
    slope: Estimate
    brier: Estimate

    @classmethod
    def of(cls, group: Calibrated) -> "GroupSummary":
        n, measures = group.population.effective_size, (getattr(group, name) for name in SCALES)
        return cls(n, group.mean_risk * n, min(group.scores.units), *measures)


def pool_groups(name: str, by_name: str, groups: Sequence[Calibrated]) -> PooledCalibration:
    return pool_summaries(name, by_name, list(map(GroupSummary.of, groups)))


def pool_summaries(name: str, by_name: str, groups: Sequence[GroupSummary]) -> PooledCalibration:
    return PooledCalibration(name, by_name, **{measure: _pool(groups, measure) for measure in SCALES})


def _pool(groups: Sequence[GroupSummary], measure: str) -> RandomEffects | None:
    usable = [(*entry, _size(group, measure)) for group in groups if (entry := entry_of(group, measure))]
    if len(usable) < 2:
        return None
    pooled = random_effects(*zip(*usable, strict=True), trust=_trust_in_own_variances(groups, measure))
    return pooled.through(SCALES[measure][1])


def _size(group: GroupSummary, measure: str) -> float:
    """A group's size for pooling: the binomial variance of its expected events, which ignores its outcomes.

    The Brier score itself rises with that variance, so for it the size is the number of rows.
    """
    return group.n if measure == "brier" else max(group.expected * (1 - group.expected / group.n), 0.5)


def _trust_in_own_variances(groups: Sequence[GroupSummary], measure: str) -> float:
    """How far a group's weight follows its own variance. The rest follows its size.

    A group that has more events by chance gets both a higher value and a smaller variance, so own variances
    bias the mean. Sizes alone leave the opposite bias, that of a logarithm or of a regression in a small
    sample. These shares balance the two; validation/calibration.md has the measurements.
    """
    if measure in ("observed_expected", "brier"):
        return 1 / 3
    events = np.mean([group.fewest for group in groups])
    return 1 if events >= _EVENTS_FOR_EACH_GROUP * len(groups) else 1 / 2


def entry_of(group: Calibrated | GroupSummary, measure: str) -> tuple[float, float] | None:
    """The value and its variance on the scale of the pooling; None if the group cannot take part."""
    estimate, to_scale = getattr(group, measure), SCALES[measure][0]
    if not -math.inf < estimate.low < estimate.high < math.inf:
        return None
    if measure == "observed_expected" and estimate.value == 0:
        # Count no events as half an event. Leaving such groups out would raise the pooled ratio.
        return math.log(0.5 / max(group.expected, 0.5)), 1 / 0.5
    return to_scale(estimate.value), ((to_scale(estimate.high) - to_scale(estimate.low)) / (2 * Z95)) ** 2
