"""The scores of two classes in order. Every measure is read from this one sort."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from mlhet.core.data.study import Study
from mlhet.core.effects.ordered.subjects import Subjects
from mlhet.core.stats.distributions import welch_df
from mlhet.core.stats.influence import Statistic, correction
from mlhet.core.work import Work, allowed_cores, as_worker, parallel_map

Answer = TypeVar("Answer")
Positions = TypeVar("Positions", int, np.ndarray)

CHUNK = 1 << 14
"""Long arrays are taken in pieces of this length, which stay in the processor's cache."""

_WORTH_THREADS = 400_000


@dataclass(frozen=True, eq=False)
class Weighting:
    """How sorted scores came to be, where their rows have weights or follow-up times."""

    study: Study
    """Its rows are the positives in order, the negatives in order, and then the lost."""
    rows: np.ndarray
    """The position of each of those in the whole sample."""
    lost: np.ndarray
    """The scores of those who were censored before the horizon, ascending."""


@dataclass(frozen=True, eq=False)
class SortedScores:
    """Each class's scores, ascending and without missing values."""

    positive: np.ndarray
    negative: np.ndarray
    subjects: Subjects | None = None
    """None where every row is a different subject."""
    weighting: Weighting | None = None

    @property
    def classes(self) -> tuple[np.ndarray, np.ndarray]:
        return self.positive, self.negative

    @property
    def size(self) -> int:
        return len(self.positive) + len(self.negative)

    @property
    def lost(self) -> np.ndarray:
        return self.weighting.lost if self.weighting else np.empty(0)

    @property
    def rows(self) -> np.ndarray:
        """Where each row of `study` is in the whole sample. Only scores from `sort_study` know."""
        if self.weighting is None:
            raise ValueError("Plain scores are sorted without their rows.")
        return self.weighting.rows

    @cached_property
    def study(self) -> Study:
        """Its rows are the positives in order, the negatives in order, and then the `lost`."""
        if self.weighting:
            return self.weighting.study
        subjects = self.subjects
        unit = None if subjects is None else subjects.ids[np.append(subjects.positive, subjects.negative)]
        return Study(n_rows=self.size, unit=unit)

    def by_class(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positives' and the negatives' parts of an array over the rows of `study`."""
        return values[: len(self.positive)], values[len(self.positive) : self.size]

    @cached_property
    def weights(self) -> tuple[np.ndarray, np.ndarray] | None:
        """For sampling, counts and censoring together. None on plain data, where each row counts once."""
        weights = self.weighting.study.weights if self.weighting else None
        return None if weights is None else self.by_class(weights)

    @cached_property
    def _running_weights(self) -> list[np.ndarray]:
        running = [np.zeros(len(side) + 1) for side in self.weights or ()]
        for side, total in zip(self.weights or (), running, strict=True):
            np.cumsum(side, out=total[1:])
        return running

    def weight_of_lowest(self, side: int, count: Positions) -> Positions:
        """The total weight of the `count` lowest positives (side 0) or negatives (side 1). Unweighted,
        `count`.
        """
        return count if self.weights is None else self._running_weights[side][count]

    def scaled(self, factors: Sequence[np.ndarray]) -> "SortedScores":
        """With each weight multiplied by its factor, dropping those of 0. Good for values, not for standard
        errors.
        """
        positive, negative = (side[factor > 0] for side, factor in zip(self.classes, factors, strict=True))
        if self.weights is None:
            return SortedScores(positive, negative)
        weights = np.concatenate(self.weights) * np.concatenate(factors)
        kept = np.flatnonzero(weights)
        study = Study(n_rows=len(kept), sample_weight=weights[kept])
        return SortedScores(positive, negative, None, Weighting(study, self.rows[kept], np.empty(0)))

    @property
    def totals(self) -> tuple[float, float]:
        """Each class's weight."""
        m, n = len(self.positive), len(self.negative)
        if self.weights is None:
            return m, n
        return float(self._running_weights[0][m]), float(self._running_weights[1][n])

    @property
    def prevalence(self) -> float:
        """The share of positives in the population; with a follow-up time, the risk by the horizon."""
        return float(self.totals[0] / sum(self.totals))

    def statistic(self, value: float, positive: np.ndarray, negative: np.ndarray) -> Statistic:
        """A measure over the rows of `study`, from its influences with the `weights` taken as known."""
        influence = np.concatenate([positive, negative, np.zeros(len(self.lost))])
        return self.study.corrected(Statistic(value, influence))

    def error(self, positive: np.ndarray, negative: np.ndarray) -> float:
        """The standard error of a measure with these influences."""
        study = self.study
        if study.unit is None and study.count is None and study.censoring is None:  # which spares a copy
            squares = sum(float(np.einsum("i,i", side, side)) for side in (positive, negative))
            return math.sqrt(squares * correction(self.size))
        return study.units.error(self.statistic(0, positive, negative).influence)

    @cached_property
    def effective_units(self) -> tuple[float, float]:
        """How many equally weighted subjects each class is worth (Kish 1965)."""
        if self.weights is None:
            return self.units
        if self.subjects is not None:
            sides = self.subjects.totals(*self.weights)
        elif self.study.count is not None:
            positive, negative = self.by_class(np.sqrt(self.study.count))
            sides = self.weights[0] / positive, self.weights[1] / negative
        else:
            sides = self.weights
        m, n = (
            total**2 / (float(np.einsum("i,i", w, w)) or 1)
            for total, w in zip(self.totals, sides, strict=True)
        )
        return m, n

    @property
    def squared_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's squared weight. For a row that counts several subjects, the sum of their squared
        weights.
        """
        weights, count = self.study.weights, self.study.count
        if weights is None:
            return self.by_class(np.ones(self.size))
        return self.by_class(weights**2 if count is None else weights**2 / count)

    @cached_property
    def typical_weights(self) -> tuple[float, float]:
        """The mean weight of a row of each class, where each row counts as much as it weighs."""
        first, second = (
            float(side.sum()) / total if total else math.nan
            for side, total in zip(self.squared_weights, self.totals, strict=True)
        )
        return first, second

    @property
    def df(self) -> float | None:
        """The degrees of freedom of t for weighted rows, whose variance rests on the smaller class. Else
        None.
        """
        if self.weights is None:
            return None
        m, n = (max(each, 2) for each in self.effective_units)
        return min(welch_df([1 / m, 1 / n], [m, n]), max(self.study.units.count - 1, 1))

    @cached_property
    def counts(self) -> tuple[int, int, int]:
        """The positives, the negatives and the lost that were observed, whatever they weigh."""
        parts = len(self.positive), len(self.negative), len(self.lost)
        if not self.weighting or (count := self.weighting.study.count) is None:
            return parts
        positive, negative, lost = (int(part.sum()) for part in np.split(count, np.cumsum(parts[:2])))
        return positive, negative, lost

    @property
    def units(self) -> tuple[int, int]:
        """The number of independent subjects in each class."""
        return self.subjects.per_class if self.subjects else self.counts[:2]

    @property
    def n_units(self) -> int:
        """The number of independent subjects in all, with the lost."""
        if self.weighting:
            return self.study.units.count
        return self.subjects.count if self.subjects else self.size

    @property
    def is_timed(self) -> bool:
        return self.weighting is not None and self.study.follow_up is not None

    @property
    def has_both_classes(self) -> bool:
        return len(self.positive) > 0 and len(self.negative) > 0

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest score. There must be one."""
        ends = [float(side[end]) for side in self.classes if len(side) for end in (0, -1)]
        return min(ends), max(ends)

    @property
    def could_be_probabilities(self) -> bool:
        """Whether the scores lie from 0 to 1, and are not just 0 and 1, which would be predicted labels."""
        between = any(side.searchsorted(0, "right") < side.searchsorted(1) for side in self.classes)
        ends = [*self.span, *self.lost[:1], *self.lost[-1:]] if between else []
        return between and all(0 <= end <= 1 for end in ends)


def each_class(function: Callable[[int], Answer], size: int) -> list[Answer]:
    """`function` of 0 (the positives) and of 1 (the negatives), side by side if the sample is large."""
    if size < _WORTH_THREADS:
        return [function(0), function(1)]
    return parallel_map(function, (0, 1), jobs=None, work=Work())


def within_jobs(jobs: int | None) -> AbstractContextManager[None]:
    """Keeps `each_class` on one thread where only one core may be used."""
    return as_worker() if allowed_cores(jobs) == 1 else nullcontext()


def sort_scores(
    scores: np.ndarray, is_positive: np.ndarray, is_negative: np.ndarray, subjects: np.ndarray | None = None
) -> SortedScores:
    """Sort each class, leaving out missing scores. `subjects` holds a code from 0 up for each row."""
    masks = (is_positive, is_negative)
    if subjects is None:
        return SortedScores(*each_class(lambda side: _sorted(scores, masks[side]), len(scores)))  # type: ignore[arg-type]

    def rows_in_order(side: int) -> np.ndarray:
        rows = np.flatnonzero(masks[side] & ~np.isnan(scores))
        return rows[np.argsort(scores[rows])]

    positive, negative = each_class(rows_in_order, len(scores))
    return SortedScores(
        scores[positive], scores[negative], Subjects.of(subjects[positive], subjects[negative])
    )


def sort_study(
    scores: np.ndarray,
    masks: tuple[np.ndarray, np.ndarray, np.ndarray | None],
    study: Study,
    among: np.ndarray | slice = slice(None),
) -> SortedScores:
    """The rows `among` that have a score, as a study of their own. `masks` mark the classes and the lost."""
    is_part = not isinstance(among, slice)
    values = scores[among]
    has_score = ~np.isnan(values)

    def in_order(side: int) -> tuple[np.ndarray, np.ndarray]:
        mask = masks[side]
        return sorted_with_rows(values, has_score & (False if mask is None else mask[among]))

    (positive, negative, lost), parts = zip(*each_class(in_order, len(values)), in_order(2), strict=True)
    rows = among[np.concatenate(parts)] if is_part else np.concatenate(parts)  # type: ignore[index]
    own = study.take(rows)
    if own.sample_weight is not None and not (own.sample_weight != own.sample_weight[:1]).any():
        own = replace(own, sample_weight=None)
    if own.follow_up and own.horizon and not own.follow_up.reaches(own.horizon):
        # Follow-up ends before the horizon, so no weights can make up for the lost. Nothing is measured.
        return SortedScores(np.empty(0), np.empty(0), None, Weighting(own.take(slice(0)), rows[:0], lost[:0]))
    subjects = None
    if own.unit is not None:
        subjects = Subjects.of(*np.split(own.unit, [len(positive), len(positive) + len(negative)])[:2])
    return SortedScores(positive, negative, subjects, Weighting(own, rows, lost))


def sorted_with_rows(scores: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The marked scores in order, and their positions. None may be NaN."""
    rows = np.flatnonzero(mask)
    if len(rows) < CHUNK:
        rows = rows[np.argsort(scores[rows])]
        return scores[rows], rows
    # Sorting whole numbers is several times quicker than `argsort`. So each score's leading bits, in an order
    # that agrees with the scores', go into one number with its position.
    keys, position_bits = scores.take(rows).view(np.int64), (1 << len(scores).bit_length()) - 1
    for start in range(0, len(keys), CHUNK):
        piece = keys[start : start + CHUNK]
        piece ^= (piece >> 63) & np.iinfo(np.int64).max
        piece &= ~position_bits
        piece |= rows[start : start + CHUNK]
    keys.sort()
    np.bitwise_and(keys, position_bits, out=rows)
    values = scores.take(rows)
    if len(misplaced := np.flatnonzero(values[1:] < values[:-1])):
        # Close scores share their leading bits, so each such run is sorted again.
        leading = np.unique(keys[misplaced] & ~position_bits)
        starts = keys.searchsorted(leading)
        lengths = keys.searchsorted(leading | position_bits, "right") - starts
        runs = np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        order = runs[np.argsort(values[runs], kind="stable")]
        values[runs], rows[runs] = values[order], rows[order]
    return values, rows


def _sorted(scores: np.ndarray, mask: np.ndarray) -> np.ndarray:
    chosen = np.empty(np.count_nonzero(mask))
    filled = 0
    for start in range(0, len(scores), 4 * CHUNK):
        piece = scores[start : start + 4 * CHUNK].compress(mask[start : start + 4 * CHUNK])
        chosen[filled : filled + len(piece)] = piece
        filled += len(piece)
    chosen.sort()
    return chosen[: chosen.searchsorted(np.nan)]


def count_below(values: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of the sorted `values`, how many of the sorted `others` are below it, and at or below it."""
    start, stop = others.searchsorted(values[0]), others.searchsorted(values[-1], "right")
    near = others[start:stop]
    below = near.searchsorted(values)
    tied = len(near) > 0 and (near.take(below, mode="clip") == values).any()
    below += start
    return below, near.searchsorted(values, "right") + start if tied else below


def placements(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each of the sorted `values`, how many of the sorted `others` are below it, a tie counting half."""
    placed = np.empty(len(values))
    for start in range(0, len(values), CHUNK):
        below, through = count_below(values[start : start + CHUNK], others)
        np.multiply(below + through, 0.5, out=placed[start : start + CHUNK])
    return placed


def finite_part(values: np.ndarray) -> np.ndarray:
    """The finite values, out of sorted ones."""
    return values[values.searchsorted(-np.inf, "right") : values.searchsorted(np.inf)]
