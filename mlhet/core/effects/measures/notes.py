"""What a reader of the measures must be told: why one is undefined, and what could mislead."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from mlhet.core.effects.measures.column import Measures
from mlhet.core.errors import listing
from mlhet.core.result import Estimate

FEW_SUBJECTS = 15
"""In a class. The intervals' coverage is measured from here up."""


def gathered(rows: Sequence[Measures], notes_of: Callable[[Measures], Iterator[str]]) -> tuple[str, ...]:
    """Each note once, after the names of its rows unless it holds for all of them."""
    names = defaultdict(list)
    for row in rows:
        for note in notes_of(row):
            names[note].append(row.name)
    return tuple(
        note if len(among) == len(rows) else f"{listing(among, 6)}: {note}" for note, among in names.items()
    )


def on_scores(row: Measures) -> Iterator[str]:
    scores = row.curves.scores
    if not scores.has_both_classes:
        yield "Without both classes there is no AUC or effect size."
        return
    if min(scores.units) < 2:
        yield "A class has only one subject, so the AUC and d_ML1 have no interval."
    elif scores.subjects and min(scores.units) < FEW_SUBJECTS:
        yield f"A class has fewer than {FEW_SUBJECTS} subjects, so the intervals may be too narrow."
    if row.auc.value < 0.5:
        yield (
            "The AUC is below 0.5, and the direction is never flipped. The positive class may be the other "
            "one (--positive), low scores may mark it, or the scores may be no better than chance."
        )
    if row.auc.value in (0, 1):
        yield "The classes do not overlap, so d from the AUC is infinite. Only the limit toward 0.5 informs."
    if any(math.isinf(side[end]) for side in scores.classes for end in (0, -1)):
        yield "Some scores are infinite. They keep their rank, but means, SDs and d_ML1 are undefined."
    elif not math.isfinite(row.d_ml1.value):
        yield "The scores do not vary within the classes, so d_ML1 is undefined or infinite."
    elif math.isnan(row.d_ml1.low) and min(scores.units) > 1:
        yield "One subject holds all the spread within the classes, so d_ML1 has no interval."
    elif min(scores.units) >= FEW_SUBJECTS and _is_lopsided(row.d_ml1):
        yield "A few far scores weigh heavily on d_ML1 and its interval. They do not on d from the AUC."


def _is_lopsided(estimate: Estimate) -> bool:
    near, far = sorted([estimate.value - estimate.low, estimate.high - estimate.value])
    return far > 1.5 * near


def on_threshold(row: Measures) -> Iterator[str]:
    if row.group is None and row.rejected_threshold is not None:
        yield (
            f"The usual threshold, {row.rejected_threshold:g}, is not between the class means, so their "
            "midpoint was chosen from these data. If the scores come with a threshold, give --threshold."
        )
    if row.group is None and row.n_at_threshold:
        subject = "1 score is" if row.n_at_threshold == 1 else f"{row.n_at_threshold:,} scores are"
        script = row.signed and row.threshold == 0
        counted = "wrong for either class, as in MLeffectsize.m" if script else "positive"
        yield f"{subject} exactly at the threshold, which counts as {counted}."
    if row.group is None and row.threshold_origin in ("youden", "sensitivity", "specificity"):
        yield "The threshold was fitted to these data, which flatters the rates at it. " + (
            "Report the cross-validated ones."
            if row.cross_validated
            else "They are too few to cross-validate."
        )
    if row.accuracy.value in (0, 1):
        yield f"The accuracy is {row.accuracy.value:g}, so d from accuracy is infinite."
    if (
        any(value and math.isnan(value.value) for value in (row.ppv, row.npv))
        and row.curves.scores.has_both_classes
    ):
        yield "Every score is on one side of the threshold, so one predictive value is undefined."
