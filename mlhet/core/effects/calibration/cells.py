"""Rows as cells of one class and one probability, so that a million rows cost little more than their sort."""

import math
from dataclasses import dataclass

import numpy as np

from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.effects.ordered.subjects import Subjects, correction
from mlhet.core.stats.scales import logit

_MOST_SINGLE_ROWS = 10_000
"""Up to here, each row of a class is its own cell."""
_CELL_WIDTH = 0.002
"""In log odds. Rows this close count as equal, which moves an intercept or a slope by about 1e-7."""
_ROUNDED_AWAY = 0.005
"""The largest probability that prints as 0.00."""


@dataclass(frozen=True, eq=False)
class RiskCells:
    """The positives' cells, ascending, and then the negatives'."""

    outcome: np.ndarray
    rows: np.ndarray
    probability: np.ndarray
    log_odds: np.ndarray
    """Always finite: see `finite_ends`."""
    subjects: Subjects | None

    @classmethod
    def of(cls, scores: SortedScores) -> "RiskCells":
        ends = finite_ends(scores)
        sides = [_of_class(side, ends) for side in scores.classes]
        outcome = np.repeat([1.0, 0.0], [side.shape[1] for side in sides])
        rows, probability, log_odds = np.concatenate(sides, axis=1)
        return cls(outcome, rows, probability, log_odds, scores.subjects)

    @property
    def df(self) -> int | None:
        """Of the t distribution for a variance from `covariance`; None for the normal."""
        return self.subjects.count - 1 if self.subjects else None

    def covariance(self, influences: np.ndarray) -> np.ndarray:
        """Of statistics, from what one row of each cell adds to their errors (statistics by cells).

        A subject's rows are summed before they are squared.
        """
        if self.subjects is None:
            return (influences * self.rows) @ influences.T * correction(int(self.rows.sum()))
        owners = np.concatenate([self.subjects.positive, self.subjects.negative])
        counts = self.rows.astype(np.intp)
        totals = np.array([np.bincount(owners, each.repeat(counts)) for each in influences])
        return totals @ totals.T * correction(self.subjects.count)

    def error(self, influence: np.ndarray) -> float:
        return math.sqrt(self.covariance(influence[None])[0, 0])


def finite_ends(scores: SortedScores) -> tuple[float, float]:
    """What stands for a probability of exactly 0, and of exactly 1, where log odds are needed.

    They are taken as rounded: each is put halfway to the nearest other value, and at most 0.005 away.
    """
    inner = [side[side.searchsorted(0, "right") : side.searchsorted(1)] for side in scores.classes]
    ends = [float(side[end]) for side in inner if len(side) for end in (0, -1)] or [0.5]
    low, high = min(min(ends) / 2, _ROUNDED_AWAY), max((1 + max(ends)) / 2, 1 - _ROUNDED_AWAY)
    return max(low, math.ulp(0)), min(high, math.nextafter(1, 0))


def probability_of(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def _of_class(probabilities: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    """Each cell's rows, mean probability and mean log odds."""
    log_odds = probabilities.clip(*ends)
    np.log(log_odds / (1 - log_odds), out=log_odds)
    if len(probabilities) <= _MOST_SINGLE_ROWS:
        return np.array([np.ones(len(log_odds)), probabilities, log_odds])
    starts = np.unique(log_odds.searchsorted(np.arange(logit(ends[0]) - 1, log_odds[-1], _CELL_WIDTH)))
    rows = np.diff(starts, append=len(log_odds))
    return np.array([rows, *(np.add.reduceat(each, starts) / rows for each in (probabilities, log_odds))])
