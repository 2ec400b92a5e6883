"""What the pictures of one score need, computed when first asked for, from a few hundred searches."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlhet.core.effects.ordered.auc import influences, variance_and_sizes
from mlhet.core.effects.ordered.ranks import SortedScores, finite_part
from mlhet.core.stats.intervals import wilson_limits
from mlhet.core.stats.normal import Z95

_KNOTS_PER_CLASS = 201


class Roc(NamedTuple):
    """Points on the empirical curve from (0, 0) to (1, 1), with pointwise 95% limits of the sensitivity."""

    false_positive_rate: np.ndarray
    sensitivity: np.ndarray
    low: np.ndarray
    high: np.ndarray


class ScoreBins(NamedTuple):
    edges: np.ndarray
    positive: np.ndarray
    negative: np.ndarray
    clipped: bool
    """Whether the end bins also count scores that lie beyond them."""


@dataclass(frozen=True, eq=False)
class ScoreCurves:
    scores: SortedScores

    @cached_property
    def knots(self) -> np.ndarray:
        """The distinct finite scores of a small class, and every half percentile of a large one."""
        return np.unique(np.concatenate([_thinned(finite_part(side)) for side in self.scores.classes]))

    @cached_property
    def roc(self) -> Roc:
        cuts = np.concatenate([[np.inf], self.knots[::-1], [-np.inf]])

        def share_above(side: int) -> np.ndarray:
            values, total = self.scores.classes[side], self.scores.totals[side]
            counts = np.column_stack([values.searchsorted(cuts, "right"), values.searchsorted(cuts)]).ravel()
            return (total - self.scores.weight_of_lowest(side, counts)) / total

        x, y = share_above(1), share_above(0)
        moved = np.concatenate([[True], np.diff(x + y) > 0])
        return Roc(x[moved], y[moved], *self._band(x[moved], y[moved]))

    @cached_property
    def _sizes(self) -> tuple[float, float]:
        """How many independent subjects each class is worth."""
        if self.scores.subjects is None:
            return self.scores.effective_units
        return variance_and_sizes(self.scores, *influences(self.scores)[1:])[1:]

    def _band(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ROC's band. It combines the sensitivity's error with the effect of the specificity's error on
        it.
        """
        m, n = self._sizes
        y_low, y_high = wilson_limits(y, m)
        stray = Z95 * np.sqrt(x * (1 - x) / n) + 1e-12
        fall = y - np.interp(x - stray, x, y, left=0)
        rise = np.interp(x + stray, x, y, right=1) - y
        return (y - np.hypot(y - y_low, fall)).clip(0, 1), (y + np.hypot(y_high - y, rise)).clip(0, 1)

    def precision(self, prevalence: float | None) -> tuple[np.ndarray, ...]:
        """The precision-recall curve: the sensitivity, the PPV, and the PPV's limits, read from the ROC's
        band.

        Without a given prevalence the sample's is used, and its error is added on the scale of log odds.
        """
        whole = self.roc
        x, y = (each[whole.sensitivity > 0] for each in whole[:2])
        fewest = np.interp(y, np.maximum.accumulate(whole.high), whole.false_positive_rate, left=0)
        most = np.interp(y, np.minimum.accumulate(whole.low[::-1])[::-1], whole.false_positive_rate, right=1)
        most, fewest = np.maximum(most, x), np.minimum(fewest, x)
        if prevalence is None:
            prevalence, reach = self.scores.prevalence, Z95 * math.sqrt(sum(1 / n for n in self._sizes))
            some = x > 0
            with np.errstate(divide="ignore"):
                for limit, sign in ((most, 1), (fewest, -1)):
                    limit[some] = x[some] * np.exp(sign * np.hypot(np.log(limit[some] / x[some]), reach))
        return y, *(prevalence * y / (prevalence * y + (1 - prevalence) * each) for each in (x, most, fewest))

    @cached_property
    def bins(self) -> ScoreBins:
        low, high = self._span()
        count = min(max(round(1.5 * math.sqrt(sum(self.scores.counts[:2]))), 6), 36)
        is_rating = high - low < 36 and abs(low) < 1e9 and (self.knots % 1 == 0).all()
        if is_rating:  # which gets a bin for each point
            low, high = math.ceil(low) - 0.5, math.floor(high) + 0.5
            count = round(high - low)
        edges = np.linspace(low, high, count + 1)
        positive, negative = (self._in_bins(side, edges) for side in (0, 1))
        clipped = any(side[0] < low or side[-1] > high for side in self.scores.classes if len(side))
        return ScoreBins(edges, positive, negative, clipped)

    def _in_bins(self, side: int, edges: np.ndarray) -> np.ndarray:
        """With weights, what each bin would hold in a plain sample of as many from this class."""
        scores, values = self.scores, self.scores.classes[side]
        ends = np.concatenate([[0], values.searchsorted(edges[1:-1]), [len(values)]])
        heights = np.diff(scores.weight_of_lowest(side, ends))
        return heights if scores.weights is None else heights * scores.counts[side] / scores.totals[side]

    def _span(self) -> tuple[float, float]:
        """All the scores, less those so far out (Tukey's outer fences) that they would squash the rest."""
        ends = []
        for side in map(finite_part, self.scores.classes):
            if len(side):
                first, third = float(side[len(side) // 4]), float(side[3 * len(side) // 4])
                reach = 3 * (third - first) or math.inf
                ends += [max(float(side[0]), first - reach), min(float(side[-1]), third + reach)]
        ends = np.clip(ends or [0.0], -1e300, 1e300).tolist()  # so that the width is finite
        low, high = min(ends), max(ends)
        margin = max(abs(low) / 10, 0.5) if low == high else 0.0
        return low - margin, high + margin


def _thinned(values: np.ndarray) -> np.ndarray:
    if len(values) <= _KNOTS_PER_CLASS:
        return values
    return values[np.linspace(0, len(values) - 1, _KNOTS_PER_CLASS).round().astype(int)]
