"""The published forward selection with no more permutations than its outcome needs.

A simulation wants the selected markers and not their p-values. The count of nulls above a statistic
only grows, so each count so far bounds its p-value from below, and a round can end as soon as the
bounds settle it. The markers are exactly those that `ForwardSelection.forward` takes.
"""

from collections.abc import Sequence

import numpy as np

from mlhet.core.stats.multiplicity import benjamini_hochberg
from mlhet.core.treatment.selection.findings import passes
from mlhet.core.treatment.selection.published.fold_test import FoldTest, Permutations, allowed_count


def selected_markers(fold: FoldTest, existing: Sequence[int], candidates: Sequence[int]) -> tuple[int, ...]:
    selected: list[int] = []
    while remaining := [marker for marker in candidates if marker not in selected]:
        tests = [Permutations(fold, (*existing, *selected), marker) for marker in remaining]
        winner = _winner(tests, fold.settings.fdr, fold.settings.permutations)
        if winner is None:
            break
        selected.append(winner.candidate)
    return tuple(selected)


def _winner(tests: list[Permutations], fdr: float, permutations: int) -> Permutations | None:
    """The test with the smallest p and then the largest statistic, if Benjamini-Hochberg rejects any."""
    sure = allowed_count(fdr / len(tests), permutations)
    while True:
        leader = min(tests, key=lambda test: (test.above, -test.statistic))
        if leader.above <= sure:  # if it stays there, it passes whatever the others do
            if leader.finished:
                return leader
            to_beat = min((test.above for test in tests if test.finished), default=sure)
            leader.run_until(min(to_beat, sure) + 1)
            continue
        least = benjamini_hochberg(np.array([test.above for test in tests]) / permutations)
        hopeful = [test for test, p in zip(tests, least, strict=True) if passes(p, fdr)]
        if not hopeful:
            return None
        unfinished = [test for test in hopeful if not test.finished]
        if not unfinished:
            return leader
        # The largest p is the quickest to rule out, and each that goes lowers the bar for the rest.
        weakest = max(unfinished, key=lambda test: test.above / test.done)
        weakest.run_until(
            max(allowed_count(fdr * len(hopeful) / len(tests), permutations), weakest.above) + 1
        )
