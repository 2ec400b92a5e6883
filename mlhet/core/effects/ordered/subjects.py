"""Rows that belong to the same subject: the subject is the unit in every variance."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlhet.core.effects.ordered.tally import Tally
from mlhet.core.stats.influence import correction


@dataclass(frozen=True, eq=False)
class Subjects:
    """The subject, from 0 to `count` − 1, of each positive and each negative score."""

    positive: np.ndarray
    negative: np.ndarray
    ids: np.ndarray
    """Each subject's code in the whole sample."""

    @classmethod
    def of(cls, positive: np.ndarray, negative: np.ndarray) -> "Subjects":
        """From codes that may have gaps. Their order is kept."""
        codes = np.concatenate([positive, negative])
        if len(codes) and codes.max() < 10 * len(codes):
            present = np.bincount(codes) > 0
            ids, codes = np.flatnonzero(present), (np.cumsum(present) - 1)[codes]
        else:  # a small group of a large file
            ids, codes = np.unique(codes, return_inverse=True)
        return cls(codes[: len(positive)], codes[len(positive) :], ids)

    @property
    def count(self) -> int:
        return len(self.ids)

    def totals(self, positive: np.ndarray, negative: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each subject's sum of a value over its positive rows, and over its negative rows."""
        return np.bincount(self.positive, positive, self.count), np.bincount(
            self.negative, negative, self.count
        )

    @cached_property
    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Each subject's numbers of positive and of negative rows."""
        return np.bincount(self.positive, minlength=self.count), np.bincount(
            self.negative, minlength=self.count
        )

    @cached_property
    def per_class(self) -> tuple[int, int]:
        """The number of subjects with a positive row, and with a negative row."""
        return int(np.count_nonzero(self.rows[0])), int(np.count_nonzero(self.rows[1]))

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.positive, self.negative, self.rows)

    @cached_property
    def strata(self) -> list[np.ndarray]:
        """The subjects that are resampled together: each class, unless some subject is in both."""
        if sum(self.per_class) > self.count:
            return [np.arange(self.count)]
        return [np.flatnonzero(rows) for rows in self.rows]

    def covariance(self, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
        """Obuchowski's (1997) covariance of statistics, from the subjects' totals of influence.

        Each argument has a row per statistic. With one row a subject this is DeLong's covariance.
        """
        m, n = self.per_class
        shared = positive @ negative.T * correction(self.count)
        return (
            positive @ positive.T * correction(m) + negative @ negative.T * correction(n) + shared + shared.T
        )


def effective_size(total: float, squares: float, design_effect: float) -> float:
    """How many independent rows `total` rows are worth; `squares` sums each subject's number, squared.

    No more than their number, and no fewer than if each subject's rows were identical (Kish 1965),
    which is also the answer when the data cannot tell.
    """
    least = total**2 / squares
    return least if math.isnan(design_effect) else max(least, total / max(design_effect, 1.0))
