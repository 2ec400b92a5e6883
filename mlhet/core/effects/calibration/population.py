"""How the rows stand for a population, and cells of rows, from which every measure and its error are read.

A cell is a run of rows of one class that a measure need not tell apart. With cells, a million rows cost
little more than their sort.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.result import Estimate
from mlhet.core.stats.influence import Scale, Statistic, Units, interval
from mlhet.core.stats.intervals import wilson_with_error


@dataclass(frozen=True, eq=False)
class KnownOutcomes:
    """The rows with a known outcome: the positives, ascending, and then the negatives."""

    scores: SortedScores
    case_weight: float = 1.0
    """How many times as much a positive counts as a negative, because of `--prevalence`."""
    prevalence: float | None = None
    """The share of positives, where it is known and so has no error."""

    @classmethod
    def of(cls, scores: SortedScores, prevalence: float | None = None) -> "KnownOutcomes":
        if prevalence is None:
            return cls(scores)
        positive, negative = scores.totals
        return cls(scores, float(prevalence / (1 - prevalence) * negative / positive), prevalence)

    def of_group(self, scores: SortedScores) -> "KnownOutcomes":
        """A group's rows keep their weights, so its own prevalence may differ from that of the whole."""
        return KnownOutcomes(scores, self.case_weight)

    @property
    def n_rows(self) -> int:
        return self.scores.size

    @cached_property
    def counts(self) -> np.ndarray | None:
        count = self.scores.study.count
        return None if count is None else count[: self.n_rows]

    @cached_property
    def size(self) -> int:
        """The number of rows, or of the subjects that they count."""
        return sum(self.scores.counts[:2])

    @cached_property
    def weights(self) -> np.ndarray | None:
        """Sampling weights, counts, censoring and prevalence in one, summing to `size`. None if all are 1."""
        if not self.n_rows or (self.scores.weights is None and self.case_weight == 1):
            return None
        positive, negative = self.scores.weights or (np.ones(len(side)) for side in self.scores.classes)
        weights = np.concatenate([positive * self.case_weight, negative])
        return weights * (self.size / weights.sum())

    @property
    def effective_size(self) -> float:
        """How many rows of equal weight these are worth (Kish 1965)."""
        if self.weights is None:
            return self.size
        return self.size**2 / float(np.sum(self.weights**2 / (1 if self.counts is None else self.counts)))

    @property
    def is_simple(self) -> bool:
        """Whether it is a simple random sample, in which a regression's own errors hold."""
        study = self.scores.study
        return self.are_rows_independent and study.sample_weight is None and self.case_weight == 1

    @property
    def are_rows_independent(self) -> bool:
        """False with clusters, and with censoring too, whose estimated weights link the rows."""
        return self.scores.study.unit is None and self.scores.study.censoring is None

    @cached_property
    def df(self) -> float | None:
        """The degrees of freedom of t for an interval; None for the normal."""
        if self.scores.weights is not None:
            return self.scores.df
        if self.case_weight != 1:
            return max(min(self.scores.units) - 1, 1)
        return self.scores.study.units.df

    def total(self, positive: np.ndarray, negative: np.ndarray) -> float:
        """The weighted sum of a value of each positive and of each negative."""
        if self.weights is None:
            return float(positive.sum() + negative.sum())
        return float(np.sum(np.concatenate([positive, negative]) * self.weights))


@dataclass(frozen=True, eq=False)
class Cells:
    population: KnownOutcomes
    starts: np.ndarray
    """Each cell's first row, rising. The first negative starts a cell."""

    @cached_property
    def rows(self) -> np.ndarray:
        return np.diff(self.starts, append=self.population.n_rows)

    @cached_property
    def outcome(self) -> np.ndarray:
        return (self.starts < len(self.population.scores.positive)).astype(float)

    @cached_property
    def count(self) -> np.ndarray:
        return self._sums(self.population.counts)

    @cached_property
    def weight(self) -> np.ndarray:
        return self._sums(self.population.weights)

    @cached_property
    def squared_weight(self) -> np.ndarray:
        weights, counts = self.population.weights, self.population.counts
        return self._sums(None if weights is None else weights**2 / (1 if counts is None else counts))

    def _sums(self, of_rows: np.ndarray | None) -> np.ndarray:
        return self.rows.astype(float) if of_rows is None else np.add.reduceat(of_rows, self.starts)

    def means_of_rows(self, values: np.ndarray) -> np.ndarray:
        if len(self.starts) == len(values):
            return values
        weights = self.population.weights
        return self._sums(values if weights is None else values * weights) / self.weight

    # From the cells' influences to errors.

    @cached_property
    def units(self) -> Units:
        """The units that `influences` refer to. A cell of independent rows counts as its effective size
        (Kish).
        """
        if not self.population.are_rows_independent:
            return self.population.scores.study.units
        return Units(self.population.size, copies=self.weight**2 / self.squared_weight)

    def influences(self, by_weight: np.ndarray) -> np.ndarray:
        """Influences on `units`, given what a weight of 1 in each cell (the last axis) adds to each
        statistic.
        """
        population, study = self.population, self.population.scores.study
        if population.prevalence is not None:  # each class is then a sample of its own
            for side in self.outcome, 1 - self.outcome:
                centre = by_weight @ (self.weight * side) / (self.weight @ side)
                by_weight = by_weight - centre[..., None] * side
        if population.are_rows_independent:
            return by_weight * self.weight
        of_rows = by_weight.repeat(self.rows, axis=-1)
        if population.weights is not None:
            of_rows *= population.weights
        if study.censoring is None:
            return of_rows
        of_lost = np.zeros((*of_rows.shape[:-1], study.n_rows - population.n_rows))
        return study.censoring.corrected(np.concatenate([of_rows, of_lost], axis=-1))

    def mean(self, values: np.ndarray, among: np.ndarray | None = None) -> Statistic:
        """Of a value of each cell, in the population or `among` the cells that a mask marks."""
        chosen = np.ones(len(values)) if among is None else among
        total = float(self.weight @ chosen)
        mean = float(self.weight * chosen @ values) / total
        return Statistic(mean, self.influences((values - mean) * chosen / total))

    def estimate(self, statistic: Statistic, scale: Scale) -> Estimate:
        error = self.units.error(statistic.influence)
        return interval(statistic.value, error, self.df_of(statistic), scale)

    def df_of(self, statistic: Statistic) -> float | None:
        """The degrees of freedom: by Satterthwaite's formula with weights, as a few heavy rows
        may dominate.
        """
        df = self.population.df
        if df is None or self.population.weights is None:
            return df
        squares = self.units.totals(statistic.influence) ** 2
        subjects = 1 if self.units.copies is None else self.units.copies
        fourths = float(np.sum(squares**2 / subjects))
        return min(df, max(float(squares.sum()) ** 2 / fourths, 2)) if fourths > 0 else df

    # Effective sizes, for intervals that must hold even where few subjects, or none, were seen.

    @cached_property
    def design_effect(self) -> float:
        """How many times clusters raise the variance of the share of positives."""
        if self.units.codes is None or np.ptp(self.outcome) == 0:
            return 1.0
        by_weight = self.outcome - np.average(self.outcome, weights=self.weight)
        clustered = Cells(KnownOutcomes(self.population.scores, self.population.case_weight), self.starts)
        ratio = self.units.error(clustered.influences(by_weight)) ** 2 / (self.squared_weight @ by_weight**2)
        return max(ratio, 1.0) if np.isfinite(ratio) else 1.0

    def weight_of_one(self, among: np.ndarray) -> float:
        """What one more independent subject like those in the marked cells would weigh."""
        among = among if among.any() else np.ones(len(among), bool)
        return float(self.squared_weight[among].sum() / self.weight[among].sum()) * self.design_effect

    def share_of_positives(self, among: np.ndarray | None = None) -> Estimate:
        """With Wilson's interval, in which one more subject would be of the rarer class."""
        share = self.mean(self.outcome, among)
        total = self.population.size if among is None else self.weight[among].sum()
        worth = total / self.weight_of_one(self.outcome == (share.value < 0.5))
        error = self.units.error(share.influence)
        return wilson_with_error(min(share.value, 1.0), error, worth, self.population.df)
