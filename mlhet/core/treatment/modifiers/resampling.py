"""The nulls of the tests: scores permuted within cells of patients, or with their signs flipped.

A term's score is its sum with the patients' contrasts between arms, over a sandwich standard error. So a
marker that only makes the outcome noisier does not look like one that changes the effect.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from mlhet.core.treatment.trial.patients import stream
from mlhet.core.work import Work

ENOUGH_ABOVE = 50
"""Resampling stops when this many nulls have reached the statistic (Besag and Clifford 1991)."""
MOST_PERMUTED = 2_000
"""In a larger trial, flipping the signs of groups gives nearly the same null for far less work."""
GROUPS = 1_024

_FIRST_BATCHES = (128, 128, 256, 512)
"""These are kept, since every marker needs some of them."""
_KEPT_SHUFFLES = 20
"""More batches of permutations are kept, as they are slow to draw and small to hold: 36 MB at most."""
GLANCE = 32
"""So few nulls show of most useless markers that their p is large."""
_GLANCE_BATCH = -1
"""The number by which to ask for just those first nulls."""
_FAR_BEYOND = 0.1
_SHOWN = 999
"""A null that is to be shown gets so many draws, even if its statistic is far beyond them."""
KEPT_BATCHES = len(_FIRST_BATCHES)
_TIE = 1e-4
_TINY = 1e-9
_PERMUTE, _FLIP = 11, 12


class Scores(NamedTuple):
    observed: np.ndarray
    """For each term."""
    null: Callable[[int], np.ndarray]
    """Draws by terms, for the batch of that number."""


class Resampler(Protocol):
    def squares(self, terms: np.ndarray) -> Scores:
        """The squared scores of `terms`, summed over the contrasts. Each is about χ²."""


class _Batches:
    """Each is made from its number and size, so it is the same whichever thread asks for it, and when."""

    def __init__(self, make: Callable[[int, int], np.ndarray], keep: int = KEPT_BATCHES) -> None:
        self._make, self._keep = make, keep
        self._kept: dict[int, np.ndarray] = {}

    def __getitem__(self, number: int) -> np.ndarray:
        if number == _GLANCE_BATCH:
            return self[0][..., :GLANCE, :]
        if number in self._kept:
            return self._kept[number]
        batch = self._make(number, _FIRST_BATCHES[min(number, len(_FIRST_BATCHES) - 1)])
        if number < self._keep:
            self._kept[number] = batch
        return batch


class Signs:
    """Random signs for the patients, or in a large trial for groups of them."""

    def __init__(self, patients: int, seed: int) -> None:
        self.groups = groups = min(patients, GROUPS)
        self._members = np.argsort(np.arange(patients) % groups, kind="stable")
        self._starts = np.searchsorted(self._members % groups, np.arange(groups + 1))

        def draw(number: int, size: int) -> np.ndarray:
            heads = stream(seed, _FLIP, number).integers(2, size=(size, groups), dtype=np.bool_)
            return 1 - 2 * heads.astype(np.float32)

        self.batches = _Batches(draw)

    def sums(self, terms: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Groups by terms: Σ term × value."""
        values = values.astype(np.float32)
        if self.groups == len(values):
            return terms * values[:, None]
        return csr_array((values[self._members], self._members, self._starts)) @ terms

    def scores(self, sums: np.ndarray) -> Scores:
        """Signed, for each column of `sums`."""
        scaled = sums / np.sqrt(np.einsum("ij,ij->j", sums, sums) + _TINY)
        return Scores(scaled.sum(axis=0), lambda batch: self.batches[batch] @ scaled)


@dataclass(frozen=True, eq=False)
class Flipped:
    signs: Signs
    contrasts: np.ndarray
    """Contrasts by patients."""

    def squares(self, terms: np.ndarray) -> Scores:
        sums = np.array([self.signs.sums(terms, contrast) for contrast in self.contrasts])
        sums /= np.sqrt(np.einsum("cij,cij->j", sums, sums) / len(sums) + _TINY)
        return Scores(
            (sums.sum(axis=1) ** 2).sum(axis=0),
            lambda batch: ((self.signs.batches[batch] @ sums) ** 2).sum(axis=0),
        )


class Shuffles:
    """Permutations in which patients trade places only with others of their cell."""

    def __init__(self, cells: np.ndarray, seed: int) -> None:
        self._members = [np.flatnonzero(cells == cell) for cell in np.unique(cells)]
        self._place = np.argsort(np.concatenate(self._members))
        self.batches = _Batches(
            lambda number, size: self._draw(stream(seed, _PERMUTE, number), size), _KEPT_SHUFFLES
        )
        """Each is permutations by patients: whose contrasts each patient takes."""

    def _draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        parts = [rng.permuted(np.tile(members, (size, 1)), axis=1) for members in self._members]
        return np.hstack(parts).astype(np.min_scalar_type(len(self._place))).take(self._place, axis=1)


class Permuted:
    """Unlike flipped signs, it keeps the skew that a rare outcome or unequal arms give to the contrasts."""

    def __init__(self, shuffles: Shuffles, contrasts: np.ndarray, leverage: np.ndarray) -> None:
        self._contrasts = contrasts.astype(np.float32)
        # Residuals vary less than the noise, by what their regression took out (MacKinnon and White 1985).
        restored = (contrasts / np.sqrt(1 - leverage)).astype(np.float32)
        self._restored = stacked = np.vstack([restored, np.mean(restored**2, axis=0)])
        self._batches = _Batches(lambda number, size: stacked.take(shuffles.batches[number], axis=1))

    def squares(self, terms: np.ndarray) -> Scores:
        squared = terms**2

        def of(contrasts: np.ndarray, variances: np.ndarray) -> np.ndarray:
            return ((contrasts @ terms) ** 2).sum(axis=0) / (variances @ squared + _TINY)

        def null(number: int) -> np.ndarray:
            batch = self._batches[number]
            return of(batch[:-1], batch[-1])

        return Scores(of(self._contrasts, self._restored[-1]), null)


class Draws:
    """The random numbers for all the tests of one trial. Its cells are the arms."""

    def __init__(self, given: np.ndarray, seed: int) -> None:
        self.signs, self._shuffles = Signs(len(given), seed), Shuffles(given, seed)

    def resampler(self, contrasts: np.ndarray, leverage: np.ndarray) -> Resampler:
        if contrasts.size and len(leverage) <= MOST_PERMUTED:
            return Permuted(self._shuffles, contrasts, leverage)
        return Flipped(self.signs, contrasts)


@dataclass(frozen=True)
class Effort:
    """How many nulls a test draws."""

    most: int
    least: int = 0
    """More than 0 where the null is to be shown."""
    level: float = 1.0
    """Below 1 where all that matters of a p above it is that it is."""

    def is_above_level(self, drawn: int, reached: float) -> bool:
        """Whether p plainly is, where so many of the nulls drawn have reached the statistic."""
        expected = self.level * drawn
        return reached > expected + 3 * math.sqrt(expected) + 1

    def is_enough(self, drawn: int, reached: int, bound: float) -> bool:
        is_large = reached >= ENOUGH_ABOVE or self.is_above_level(drawn, reached)
        is_tiny = (
            not reached and bound < _FAR_BEYOND / (1 + self.most) and (not self.least or drawn >= _SHOWN)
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
    for number in count() if effort.most > GLANCE else [_GLANCE_BATCH]:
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
