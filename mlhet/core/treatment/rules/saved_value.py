"""From the held-out value to that of the saved rule.

Each fold learns its own rule, and any of them may differ from the rule that is learned from everyone.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.stats.normal import Z95, quantile
from mlhet.core.treatment.rules.value import HeldOut, Values, fixed_values
from mlhet.core.treatment.trial.patients import Labels, Trial

_NO_GAIN = Estimate(0.0)
"""It has no interval, since it says nothing of what a better rule could gain."""
_NEXT_TO_NOTHING = 0.03


def within_reach(of_folds: HeldOut, trial: Trial, advised: np.ndarray) -> HeldOut:
    """`advised` is the saved rule's arm for each patient."""
    labels, apparent = trial.labels, fixed_values(trial, advised)
    scores, better = trial.value_scores, of_folds.doubly_robust.better_arm
    at_stake = trial.mean(np.abs(scores[np.arange(len(trial)), advised] - scores[:, better])).value

    def revised(held_out: HeldOut, revise: Callable[[Values, Values], Values]) -> HeldOut:
        """`revise` gets each estimator's values, and its apparent ones."""
        robust = revise(held_out.doubly_robust, apparent.doubly_robust)
        return replace(held_out, doubly_robust=robust, weighted=revise(held_out.weighted, apparent.weighted))

    is_one_arm = np.all(advised == advised[0])
    if is_one_arm:
        held_out = replace(apparent, markers=of_folds.markers)
    else:
        held_out = revised(of_folds, lambda values, seen: _bounded(values, seen, at_stake, labels))
    is_untested = _is_untested(held_out.doubly_robust)
    if is_untested:
        held_out = without_gain(held_out)
    if is_untested or is_one_arm:
        return revised(held_out, lambda values, _: _allowing_for_luck(values, labels))
    return revised(held_out, lambda values, seen: _allowing_for_more_patients(values, seen, labels))


def without_gain(held_out: HeldOut) -> HeldOut:
    """For a rule that is as good as giving everyone the better arm."""
    robust, weighted = (
        replace(each, rule=each.everyone[each.better_arm], gain=_NO_GAIN)
        for each in (held_out.doubly_robust, held_out.weighted)
    )
    return replace(held_out, doubly_robust=robust, weighted=weighted)


def _is_untested(values: Values) -> bool:
    """Where next to nobody is moved from the better arm, the gain's interval shrinks to nothing around 0."""
    gain, rival = values.gain, values.everyone[values.better_arm]
    return gain.low <= 0 and gain.high - gain.low <= _NEXT_TO_NOTHING * (rival.high - rival.low)


def _bounded(values: Values, apparent: Values, at_stake: float, labels: Labels) -> Values:
    """Hold the gain between two bounds.

    It is at most the apparent gain on the patients that the rule was fitted to. It is at least what it would
    be if every patient whom the rule moves from the better arm had scored against it.
    """
    stated, most = ((each.gain.value, each.gain.low, each.gain.high) for each in (values, apparent))
    least = np.subtract(most, apparent.gain.value + at_stake)
    gain, low, high = np.maximum(np.minimum(stated, most), least).tolist()
    if (gain, low, high) == stated or np.isnan(gain):
        return values
    shift = gain - values.gain.value
    rule = _moved(values.rule, labels, value=shift, worse_end=shift, better_end=shift)
    return replace(values, rule=rule, gain=Estimate(gain, low, high, values.gain.se))


def _allowing_for_luck(values: Values, labels: Labels) -> Values:
    """A rule that gives everyone one arm is valued as that arm. But the arm was picked for doing well in
    these patients, so the worse end of the interval takes Bonferroni's bound over the arms."""
    further = (quantile(1 - 0.025 / len(labels.arms)) - Z95) * (values.rule.se or 0)
    return replace(values, rule=_moved(values.rule, labels, worse_end=-further))


def _allowing_for_more_patients(values: Values, apparent: Values, labels: Labels) -> Values:
    """The saved rule may have found what the folds missed, such as a marker on the edge of being selected.
    Its lead over their rules may be real or not, so it moves only the better end of each interval."""
    lead = min(apparent.in_all_patients - values.in_all_patients, apparent.gain.high - values.gain.high)
    if not lead > 0:
        return values
    gain = replace(values.gain, high=values.gain.high + lead)
    return replace(values, rule=_moved(values.rule, labels, better_end=lead), gain=gain)


def _moved(
    outcome: Estimate, labels: Labels, *, value: float = 0, worse_end: float = 0, better_end: float = 0
) -> Estimate:
    """Each part by so much towards a better outcome."""
    moves = (-value, -better_end, -worse_end) if labels.lower_is_better else (value, worse_end, better_end)
    moved = np.add((outcome.value, outcome.low, outcome.high), moves)
    value, low, high = labels.possible(moved).tolist()
    return Estimate(value, low, high, outcome.se)
