"""Whether probabilities can be taken at their word, in a few sentences."""

import math
from collections.abc import Iterator, Sequence

from mlhet.core.effects.calibration.analysis import Calibration
from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.effects.calibration.pooling import PooledCalibration
from mlhet.core.effects.gaps import largest_supported
from mlhet.core.errors import listing
from mlhet.core.result import Estimate
from mlhet.core.stats.normal import Z95, quantile
from mlhet.views.effects.calibration.wording import per_cent, slope_text
from mlhet.views.effects.gaps import gap_sentence
from mlhet.views.effects.wording import group_noun, range_text, with_range

_NEGLIGIBLE = 1.05
"""A ratio or a slope within this factor of 1 is not reported as a fault, however significant it is."""
_CLOSE = 1.25
"""Calibration is called good only if both intervals lie within this factor of 1."""
_FAR = 3
"""A slope whose whole interval lies beyond this factor of 1 is far off."""
_NOTABLE_GAP = 0.02
"""The mean distance from the diagonal at which a bend in the curve is a fault."""
_SLOPES_DIFFER = 0.01
"""The significance level for slopes that differ. It is strict, as this is a second test of the same sites."""
_LITTLE = 0.1
"""A gain counts as little if it is under this share of the model's greatest gain over the other policies."""
_MOST_NAMED = 3
_BENT = "right on average, but off in parts of their range"


def verdict(result: Calibration) -> str:
    models = [row for row in result.overall if not row.is_test]
    best = min(models, key=lambda row: row.brier.value)
    pooled = result.pooled[result.overall.index(best)]
    is_fixed, is_single = result.reference is not None, len(models) == 1
    if is_fixed:
        return " ".join(_of_fixed_groups(result, models))
    spread = list(_spread(result, pooled, "Expect" if is_single else f"For {best.name}, expect"))
    if not is_single:
        return " ".join([*_several(result, models), *spread, *_against_tests(result, best)])
    opening = _state(best, "Over all rows, " if result.by_name or spread else "")
    return " ".join([opening, *(spread or [_usefulness(best)]), *_against_tests(result, best)])


def _state(row: Calibrated, opening: str) -> str:
    if faults := faults_of(row):
        state = f"the probabilities are {faults}"
    elif _is_good(row):
        state = "well calibrated"
    else:
        state = "no miscalibration is shown, but these data cannot rule it out"
    figures = f"observed/expected {with_range(row.observed_expected, 2)}"
    if not math.isnan(row.slope.low):
        figures += f", slope {slope_text(row.slope)}"
    return f"{opening}{state if opening else state.capitalize()}: {figures}."


def faults_of(row: Calibrated, tests: int = 1) -> str:
    """Such as "too low and too extreme"; empty if none is shown. `tests` is how many rows are looked at."""
    widening = quantile(1 - 0.025 / tests) / Z95
    if row.slope.high < 0:
        return "the wrong way round"
    # Where nearly everyone is positive, only the intercept can show that the negatives are misjudged.
    level = _side_of_one(row.observed_expected, widening)
    if not level and row.observed_risk.value > 0.5:
        # At even odds, a step in log odds moves the probability by a quarter as much.
        level = _side_of_one(row.intercept.through(lambda x: math.exp(min(x / 4, 700))), widening)
    spread = {1: "too cautious", 0: "", -1: "too extreme"}[_side_of_one(row.slope, widening)]
    if spread and (row.slope.low > _FAR or row.slope.high < 1 / _FAR):
        spread = f"far {spread}"
    faults = [{1: "too low", 0: "", -1: "too high"}[level], spread]
    if (
        not any(faults)
        and row.curve
        and row.curve.bend_p < 0.01 / tests
        and row.curve.mean_gap > _NOTABLE_GAP
    ):
        return _BENT
    return " and ".join(filter(None, faults))


def _side_of_one(estimate: Estimate, widening: float) -> int:
    """1 if it is clearly above 1, −1 if clearly below, else 0. Without a value, its one limit decides."""
    value = estimate.value
    if math.isnan(value):
        return (estimate.low > _NEGLIGIBLE) - (estimate.high < 1 / _NEGLIGIBLE)
    if value - widening * (value - estimate.low) > 1 and value > _NEGLIGIBLE:
        return 1
    return -1 if value + widening * (estimate.high - value) < 1 and value < 1 / _NEGLIGIBLE else 0


def _is_good(row: Calibrated) -> bool:
    return all(each.low > 1 / _CLOSE and each.high < _CLOSE for each in (row.observed_expected, row.slope))


def _several(result: Calibration, models: Sequence[Calibrated]) -> Iterator[str]:
    if len(models) > _MOST_NAMED:
        faulty = [row.name for row in models if faults_of(row)]
        which = f": {listing(faulty, 4)}" if faulty else ""
        noun = " classes" * result.is_by_class
        yield f"{len(faulty):,} of the {len(models):,}{noun} show miscalibration{which}."
    else:
        states: dict[str, list[str]] = {}
        for row in models:
            sound = "well calibrated" if _is_good(row) else "not shown to be miscalibrated"
            states.setdefault(faults_of(row) or sound, []).append(row.name)
        parts = [f"of {_in_words(names)} are {state}" for state, names in states.items()]
        yield f"The probabilities {'; those '.join(parts)}."
    # Brier scores are comparable only on the same rows: elsewhere prevalence and case mix would decide.
    if len({(row.source, row.positive, row.n_positive, row.n_negative) for row in models}) == 1:
        best = min(models, key=lambda row: row.brier.value)
        yield f"{best.name} has the best Brier score, {best.brier.value:.3f}."
        if best.thresholds:
            yield _usefulness(best)


def _spread(result: Calibration, pooled: PooledCalibration | None, opening: str) -> Iterator[str]:
    """Sites that were not asked for are mentioned only if they differ."""
    if pooled is None:
        return
    # Cases and controls are often matched by site, and the sites' own prevalences are then lost.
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


def _of_fixed_groups(result: Calibration, models: Sequence[Calibrated]) -> Iterator[str]:
    """The groups that the model fails and the largest gap between groups; if it fails none, the whole."""
    rows = [row for row in result.results if not row.is_test]
    failed: dict[str, list[str]] = {}
    for row in rows:
        if faults := faults_of(row, tests=len(rows)):
            whose = f" ({row.score})" * (len(models) > 1)
            failed.setdefault(faults, []).append(f"{row.group}{whose}")
    if failed:
        # A plain fault comes before a bend.
        worst = sorted(failed, key=lambda faults: faults == _BENT)
        for at, faults in enumerate(worst[:_MOST_NAMED]):
            subject = "they" if at else "the probabilities"
            yield f"For {result.by_name} {_in_words(failed[faults])}, {subject} are {faults}."
        if more := sum(len(failed[faults]) for faults in worst[_MOST_NAMED:]):
            yield f"They are off for {more} more."
    elif all(map(_is_good, rows)):
        yield f"Well calibrated in each group of {result.by_name}."
    else:
        yield f"No group of {result.by_name} is shown to be miscalibrated, but these data cannot rule it out."
    # Only these two: a group's Brier score follows its prevalence, and its intercept repeats
    # observed/expected.
    in_calibration = [gap for gap in result.differences if gap.measure in ("observed_expected", "slope")]
    of_auc = [gap for gap in result.differences if gap.measure == "auc"]
    if supported := next(filter(largest_supported, (in_calibration, of_auc)), None):
        yield gap_sentence(supported, str(result.by_name))
    elif any(not math.isnan(gap.p_value) for gap in in_calibration):
        yield "The groups are not shown to differ in observed/expected, slope or AUC."
    if len(models) == 1 and not failed:
        yield _state(models[0], "Over all rows, ")


def _in_words(names: Sequence[str]) -> str:
    return " and ".join(names) if len(names) < 3 else listing(names, 4)


def _usefulness(row: Calibrated) -> str:
    """The run of thresholds with the greatest gain, among those that the band supports."""
    if not (row.slope.low > 0 or row.slope.high < 0):
        return "It is not shown to tell the classes apart."
    curve = row.net_benefit
    if not (runs := curve.useful):
        within = " from {} to {}".format(*map(per_cent, row.thresholds)) if row.thresholds else ""
        return f"At no threshold{within} is it shown to beat treating all or none."
    gains = {run: curve.gain[(curve.threshold >= run[0]) & (curve.threshold <= run[1])] for run in runs}
    first, last = max(runs, key=lambda run: gains[run].max())
    span = (
        f"a threshold of {per_cent(first)}"
        if first == last
        else f"thresholds of {per_cent(first)} to {per_cent(last)}"
    )
    # By the band's lower edge, so that a few patients with high risks do not stretch the range.
    assured = curve.gain - (curve.model - curve.low)
    is_worthwhile = (assured >= _LITTLE * gains[first, last].max()) & (curve.threshold <= last)
    worthwhile = curve.threshold[is_worthwhile].max() if is_worthwhile.any() else last
    aside = f", with little assured gain above {per_cent(worthwhile)}" if worthwhile < last / 1.5 else ""
    return f"It beats treating all or none at {span}{aside or ', and at some others' * (len(runs) > 1)}."


def _against_tests(result: Calibration, model: Calibrated) -> Iterator[str]:
    for test in [row for row in result.overall if row.is_test and row.source == model.source][:_MOST_NAMED]:
        wins = []
        for one, other in (model, test), (test, model):
            if runs := one.net_benefit.above(other.net_benefit):
                widest = sorted(sorted(runs, key=lambda run: run[0] - run[1])[:2])
                spans = " and ".join(" to ".join(dict.fromkeys(map(per_cent, run))) for run in widest)
                wins.append(f"{one.name} does more good than {other.name} at {spans}")
        yield (
            f"{', and '.join(wins)}."
            if wins
            else f"The bands of {model.name} and {test.name} overlap throughout."
        )
