"""What the marker tests find: for one candidate, and for a round of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Protocol

import numpy as np

from mlhet.core.work import Work


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a test found for one candidate, added to some existing markers."""

    marker: int
    statistic: float
    p_value: float
    null: np.ndarray
    """The statistic under each permutation that was made."""
    nbi: float = nan
    n_gain: float = nan
    n_loss: float = nan
    """The sizes of the gain and loss groups; means, if there are several splits."""
    reallocated: float = nan
    """The share of held-out patients whose recommendation changes."""
    value_gain: float = nan
    """The new rule's held-out value less the old rule's."""
    stopped_early: bool = False
    """Permuting stopped once p was plainly large (Besag and Clifford 1991)."""
    rests_on_ties: bool = False
    """Nulls equal to the statistic were not counted against it."""
    p_modifier: float = nan
    """The p-value for the candidate leaving the size of the effect unchanged."""
    p_interaction: float = nan
    """The p-value for it never changing which arm is better."""
    p_shift: float = nan
    """The p-value for it not moving the effect where the existing rule is a close call; NaN if it never is.
    """
    is_tested: bool = True


def untested(marker: int) -> Evidence:
    """Of a candidate that is not on the shortlist. It still counts when the others' p is adjusted."""
    return Evidence(marker, 0.0, 1.0, np.empty(0), p_modifier=1, is_tested=False)


class MarkerTest(Protocol):
    def __call__(self, existing: tuple[int, ...], candidate: int, hopeful: float = 1.0) -> Evidence:
        """`hopeful` is the share of the step's candidates that may yet pass.

        It is called from several threads, so its random numbers depend only on the seed and its
        arguments. It calls `work.check()` often, and leaves the counting of steps to its caller."""

    def pair(self, existing: tuple[int, ...], candidates: Sequence[int]) -> tuple[Evidence, ...]:
        """Where no candidate passes alone: two that pass together, or nothing."""

    def shortlist(self, existing: tuple[int, ...], candidates: Sequence[int]) -> set[int]:
        """The candidates that a step of a selection is to test."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding(Evidence):
    name: str
    p_adjusted: float
    """For the other candidates that were tested with it."""
    passed: bool
    """`p_adjusted` is within the false discovery rate."""
    modifies: bool
    """So is `p_modifier`, once it is adjusted."""
    changes_arm: bool
    """It passes with no help from `p_shift`, which a modifier that is of no use to the rule can pass."""


@dataclass(frozen=True, eq=False)
class Round:
    """The remaining candidates, each tested against the markers so far."""

    fold: int | None
    """From 1, where each fold makes its own selection."""
    number: int
    existing: tuple[str, ...]
    markers: tuple[Finding, ...]
    """Those on the shortlist."""
    candidates: int
    added: str | None
    finished: bool
    partner: str | None = None
    """Where two candidates were added together, the other one. Each was tested beside the other."""


def passes(p_adjusted: float, fdr: float) -> bool:
    """Permutation p-values are fractions that can equal the level, so rounding must not decide."""
    return bool(p_adjusted <= fdr * (1 + 1e-12))


def middle_fold(folds: Sequence[Evidence]) -> Evidence:
    """The fold with the median p, which is under a level just when most folds' are; with the mean effects."""
    middle = sorted(folds, key=lambda each: (each.p_value, -each.statistic))[len(folds) // 2]
    effects = ("nbi", "n_gain", "n_loss", "reallocated", "value_gain")
    means = {name: float(np.mean([getattr(each, name) for each in folds])) for name in effects}
    return replace(middle, **means)  # type: ignore[arg-type]


class Recorded:
    """A test that counts its answers as progress and keeps them, for another thread to look at."""

    def __init__(self, test: MarkerTest, work: Work) -> None:
        self._test, self._work = test, work
        self._rounds: dict[tuple[int, ...], list[Evidence]] = {}
        self.pairs: dict[tuple[int, ...], tuple[Evidence, ...]] = {}

    def __call__(self, existing: tuple[int, ...], candidate: int, hopeful: float = 1.0) -> Evidence:
        evidence = self._test(existing, candidate, hopeful)
        self._rounds.setdefault(existing, []).append(evidence)
        self._work.advance()
        return evidence

    def pair(self, existing: tuple[int, ...], candidates: Sequence[int]) -> tuple[Evidence, ...]:
        self.pairs[existing] = self._test.pair(existing, candidates)
        return self.pairs[existing]

    def shortlist(self, existing: tuple[int, ...], candidates: Sequence[int]) -> set[int]:
        kept = self._test.shortlist(existing, candidates)
        if others := [untested(each) for each in candidates if each not in kept]:
            self._rounds[existing] = others
            self._work.advance(len(others))
        return kept

    def rounds(self) -> dict[tuple[int, ...], list[Evidence]]:
        """The answers so far for each set of existing markers, in the candidates' order."""
        copied = [each for each in self._rounds.copy().items() if each[1][-1].is_tested]
        return {existing: sorted(found.copy(), key=lambda each: each.marker) for existing, found in copied}
