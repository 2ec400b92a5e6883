"""Forward selection by marker tests, with the false discovery rate controlled in each round."""

from collections.abc import Callable, Sequence
from functools import partial

from mlhet.core.stats.multiplicity import benjamini_hochberg
from mlhet.core.treatment.selection.method import Choice, Evidence, MarkerTest, Settings, Step
from mlhet.core.work import Work, parallel_map


def passes(p_adjusted: float, fdr: float) -> bool:
    """Permutation p-values are fractions that can equal the level, so rounding must not decide."""
    return bool(p_adjusted <= fdr * (1 + 1e-12))


def judge(existing: tuple[int, ...], evidence: Sequence[Evidence], fdr: float) -> Step:
    """If any candidate passes, add the one with the smallest p, and then the largest statistic."""
    adjusted = benjamini_hochberg([each.p_value for each in evidence])
    best = min(evidence, key=lambda each: (each.p_value, -each.statistic))
    added = best.marker if passes(adjusted.min(), fdr) else None
    return Step(existing, tuple(evidence), tuple(adjusted.tolist()), added)


def forward_selection(
    test: MarkerTest,
    existing: Sequence[int],
    candidates: Sequence[int],
    settings: Settings,
    work: Work,
    announce: Callable[[int, int], None] = lambda number, remaining: None,
) -> Choice:
    """Add one candidate at a time, until a round finds none. `announce` is told as each round begins."""
    selected: list[int] = []
    steps: list[Step] = []
    while remaining := [marker for marker in candidates if marker not in selected]:
        announce(1 + len(selected), len(remaining))
        base = (*existing, *selected)
        evidence = parallel_map(partial(test, base), remaining, jobs=settings.jobs, work=work)
        steps.append(step := judge(base, evidence, settings.fdr))
        if step.added is None:
            break
        selected.append(step.added)
    return Choice(tuple(selected), tuple(steps))
