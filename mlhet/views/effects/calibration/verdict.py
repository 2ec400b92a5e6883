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
_SLOPES_DIFFER = 0.01
"""A strict level, as this is a second test of the same sites."""
_MOST_NAMED = 3


def verdict(result: Calibration) -> str:
    if result.prevalence:
        return " ".join(_in_a_population(result, result.prevalence))
    best, pooled = min(zip(result.overall, result.pooled, strict=True), key=lambda each: each[0].brier.value)
    if len(result.overall) > 1:
        return " ".join([*_several(result, best), *_spread(result, pooled, f"For {best.name}, expect")])
    state, spread = _state(best), list(_spread(result, pooled, "Expect"))
    opening = f"Over all rows, {state}" if result.by_name or spread else state.capitalize()
    figures = f"observed/expected {with_range(best.observed_expected, 2)}"
    if not math.isnan(best.slope.value):
        figures += f", slope {with_range(best.slope, 2)}"
    return " ".join([f"{opening}: {figures}.", *(spread or [_usefulness(result, best)])])


def _in_a_population(result: Calibration, prevalence: float) -> Iterator[str]:
    """The sample's share of positives was chosen, so of the measures only the slope can be judged."""
    rows = result.overall
    if len(rows) > _MOST_NAMED:
        count = sum(bool(_slope_fault(row)) for row in rows)
        yield f"The slopes of {count:,} of the {len(rows):,} show miscalibration."
        return
    for row in rows:
        whose = f"{row.name}'s" if len(rows) > 1 else "The"
        level = (
            f"{whose} probabilities would average {row.mean_probability_at(prevalence):.2g} in the "
            f"population, against a prevalence of {prevalence:g}"
        )
        if fault := _slope_fault(row):
            yield f"{level}, and they are {fault}: slope {with_range(row.slope, 2)}."
        elif math.isnan(row.slope.value):
            yield f"{level}."
        else:
            yield f"{level}, and their slope shows no fault: {with_range(row.slope, 2)}."
    if len(rows) == 1:
        yield from list(_spread(result, result.pooled[0], "Expect")) or [_usefulness(result, rows[0])]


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
        return _slope_fault(row)
    # Where nearly everyone is positive, only the intercept can show that the negatives are misjudged.
    level = _side_of_one(row.observed_expected)
    if not level and row.n_positive > row.n_negative:
        # At even odds, a step in log odds moves the probability by a quarter as much.
        level = _side_of_one(row.intercept.through(lambda x: math.exp(min(x / 4, 700))))
    faults = [{1: "too low", 0: "", -1: "too high"}[level], _slope_fault(row)]
    if not any(faults) and row.curve and row.curve.bend_p < 0.01 and row.curve.mean_gap > _NOTABLE_GAP:
        return "right on average, but off in parts of their range"
    return " and ".join(filter(None, faults))


def _slope_fault(row: Calibrated) -> str:
    if row.slope.high < 0:
        return "the wrong way round"
    return {1: "too cautious", 0: "", -1: "too extreme"}[_side_of_one(row.slope)]


def _side_of_one(estimate: Estimate) -> int:
    """1 if it is clearly above 1, −1 if clearly below, else 0."""
    if estimate.low > 1 and estimate.value > _NEGLIGIBLE:
        return 1
    return -1 if estimate.high < 1 and estimate.value < 1 / _NEGLIGIBLE else 0


def _is_good(row: Calibrated) -> bool:
    return all(each.low > 1 / _CLOSE and each.high < _CLOSE for each in (row.observed_expected, row.slope))


def _several(result: Calibration, best: Calibrated) -> Iterator[str]:
    if len(result.overall) > _MOST_NAMED:
        count = sum(bool(_faults(row)) for row in result.overall)
        yield f"{count:,} of the {len(result.overall):,} show miscalibration."
    else:
        for row in result.overall:
            words = _faults(row) or ("well calibrated" if _is_good(row) else "not shown to be miscalibrated")
            yield f"{row.name} is {words}."
    # On different rows, the prevalences and the case mix would decide it.
    if len({(row.source, row.n_positive, row.n_negative) for row in result.overall}) == 1:
        yield f"{best.name} has the best Brier score, {best.brier.value:.3f}."


def _spread(result: Calibration, pooled: PooledCalibration | None, opening: str) -> Iterator[str]:
    """Sites that were not asked for are mentioned only if they differ."""
    if pooled is None:
        return
    ratio = None if result.prevalence else pooled.observed_expected
    slope = pooled.slope if pooled.slope and pooled.slope.homogeneity_p < _SLOPES_DIFFER else None
    noun = group_noun(pooled.by_name)
    if slope or (ratio and ratio.homogeneity_p < 0.05):
        yield f"The {noun}s differ."
    elif not result.by_name:
        return
    ranges = [
        f"{name} of {expected}"
        for name, measure in (("observed/expected", ratio), ("a slope", slope))
        if measure and (expected := range_text(measure.prediction, 2))
    ]
    if ranges:
        yield f"{opening} {' and '.join(ranges)} {'at' if noun == 'site' else 'in'} a new {noun}."


def _usefulness(result: Calibration, row: Calibrated) -> str:
    """The longest run of thresholds at which the model is worth using."""
    if row.slope.low <= 0 <= row.slope.high:  # any gain in net benefit may then be luck
        return "It is not shown to tell the classes apart."
    curve = result.net_benefit(row)
    edges = np.flatnonzero(np.diff(curve.gain > 0, prepend=False, append=False))
    if len(edges) == 0:
        return "At no threshold does it beat treating everyone or no one."
    start, stop = max(edges.reshape(-1, 2), key=lambda run: run[1] - run[0])
    first, last = (f"{100 * curve.threshold[at]:g}%" for at in (start, stop - 1))
    span = f"a threshold of {first}" if first == last else f"thresholds of {first} to {last}"
    return f"In these data it beats treating all or none at {span}."
