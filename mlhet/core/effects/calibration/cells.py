"""Cells of one class and one probability, to which the regressions are fitted."""

import math
from dataclasses import dataclass

import numpy as np

from mlhet.core.effects.calibration.population import Cells, KnownOutcomes
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.stats.scales import logit

_MOST_SINGLE_ROWS = 10_000
"""In a class of up to this many rows, each row is its own cell."""
_CELL_WIDTH = 0.002
"""In log odds. Rows this close count as equal, which moves an intercept or a slope by about 1e-7."""
_ROUNDED_AWAY = 0.005
"""The largest probability that prints as 0.00."""


@dataclass(frozen=True, eq=False)
class RiskCells(Cells):
    probability: np.ndarray
    log_odds: np.ndarray
    """Always finite: see `finite_ends`."""

    @classmethod
    def of(cls, population: KnownOutcomes) -> "RiskCells":
        scores, ends = population.scores, finite_ends(population.scores)
        probability = np.concatenate(scores.classes)
        log_odds = probability.clip(*ends)
        log_odds /= 1 - log_odds
        np.log(log_odds, out=log_odds)
        split = len(scores.positive)
        starts = [_starts(log_odds[:split], ends[0]), split + _starts(log_odds[split:], ends[0])]
        cells = Cells(population, np.concatenate(starts))
        return cls(population, cells.starts, *map(cells.means_of_rows, (probability, log_odds)))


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


def _starts(log_odds: np.ndarray, lowest: float) -> np.ndarray:
    """The first row of each cell, among one class's sorted rows."""
    if len(log_odds) <= _MOST_SINGLE_ROWS:
        return np.arange(len(log_odds))
    return np.unique(log_odds.searchsorted(np.arange(logit(lowest) - 1, log_odds[-1], _CELL_WIDTH)))
