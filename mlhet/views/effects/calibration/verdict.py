"""Whether probabilities can be taken at their word, in a few sentences."""

import math
from collections.abc import Iterator

import numpy as np

from mlhet.core.effects.calibration.analysis import Calibration
from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.effects.calibration.pooling import PooledCalibration
from mlhet.core.result import Estimate
from mlhet.views.effects.wording import group_noun, range_text, with_range

_NEGLIGIBLE = 1.05
"""A ratio or a slope within this factor of 1 is no fault, however many subjects show it."""
_CLOSE = 1.25
"""Calibration is called good only if both intervals lie within this factor of 1."""
_NOTABLE_GAP = 0.02
"""The mean distance from the diagonal at which a bend in the curve is a fault."""


def verdict(result: Calibration) -> str:
    best, pooled = min(zip(result.overall, result.pooled, strict=True), key=lambda each: each[0].brier.value)
    if len(result.overall) > 1:
        return " ".join([*_several(result, best), *_spread(result, pooled, f"For {best.name}, expect")])
    state = _state(best)
    opening = f"{'Over all rows, ' + state if result.by_name else state.capitalize()}"
    figures = f"observed/expected {with_range(best.observed_expected, 2)}"
    if not math.isnan(best.slope.value):
        figures += f", slope {with_range(best.slope, 2)}"
    further = list(_spread(result, pooled, "Expect")) or [_usefulness(result, best)]
    return " ".join([f"{opening}: {figures}.", *further])


def _state(row: Calibrated) -> str:
    if faults := _faults(row):
        return f"the probabilities are {faults}"
    return (
        "well calibrated"
        if _is_good(row)
        else "no miscalibration is shown, but these data cannot rule it out"
    )


def _faults(row: Calibrated) -> str:
    if row.slope.high < 0:
        return "the wrong way round"
    # Where nearly everyone is positive, only the intercept can show that the negatives are misjudged.
    level = _side_of_one(row.observed_expected)
    if not level and row.n_positive > row.n_negative:
        level = _side_of_one(row.intercept.through(lambda x: math.exp(min(x / 4, 700))))
    faults = [
        ("", "too low", "too high")[level],
        ("", "too cautious", "too extreme")[_side_of_one(row.slope)],
    ]
    if not any(faults) and row.curve and row.curve.bend_p < 0.01 and row.curve.mean_gap > _NOTABLE_GAP:
        return "right on average, but off in parts of their range"
    return " and ".join(filter(None, faults))


def _side_of_one(estimate: Estimate) -> int:
    """1 if it is clearly above 1, −1 if clearly below, else 0."""
    if estimate.low > 1 and estimate.value > _NEGLIGIBLE:
        return 1
    return -1 if estimate.high < 1 and estimate.value < 1 / _NEGLIGIBLE else 0


def _is_good(row: Calibrated) -> bool:
    return all(each.low > 1 / _CLOSE and each.high < _CLOSE for each in (row.observed_expected, row.slope))


def _several(result: Calibration, best: Calibrated) -> Iterator[str]:
    if len(result.overall) > 3:
        count = sum(bool(_faults(row)) for row in result.overall)
        yield f"{count:,} of the {len(result.overall):,} show miscalibration."
    else:
        for row in result.overall:
            words = _faults(row) or ("well calibrated" if _is_good(row) else "not shown to be miscalibrated")
            yield f"{row.name} is {words}."
    if len({row.source for row in result.overall}) == 1:  # or the prevalences would decide it
        yield f"{best.name} has the best Brier score, {best.brier.value:.3f}."


def _spread(result: Calibration, pooled: PooledCalibration | None, opening: str) -> Iterator[str]:
    """Sites that were not asked for are mentioned only if they differ."""
    ratio = pooled.observed_expected if pooled else None
    if not (pooled and ratio and (result.by_name or ratio.homogeneity_p < 0.05)):
        return
    noun = group_noun(pooled.by_name)
    if ratio.homogeneity_p < 0.05:
        yield f"The {noun}s differ."
    if expected := range_text(ratio.prediction, 2):
        yield f"{opening} observed/expected of {expected} {'at' if noun == 'site' else 'in'} a new {noun}."


def _usefulness(result: Calibration, row: Calibrated) -> str:
    """The longest run of thresholds at which the model is worth using."""
    curve = result.net_benefit(row)
    edges = np.flatnonzero(np.diff(curve.gain > 0, prepend=False, append=False))
    if len(edges) == 0:
        return "At no threshold does it beat treating everyone or no one."
    start, stop = max(edges.reshape(-1, 2), key=lambda run: run[1] - run[0])
    first, last = (f"{100 * curve.threshold[at]:g}%" for at in (start, stop - 1))
    span = f"a threshold of {first}" if first == last else f"thresholds of {first} to {last}"
    return f"In these data it beats treating all or none at {span}."
