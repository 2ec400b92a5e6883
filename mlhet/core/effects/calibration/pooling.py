"""Groups' calibration, pooled by random effects."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.pooling import RandomEffects, random_effects
from mlhet.core.stats.scales import expit, logit

Scale = tuple[Callable[[float], float], Callable[[float], float]]

SCALES: dict[str, Scale] = {
    "observed_expected": (math.log, lambda x: math.inf if x > 700 else math.exp(x)),
    "intercept": (float, float),
    "slope": (float, float),
    "brier": (logit, expit),
}
"""Each measure is pooled on the scale on which its interval is symmetric: the way there, and back."""


@dataclass(frozen=True)
class PooledCalibration:
    """A measure is None where fewer than two groups have it with an interval."""

    name: str
    by_name: str
    observed_expected: RandomEffects | None
    intercept: RandomEffects | None
    slope: RandomEffects | None
    brier: RandomEffects | None


def pool_groups(name: str, by_name: str, groups: Sequence[Calibrated]) -> PooledCalibration:
    def pool(measure: str) -> RandomEffects | None:
        usable = [entry for group in groups if (entry := entry_of(group, measure))]
        if len(usable) < 2:
            return None
        return random_effects(*zip(*usable, strict=True)).through(SCALES[measure][1])

    return PooledCalibration(name, by_name, **{measure: pool(measure) for measure in SCALES})


def entry_of(group: Calibrated, measure: str) -> tuple[float, float] | None:
    """The value and its variance on the scale of the pooling; None if the group cannot take part."""
    estimate, to_scale = getattr(group, measure), SCALES[measure][0]
    if not estimate.low < estimate.high < math.inf:
        return None
    if measure == "observed_expected" and estimate.value == 0:
        # As half an event. To leave out the groups with none would raise the pooled ratio.
        return math.log(0.5 / max(group.expected, 0.5)), 1 / 0.5
    try:
        value = to_scale(estimate.value)
        return value, ((to_scale(estimate.high) - value) / Z95) ** 2
    except ZeroDivisionError:  # the interval of a Brier score reaches 1
        return None
