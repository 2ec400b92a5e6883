"""A p-value from as few draws of the null as will do."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from mlhet.core.treatment.modifiers.nulls import GLANCE, GLANCE_BATCH
from mlhet.core.work import Work

PERMUTATIONS = 999
ENOUGH_ABOVE = 50
"""Resampling stops when this many nulls have reached the statistic (Besag and Clifford 1991)."""
_FAR_BEYOND = 0.1
_TIE = 1e-4


@dataclass(frozen=True)
class Effort:
    """How many nulls a test draws."""

    most: int
    least: int = 0
    """More than 0 where the null is to be shown."""
    level: float = 1.0
    """Drawing may stop as soon as p is clearly above this, where its exact value would not matter."""

    def down_to(self, p: float) -> "Effort":
        """Where all that matters of a p below this one is that it is.

        A test that is still going after n nulls ends with a p of at most `ENOUGH_ABOVE` / n.
        """
        return replace(self, most=math.ceil(ENOUGH_ABOVE / p)) if p * self.most > ENOUGH_ABOVE else self

    def is_above_level(self, drawn: int, reached: float) -> bool:
        """Whether p is clearly above `level`, given that `reached` of the `drawn` nulls reached the
        statistic.
        """
        expected = self.level * drawn
        return reached > expected + 3 * math.sqrt(expected) + 1

    def is_enough(self, drawn: int, reached: int, bound: float) -> bool:
        is_large = reached >= ENOUGH_ABOVE or self.is_above_level(drawn, reached)
        is_tiny = (
            not reached
            and bound < _FAR_BEYOND / (1 + self.most)
            and (not self.least or drawn >= PERMUTATIONS)
        )
        return drawn >= self.most or (drawn >= self.least and (is_large or is_tiny))


class Tested(NamedTuple):
    statistic: float
    p_value: float
    null: np.ndarray


def sequential_p(
    statistic: float, null_of: Callable[[int], np.ndarray], bound: float, effort: Effort, work: Work
) -> Tested:
    """`bound` is an upper limit for p from the normal distribution. It stands in where no null reaches the
    statistic, which tells p = 0.001 from p = 1e-14."""
    null = np.empty(0)
    for number in count() if effort.most > GLANCE else [GLANCE_BATCH]:
        work.check()
        null = np.concatenate([null, null_of(number)])[: effort.most]
        reached = np.flatnonzero(null >= statistic - _TIE)
        if effort.is_enough(len(null), len(reached), bound):
            break
    if len(reached) >= ENOUGH_ABOVE:
        null = null[: max(reached[ENOUGH_ABOVE - 1] + 1, effort.least)]
        return Tested(statistic, float(np.mean(null >= statistic - _TIE)), null)
    p = (1 + len(reached)) / (1 + len(null))
    return Tested(statistic, p if len(reached) else max(min(p, bound), 1e-300), null)
