"""Forward selection by marker tests, with the false discovery rate controlled in each round."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlhet.core.stats.multiplicity import adjusted_among
from mlhet.core.treatment.selection.findings import (
    Evidence,
    Finding,
    MarkerTest,
    Recorded,
    Round,
    passes,
    untested,
)
from mlhet.core.treatment.selection.method import Choice, Method, Settings, Watch
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, parallel_map


class ForwardSelection(Method):
    """A method that tests each candidate, and so also serves `itr test`."""

    test_summary: str
    """How one candidate is tested, in sentences for a paper's methods."""
    statistic: str
    """What to call `Evidence.statistic`."""
    rival: str
    """What a candidate must improve on where there is no existing marker."""
    has_kernel = True
    test_notes: tuple[str, ...] = ()

    @abstractmethod
    def marker_tests(self, trial: Trial, settings: Settings, work: Work) -> Sequence[MarkerTest]:
        """One test that uses all patients, or one for each fold where folds answer separately."""

    def adjusted(self, evidence: Sequence[Evidence], candidates: int, fdr: float) -> np.ndarray:
        return adjusted_among([each.p_value for each in evidence], candidates)

    def strongest_first(self, evidence: Evidence) -> tuple[float, float]:
        """A key for sorting."""
        return evidence.p_value, -evidence.statistic

    def described(self, settings: Settings) -> list[str]:
        words = [f"{self.name} test, {settings.kernel} kernel", f"FDR {settings.fdr:g}"]
        return [*words, f"up to {settings.permutations:,} permutations"]

    def data(self, settings: Settings) -> dict[str, Any]:
        return super().data(settings) | {"fdr": settings.fdr, "permutations": settings.permutations}

    def findings(
        self, trial: Trial, evidence: Sequence[Evidence], candidates: int, fdr: float
    ) -> tuple[Finding, ...]:
        """`evidence` may be that of only some of the candidates, while the rest are being tested."""
        adjusted = self.adjusted(evidence, candidates, fdr).tolist()
        modifiers = adjusted_among(np.nan_to_num([each.p_modifier for each in evidence], nan=1), candidates)
        unshifted = [replace(each, p_value=_without_shift(each)) for each in evidence]
        without_shift = self.adjusted(unshifted, candidates, fdr).tolist()
        return tuple(
            Finding(
                **vars(each),
                name=trial.markers.names[each.marker],
                p_adjusted=p,
                passed=passes(p, fdr),
                modifies=passes(modifier, fdr),
                changes_arm=passes(max(p, by_scan), fdr),
            )
            for each, p, modifier, by_scan in zip(evidence, adjusted, modifiers, without_shift, strict=True)
        )

    def winner(self, evidence: Sequence[Evidence], fdr: float) -> int | None:
        """The strongest of the candidates that pass."""
        adjusted = self.adjusted(evidence, len(evidence), fdr)
        passed = [each for each, p in zip(evidence, adjusted, strict=True) if passes(p, fdr)]
        return min(passed, key=self.strongest_first).marker if passed else None

    def next_marker(
        self,
        test: MarkerTest,
        existing: tuple[int, ...],
        candidates: Sequence[int],
        settings: Settings,
        work: Work,
    ) -> int | None:
        """The winner of one round."""
        kept, others = on_the_shortlist(test, existing, candidates)
        one = partial(test, existing, hopeful=len(kept) / len(candidates))
        evidence = parallel_map(one, kept, jobs=settings.jobs, work=work)
        return self.winner([*evidence, *others], settings.fdr)

    def forward(
        self,
        test: MarkerTest,
        existing: Sequence[int],
        candidates: Sequence[int],
        settings: Settings,
        work: Work,
        announce: Callable[[int, int], None] = lambda number, remaining: None,
    ) -> tuple[int, ...]:
        """Add one candidate at a time, until a round finds none. `announce` is told as each round begins."""
        selected: list[int] = []
        while remaining := [marker for marker in candidates if marker not in selected]:
            announce(1 + len(selected), len(remaining))
            base = (*existing, *selected)
            if (added := self.next_marker(test, base, remaining, settings, work)) is not None:
                selected.append(added)
            elif pair := test.pair(base, remaining):
                selected += [each.marker for each in pair]
            else:
                break
        return tuple(selected)

    def select_in_full(self, trial: Trial, settings: Settings, work: Work, watch: Watch) -> Choice:
        folds = [Recorded(test, work) for test in self.marker_tests(trial, settings, work)]

        def rounds() -> Iterator[Round]:
            for k, fold in enumerate(folds, 1):
                for existing, evidence in fold.rounds().items():
                    yield self._round(trial, k if len(folds) > 1 else None, existing, evidence, settings.fdr)
                    yield from self._paired(trial, existing, fold.pairs.get(existing, ()), settings.fdr)

        watch(lambda: tuple(rounds()))
        selections = []
        for k, fold in enumerate(folds, 1):
            label = f"Fold {k}, step" if len(folds) > 1 else "Step"

            def announce(number: int, remaining: int, label: str = label) -> None:
                work.start(f"{label} {number}: testing markers", remaining)

            selections.append(self.forward(fold, trial.existing, trial.candidates, settings, work, announce))
        return Choice(majority(selections), tuple(rounds()))

    def _round(
        self, trial: Trial, fold: int | None, existing: tuple[int, ...], evidence: list[Evidence], fdr: float
    ) -> Round:
        remaining = len(trial.markers.variables) - len(existing)
        finished = len(evidence) == remaining
        added = self.winner(evidence, fdr) if finished else None
        return Round(
            fold=fold,
            number=1 + len(existing) - trial.n_existing,
            existing=trial.names(existing),
            markers=tuple(each for each in self.findings(trial, evidence, remaining, fdr) if each.is_tested),
            candidates=remaining,
            added=None if added is None else trial.markers.names[added],
            finished=finished,
        )

    def _paired(
        self, trial: Trial, existing: tuple[int, ...], pair: Sequence[Evidence], fdr: float
    ) -> Iterator[Round]:
        number, names = 1 + len(existing) - trial.n_existing, trial.names([each.marker for each in pair])
        for each, name, partner in zip(pair, names, reversed(names), strict=True):
            found = self.findings(trial, [each], 1, fdr)
            yield Round(None, number, (*trial.names(existing), partner), found, 1, name, True, partner)


def on_the_shortlist(
    test: MarkerTest, existing: tuple[int, ...], candidates: Sequence[int]
) -> tuple[list[int], list[Evidence]]:
    """The candidates to test, and what stands for the others."""
    kept = test.shortlist(existing, candidates)
    return [each for each in candidates if each in kept], [
        untested(each) for each in candidates if each not in kept
    ]


def _without_shift(evidence: Evidence) -> float:
    return float(np.fmax(evidence.p_value, evidence.p_interaction))


def majority(selections: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """The markers in more than half of the selections, the most often chosen first."""
    votes = Counter(marker for selected in selections for marker in selected)
    return tuple(marker for marker, count in votes.most_common() if 2 * count > len(selections))
