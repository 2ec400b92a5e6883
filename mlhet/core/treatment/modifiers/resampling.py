"""The nulls of the tests: scores permuted within cells of patients, or with their signs flipped.

A term's score is its sum with the patients' contrasts between arms, over a sandwich standard error. So a
marker that only makes the outcome noisier does not look like one that changes the effect.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat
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
_FAR_BEYOND = 0.1
_SHOWN = 999
"""A null that is to be shown gets so many draws, even if its statistic is far beyond them."""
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


def batch_sizes() -> Iterator[int]:
    return chain(_FIRST_BATCHES, repeat(_FIRST_BATCHES[-1]))


class _Batches:
    """Random draws that depend only on the seed and the batch's number."""

    def __init__(
        self, draw: Callable[[np.random.Generator, int], np.ndarray], seed: int, purpose: int
    ) -> None:
        self._draw, self._seed, self._purpose = draw, seed, purpose
        self._kept: dict[int, np.ndarray] = {}

    def __getitem__(self, number: int) -> np.ndarray:
        if number in self._kept:
            return self._kept[number]
        size = _FIRST_BATCHES[min(number, len(_FIRST_BATCHES) - 1)]
        batch = self._draw(stream(self._seed, self._purpose, number), size)
        if number < len(_FIRST_BATCHES):
            self._kept[number] = batch
        return batch


class Signs:
    """Random signs for the patients, or in a large trial for groups of them."""

    def __init__(self, patients: int, seed: int) -> None:
        self.count = count = min(patients, GROUPS)
        self._members = np.argsort(np.arange(patients) % count, kind="stable")
        self._starts = np.searchsorted(self._members % count, np.arange(count + 1))

        def draw(rng: np.random.Generator, size: int) -> np.ndarray:
            return 1 - 2 * rng.integers(2, size=(size, count), dtype=np.bool_).astype(np.float32)

        self.batches = _Batches(draw, seed, _FLIP)

    def sums(self, terms: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Groups by terms: Σ term × value."""
        values = values.astype(np.float32)
        if self.count == len(values):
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


class Permuted:
    """Patients trade contrasts only with others of their cell.

    Unlike flipped signs, this keeps the skew that a rare outcome or unequal arms give to the contrasts.
    """

    def __init__(self, contrasts: np.ndarray, leverage: np.ndarray, cells: np.ndarray, seed: int) -> None:
        self._contrasts = contrasts.astype(np.float32)
        # Residuals vary less than the noise, by what their regression took out (MacKinnon and White 1985).
        restored = (contrasts / np.sqrt(1 - np.minimum(leverage, 0.9))).astype(np.float32)
        self._restored = stacked = np.vstack([restored, np.mean(restored**2, axis=0)])
        self._batches = _Batches(
            lambda rng, size: stacked.take(donors(cells, size, rng), axis=1), seed, _PERMUTE
        )

    def squares(self, terms: np.ndarray) -> Scores:
        squared = terms**2

        def of(contrasts: np.ndarray, variances: np.ndarray) -> np.ndarray:
            return ((contrasts @ terms) ** 2).sum(axis=0) / (variances @ squared + _TINY)

        def null(number: int) -> np.ndarray:
            batch = self._batches[number]
            return of(batch[:-1], batch[-1])

        return Scores(of(self._contrasts, self._restored[-1]), null)


def donors(cells: np.ndarray, permutations: int, rng: np.random.Generator) -> np.ndarray:
    """Permutations by patients: whose contrasts each patient takes."""
    chosen = np.empty((permutations, len(cells)), np.intp)
    for cell in np.unique(cells):
        members = np.flatnonzero(cells == cell)
        chosen[:, members] = rng.permuted(np.broadcast_to(members, (permutations, len(members))), axis=1)
    return chosen


class Tested(NamedTuple):
    statistic: float
    p_value: float
    null: np.ndarray


def sequential_p(
    statistic: float,
    null_of: Callable[[int], np.ndarray],
    bound: float,
    most: int,
    work: Work,
    least: int = 0,
) -> Tested:
    """Draw up to `most` nulls, and at least `least`, but no more than it takes to see that p is large, or
    far smaller than `most` nulls could show.

    `bound` is an upper limit for p from the normal distribution. It stands in where no null reaches the
    statistic, which tells p = 0.001 from p = 1e-14.
    """
    null, reached = np.empty(0), np.empty(0, np.intp)
    for number, _ in enumerate(batch_sizes()):
        work.check()
        null = np.concatenate([null, null_of(number)])[:most]
        reached = np.flatnonzero(null >= statistic - _TIE)
        beyond_reach = not len(reached) and bound < _FAR_BEYOND / (1 + most)
        settled = len(reached) >= ENOUGH_ABOVE or (beyond_reach and (not least or len(null) >= _SHOWN))
        if len(null) == most or (settled and len(null) >= least):
            break
    if len(reached) >= ENOUGH_ABOVE:
        null = null[: max(reached[ENOUGH_ABOVE - 1] + 1, least)]
        return Tested(statistic, float(np.mean(null >= statistic - _TIE)), null)
    p = (1 + len(reached)) / (1 + len(null))
    return Tested(statistic, p if len(reached) else max(min(p, bound), 1e-300), null)
