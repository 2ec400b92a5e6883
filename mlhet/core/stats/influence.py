"""The one way from an estimate to its interval.

A measure returns its value and each row's influence, which is what that row adds to the value's error. The
influences include the rows' weights, and sum to 0. Arithmetic on measures carries them along (the delta
method), so a difference or a ratio needs no formula of its own:

    gap = weighted_mean(outcome, weights * treated) - weighted_mean(outcome, weights * ~treated)
    Units.of(clusters).estimate(gap)
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import two_sided_p
from mlhet.core.stats.intervals import wald
from mlhet.core.stats.scales import expit, logit

Scale = Literal["plain", "log", "logit"]
"""Where an interval is symmetric: log suits a ratio, and logit a share or an AUC."""


@dataclass(frozen=True, eq=False)
class Statistic:
    value: float
    influence: np.ndarray
    """Each row's influence. Statistics that are combined must have the same rows: see `among`."""

    def __add__(self, other: "Statistic | float") -> "Statistic":
        if isinstance(other, Statistic):
            return Statistic(self.value + other.value, self.influence + other.influence)
        return Statistic(self.value + other, self.influence)

    def __sub__(self, other: "Statistic | float") -> "Statistic":
        return self + other * -1

    def __rsub__(self, other: float) -> "Statistic":
        return self * -1 + other

    def __mul__(self, other: "Statistic | float") -> "Statistic":
        if isinstance(other, Statistic):
            influence = self.influence * other.value + other.influence * self.value
            return Statistic(self.value * other.value, influence)
        return Statistic(self.value * other, self.influence * other)

    def __truediv__(self, other: "Statistic | float") -> "Statistic":
        """NaN where the divisor is 0."""
        if not isinstance(other, Statistic):
            return self * (1 / other if other else math.nan)
        inverse = 1 / other.value if other.value else math.nan
        ratio = self.value * inverse
        return Statistic(ratio, (self.influence - ratio * other.influence) * inverse)

    __radd__, __rmul__ = __add__, __mul__

    def through(self, value: float, slope: float) -> "Statistic":
        """A smooth function of the statistic, given the function's value and slope there."""
        return Statistic(value, self.influence * slope)

    def among(self, rows: np.ndarray, n_rows: int) -> "Statistic":
        """A statistic of some `rows` as one of the whole sample, whose other rows have no influence."""
        influence = np.zeros(n_rows)
        influence[rows] = self.influence
        return Statistic(self.value, influence)


def weighted_mean(values: np.ndarray, weights: np.ndarray | None = None) -> Statistic:
    """The values must be finite, even where the weight is 0. NaN if no row has any weight."""
    total = len(values) if weights is None else float(weights.sum())
    if not total > 0:
        return Statistic(math.nan, np.full(len(values), math.nan))
    if weights is None:
        mean = float(values.mean())
        return Statistic(mean, (values - mean) / total)
    shares = weights / total
    mean = float(np.sum(shares * values))
    return Statistic(mean, (values - mean) * shares)


def correction(units: float) -> float:
    """Bessel's correction, n / (n − 1). NaN for one unit, which cannot show a variance."""
    return units / (units - 1) if units > 1 else math.nan


@dataclass(frozen=True, eq=False)
class Units:
    """What was sampled independently: the rows themselves, or the subjects or clusters that hold them."""

    count: int
    codes: np.ndarray | None = None
    """Each row's unit, from 0 to `count` − 1; None where the rows are the units."""
    copies: np.ndarray | None = None
    """Without `codes`, how many independent subjects each row stands for. Its influence is their sum."""

    @classmethod
    def of(cls, ids: np.ndarray) -> "Units":
        """From any code for each row's unit."""
        distinct, codes = np.unique(ids, return_inverse=True)
        return cls(len(distinct), codes)

    @cached_property
    def df(self) -> float | None:
        """The degrees of freedom of t, with clusters. None, for the normal, where the rows are the units."""
        return None if self.codes is None else self.count - 1

    def totals(self, influences: np.ndarray) -> np.ndarray:
        """Independent terms whose squares sum to the variance. The last axis is that of the rows."""
        if self.codes is None:
            return influences if self.copies is None else influences / np.sqrt(self.copies)
        rows = influences.reshape(-1, len(self.codes))
        sums = [np.bincount(self.codes, each, self.count) for each in rows]
        return np.reshape(sums, (*influences.shape[:-1], self.count))

    def covariance(self, influences: np.ndarray) -> np.ndarray:
        """Of several statistics, from an array of statistics by rows."""
        totals = self.totals(influences)
        return totals @ totals.T * correction(self.count)

    def error(self, influence: np.ndarray) -> float:
        totals = self.totals(influence)
        return math.sqrt(float(np.einsum("i,i", totals, totals)) * correction(self.count))

    def worth(self, weights: np.ndarray) -> float:
        """How many equally weighted units these weights of the rows amount to (Kish 1965)."""
        totals = self.totals(weights)
        return float(weights.sum()) ** 2 / (float(np.einsum("i,i", totals, totals)) or 1)

    def design_effect(self, influence: np.ndarray, weights: np.ndarray | None = None) -> float:
        """The factor by which clustering raises the variance: from 1 up to what identical rows in a unit
        give.

        If the influences are all 0, so that the data cannot tell, it is that upper limit.
        """
        if self.codes is None:
            return 1.0
        most, found = (
            float(np.sum(self.totals(each) ** 2) / squares) if (squares := each @ each) > 1e-28 else math.inf
            for each in (np.ones(len(influence)) if weights is None else weights, influence)
        )
        return max(min(found, most), 1.0)

    def estimate(self, statistic: Statistic, scale: Scale = "plain") -> Estimate:
        return interval(statistic.value, self.error(statistic.influence), self.df, scale)

    def p_value(self, statistic: Statistic, null: float = 0.0) -> float:
        """Two-sided. It is under 0.05 just when the plain interval leaves out `null`."""
        se = self.error(statistic.influence)
        return two_sided_p((statistic.value - null) / se, self.df) if se > 0 else math.nan


def interval(value: float, se: float, df: float | None = None, scale: Scale = "plain") -> Estimate:
    """The 95% interval. A value at the end of its scale gets none. `se` stays that of the value itself."""
    if scale == "plain":
        return wald(value, se, df)
    if not 0 < value < (1 if scale == "logit" else math.inf):
        return Estimate(value, se=se)
    if scale == "logit":
        limits = wald(logit(value), se / (value * (1 - value)), df).through(expit)
    else:
        limits = wald(math.log(value), se / value, df).through(lambda x: math.exp(min(x, 700)))
    return Estimate(value, limits.low, limits.high, se)
