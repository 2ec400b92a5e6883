"""The scores of two classes in order. Every measure is read from this one sort."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from mlhet.core.effects.ordered.subjects import Subjects
from mlhet.core.work import Work, allowed_cores, as_worker, parallel_map

Answer = TypeVar("Answer")

CHUNK = 1 << 14
"""Long arrays are taken in pieces of this length, which stay in the processor's cache."""

_WORTH_THREADS = 400_000


@dataclass(frozen=True, eq=False)
class SortedScores:
    """Each class's scores, ascending and without missing values."""

    positive: np.ndarray
    negative: np.ndarray
    subjects: Subjects | None = None
    """None where every row is a different subject."""

    @property
    def classes(self) -> tuple[np.ndarray, np.ndarray]:
        return self.positive, self.negative

    @property
    def size(self) -> int:
        return len(self.positive) + len(self.negative)

    @property
    def units(self) -> tuple[int, int]:
        """The number of independent subjects in each class."""
        return self.subjects.per_class if self.subjects else (len(self.positive), len(self.negative))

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
        """From 0 to 1, and not only those two, which would be a model's calls."""
        between = any(side.searchsorted(0, "right") < side.searchsorted(1) for side in self.classes)
        return between and self.span[0] >= 0 and self.span[1] <= 1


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
    """Of sorted values."""
    return values[values.searchsorted(-np.inf, "right") : values.searchsorted(np.inf)]
