"""The nulls of the tests: scores permuted within arms, or with the signs of whole clusters flipped.

A term's score is its sum with the patients' contrasts between arms, over a sandwich standard error. So a
marker that only makes the outcome noisier does not look like one that changes the effect.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from mlhet.core.treatment.modifiers.regression import leverage
from mlhet.core.treatment.trial.patients import Trial, stream

MOST_PERMUTED = 2_000
"""In a larger trial, `PartlyPermuted` gives nearly the same null for far less work."""
GROUPS = 1_024

_FIRST_BATCHES = (128, 128, 256, 512)
"""The sizes of the first batches of nulls. They are kept, since every marker needs some of them."""
_KEPT_SHUFFLES = 20
"""More batches of permutations are kept, as they are slow to draw and small to hold: 36 MB at most."""
GLANCE = 32
"""This many nulls are enough to show that most useless markers have a large p."""
GLANCE_BATCH = -1
"""The batch number that asks for just those `GLANCE` nulls."""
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

    def __init__(self, make: Callable[[int, int], np.ndarray], keep: int = len(_FIRST_BATCHES)) -> None:
        self._make, self._keep = make, keep
        self._kept: dict[int, np.ndarray] = {}

    def __getitem__(self, number: int) -> np.ndarray:
        if number == GLANCE_BATCH:
            return self[0][..., :GLANCE, :]
        if number in self._kept:
            return self._kept[number]
        batch = self._make(number, _FIRST_BATCHES[min(number, len(_FIRST_BATCHES) - 1)])
        if number < self._keep:
            self._kept[number] = batch
        return batch


class Signs:
    """A random sign for each unit, or in a large trial for each group of units.

    `units` has a code from 0 for each patient: their own, their cluster's or their site's.
    """

    def __init__(self, units: np.ndarray, seed: int) -> None:
        self.groups = groups = min(int(units.max()) + 1, GROUPS)
        self._members = np.argsort(units % groups, kind="stable")
        self._starts = np.searchsorted(units[self._members] % groups, np.arange(groups + 1))

        def draw(number: int, size: int) -> np.ndarray:
            heads = stream(seed, _FLIP, number).integers(2, size=(size, groups), dtype=np.bool_)
            return (1 - 2 * heads.view(np.int8)).astype(np.float32)

        self.batches = _Batches(draw)

    def sums(self, terms: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Groups by terms: Σ term × value."""
        values = values.astype(np.float32)
        if self.groups == len(values):  # which patient has which sign makes no difference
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
    basis: np.ndarray
    """The basis of the regression whose residuals the contrasts are."""

    @cached_property
    def _left(self) -> float:
        """The share of the groups' degrees of freedom that the regression left.

        With few clusters, residuals understate a score's variance by that factor.
        """
        ones = np.ones(len(self.basis))
        totals, sizes = self.signs.sums(self.basis, ones), self.signs.sums(ones[:, None], ones)
        return max(1 - float(np.sum(totals**2 / sizes)) / self.signs.groups, 0.0)

    def squares(self, terms: np.ndarray) -> Scores:
        sums = np.array([self.signs.sums(terms, contrast) for contrast in self.contrasts])
        sums /= np.sqrt(np.einsum("cij,cij->j", sums, sums) / len(sums) + _TINY)
        return Scores(
            (sums.sum(axis=1) ** 2).sum(axis=0) * self._left,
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
        parts = [np.tile(members, (size, 1)) for members in self._members]
        for part in parts:
            rng.permuted(part, axis=1, out=part)
        by_cell = np.hstack(parts, dtype=np.min_scalar_type(len(self._place)), casting="unsafe")
        return by_cell.take(self._place, axis=1)


class Weights:
    """A contrast is a residual times a weight, one over the chance of the arm given. In a permutation the
    weight stays with its patient, since it may go with the markers.

    A sandwich is too small where the less likely arm happens to have few events, or few patients. So the
    observed score has a second variance, as in a score test, and the larger counts: it has the squared
    weight that each patient could expect before the allocation. With equal chances the two are the same.
    """

    def __init__(self, chances: np.ndarray, given: np.ndarray) -> None:
        self._own, self._expected = 1 / chances[np.arange(len(given)), given], (1 / chances).sum(axis=1)

    def parts(self, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What moves and what stays, by patients. Their product has the contrasts, then their mean square."""
        weights = np.broadcast_to(self._own, contrasts.shape)
        return _with_squares(contrasts / weights), _with_squares(weights)

    def variances(self, contrasts: np.ndarray) -> np.ndarray:
        """2 by patients: their parts of the sandwich, and of the second variance."""
        squares = np.mean(contrasts**2, axis=0)
        return np.array([squares, squares / self._own**2 * self._expected], np.float32)


def _with_squares(contrasts: np.ndarray) -> np.ndarray:
    return np.vstack([contrasts, np.mean(contrasts**2, axis=0)]).astype(np.float32, order="C")


class Permuted:
    """Unlike flipped signs, it keeps the skew that a rare outcome or unequal arms give to the contrasts."""

    def __init__(
        self, shuffles: Shuffles, contrasts: np.ndarray, weights: Weights, leverage: np.ndarray
    ) -> None:
        # Residuals vary less than the noise, by what their regression took out (MacKinnon and White 1985).
        restored = contrasts / np.sqrt(1 - leverage)
        self._contrasts, self._variances = contrasts.astype(np.float32), weights.variances(restored)
        moving, staying = weights.parts(restored)

        def permuted(number: int, size: int) -> np.ndarray:
            batch = moving.take(shuffles.batches[number], axis=1)
            batch *= staying[:, None]
            return batch

        self._batches = _Batches(permuted)

    def squares(self, terms: np.ndarray) -> Scores:
        squared = terms**2

        def of(contrasts: np.ndarray, variances: np.ndarray) -> np.ndarray:
            return ((contrasts @ terms) ** 2).sum(axis=0) / (variances + _TINY)

        def null(number: int) -> np.ndarray:
            batch = self._batches[number]
            return of(batch[:-1], batch[-1] @ squared)

        return Scores(of(self._contrasts, (self._variances @ squared).max(axis=0)), null)


class PartlyPermuted:
    """For a large trial, where only the few largest contrasts can skew a score, as rare events do.

    Those that hold more than a group's share of the variance move to random patients of their arm. The rest
    have their signs flipped in groups.
    """

    def __init__(
        self, signs: Signs, given: np.ndarray, contrasts: np.ndarray, weights: Weights, seed: int
    ) -> None:
        sizes = np.mean(contrasts**2, axis=0)
        is_large = sizes > sizes.sum() / GROUPS
        self._signs, self._small, self._large = signs, contrasts * ~is_large, np.flatnonzero(is_large)
        moving, self._staying = weights.parts(contrasts)
        self._moving = moving[:, self._large]
        self._contrasts, self._variances = contrasts[:, is_large], weights.variances(contrasts)[:, is_large]
        by_arm, in_arm, arm = np.argsort(given, kind="stable"), np.bincount(given), given[self._large]
        first = np.cumsum(in_arm) - in_arm

        def draw(number: int, size: int) -> np.ndarray:
            rng = stream(seed, _PERMUTE, number)
            return by_arm[first[arm] + rng.integers(in_arm[arm], size=(size, len(arm)))]

        self._places = _Batches(draw)

    def squares(self, terms: np.ndarray) -> Scores:
        sums = np.array([self._signs.sums(terms, contrast) for contrast in self._small])
        variances = np.einsum("cij,cij->j", sums, sums) / len(sums) + _TINY
        squared = cache(lambda: terms**2)

        def null(number: int) -> np.ndarray:
            totals = self._signs.batches[number] @ sums
            if not self._large.size:
                return (totals**2).sum(axis=0) / variances
            places = self._places[number]
            starts, shape = np.arange(len(places) + 1) * places.shape[1], (len(places), len(terms))
            *moved, moved_squares = (
                csr_array(((moving * staying[places]).ravel(), places.ravel(), starts), shape)
                for moving, staying in zip(self._moving, self._staying, strict=True)
            )
            totals = totals + np.array([each @ terms for each in moved])
            return (totals**2).sum(axis=0) / (variances + moved_squares @ squared())

        large = terms[self._large]
        totals = sums.sum(axis=1) + self._contrasts @ large
        return Scores((totals**2).sum(axis=0) / (variances + (self._variances @ large**2).max(axis=0)), null)


class Draws:
    """The random numbers for all the tests of one trial."""

    def __init__(self, trial: Trial, seed: int) -> None:
        self._trial, self._seed = trial, seed
        self.signs, self._shuffles = Signs(trial.units, seed), Shuffles(trial.given, seed)
        self.site_signs = trial.sites and Signs(trial.sites.codes, seed)

    def resampler(self, contrasts: np.ndarray, basis: np.ndarray) -> Resampler:
        trial = self._trial
        if trial.clusters or not contrasts.size:
            return Flipped(self.signs, contrasts, basis)
        weights = Weights(trial.chances, trial.given)
        if len(trial) <= MOST_PERMUTED:
            return Permuted(self._shuffles, contrasts, weights, leverage(basis))
        return PartlyPermuted(self.signs, trial.given, contrasts, weights, self._seed)
