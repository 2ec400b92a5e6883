"""Evidence as it is reported: by name, adjusted for the other candidates, and as it arrives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlhet.core.stats.multiplicity import benjamini_hochberg
from mlhet.core.treatment.selection.method import Evidence, MarkerTest
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding(Evidence):
    name: str
    p_adjusted: float
    """By Benjamini and Hochberg's method, over the candidates that were tested with it."""


def findings(trial: Trial, evidence: Sequence[Evidence], n_candidates: int) -> tuple[Finding, ...]:
    """Candidates that are still being tested count as p = 1, so an adjusted p can only fall."""
    adjusted = benjamini_hochberg(
        [each.p_value for each in evidence] + [1.0] * (n_candidates - len(evidence))
    )
    return tuple(
        Finding(**vars(each), name=trial.markers.names[each.marker], p_adjusted=float(p))
        for each, p in zip(evidence, adjusted, strict=False)
    )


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

    def __call__(self, existing: tuple[int, ...], candidate: int) -> Evidence:
        evidence = self._test(existing, candidate)
        self._rounds.setdefault(existing, []).append(evidence)
        self._work.advance()
        return evidence

    def rounds(self) -> dict[tuple[int, ...], list[Evidence]]:
        """The answers so far for each set of existing markers, in the candidates' order."""
        copied = self._rounds.copy().items()
        return {existing: sorted(found.copy(), key=lambda each: each.marker) for existing, found in copied}
