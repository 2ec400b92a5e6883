"""What a reader of the measures of calibration must be told."""

import math
from collections.abc import Iterator

from mlhet.core.effects.calibration.cells import finite_ends
from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.effects.ordered.follow_up import on_follow_up

FEW_EVENTS = 50
"""Warn if the smaller class has fewer subjects. The intervals' coverage was measured from this size up."""


def cautions_on(row: Calibrated) -> Iterator[str]:
    if min(row.scores.units) < FEW_EVENTS:
        yield f"A class has fewer than {FEW_EVENTS} subjects: too few to judge calibration well."
    elif min(row.scores.effective_units) < FEW_EVENTS / 2:
        yield (
            f"The weights are so uneven that a class is worth only {min(row.scores.effective_units):.0f} "
            "equally weighted subjects: too few to judge calibration well."
        )
    yield from on_follow_up(row.scores)
    if row.is_test:
        return
    if row.slope.high < 0:
        yield "Higher probabilities go with fewer positives. They may be the other class's (--positive)."
    if wrong := _certain_and_wrong(row):
        yield (
            f"The model was certain and wrong for {wrong:,} of the rows. The slope depends on what stands in "
            "for a probability of 0 or 1; the Brier score and observed/expected do not."
        )


def notes_on(row: Calibrated) -> Iterator[str]:
    scores = row.scores
    if row.is_test:
        if row.group is None:
            yield "It holds only yes and no, so it has a net benefit but no calibration."
        return
    if not scores.has_both_classes:
        yield "Without both classes there is no intercept, slope or curve."
        return
    lowest, highest = scores.span
    if lowest == highest:
        yield "Everyone has the same probability, so there is no slope or curve."
    elif math.isnan(row.slope.value):
        yield "The probabilities separate the classes, so there is no finite slope and no curve."
    if row.group is None and (lowest == 0 or highest == 1):
        low, high = finite_ends(scores)
        taken = [f"0 as {low:.3g}"] * (lowest == 0) + [f"1 as 1 − {1 - high:.3g}"] * (highest == 1)
        yield (
            "A probability of exactly 0 or 1 has no log odds. The intercept, the slope and the curve take "
            f"{' and '.join(taken)}."
        )


def _certain_and_wrong(row: Calibrated) -> int:
    (positive, negative), counts = row.scores.classes, row.population.counts
    at_zero, at_one = int(positive.searchsorted(0, "right")), len(negative) - int(negative.searchsorted(1))
    if counts is None:
        return at_zero + at_one
    return int(counts[:at_zero].sum() + counts[len(counts) - at_one :].sum())
