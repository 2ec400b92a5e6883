"""Tests between columns that share their rows, for any measure that gives its influences."""

import math
from collections.abc import Mapping

import numpy as np

from mlhet.core.effects.compare.differences import PairedTest
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import two_sided_p
from mlhet.core.stats.influence import Statistic, Units, correction
from mlhet.core.stats.intervals import wald

_ROUNDING = 1e-5
"""Measures whose influences differ by less than this share are of one model, saved with other digits."""


class SharedRows:
    """One measure of each column, with what each row or subject adds to its error."""

    def __init__(self, statistics: Mapping[str, Statistic], units: Units, df: float | None = None) -> None:
        self.values = {name: each.value for name, each in statistics.items()}
        self._totals = {name: units.totals(each.influence) for name, each in statistics.items()}
        self._count, self.df = units.count, df or units.count - 1

    def variance(self, first: str, second: str) -> float:
        apart = self._totals[first] - self._totals[second]
        return float(apart @ apart) * correction(self._count)

    def test(self, first: str, second: str) -> PairedTest | None:
        """The paired t-test. None unless both are among the columns."""
        if first not in self.values or second not in self.values:
            return None
        one, other, se = self.values[first], self.values[second], math.sqrt(self.variance(first, second))
        if math.hypot(one - other, se * math.sqrt(self._count)) < _ROUNDING * max(one, other, 1e-100):
            return PairedTest(one, other, Estimate(0.0), 1.0)
        if not se > 1e-14 * max(one, other):
            return PairedTest(one, other, Estimate(one - other), math.nan)
        return PairedTest(
            one, other, wald(one - other, se, self.df), two_sided_p((one - other) / se, self.df)
        )


def in_row_order(statistic: Statistic, scores: SortedScores) -> Statistic:
    """Each column sorts the rows in its own way. This puts the influences back in the table's order."""
    return Statistic(statistic.value, statistic.influence[np.argsort(scores.rows)])
