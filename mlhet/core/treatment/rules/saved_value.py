"""The held-out value, held to what the saved rule can have.

Each fold learns its own rule, and any of them may differ from the rule that is learned from everyone.
"""

from dataclasses import replace

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.treatment.rules.value import HeldOut, Values, fixed_values
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.treatment.trial.scores import value_scores

_NO_GAIN = Estimate(0.0)
"""It has no interval, since it says nothing of what a better rule could gain."""
_NEXT_TO_NOTHING = 0.03


def within_reach(held_out: HeldOut, trial: Trial, advised: np.ndarray) -> HeldOut:
    """`advised` is the saved rule's arm for each patient."""
    apparent, better = fixed_values(trial, advised), held_out.doubly_robust.better_arm
    if np.all(advised == advised[0]):
        held_out = replace(apparent, markers=held_out.markers)
    scores = value_scores(trial)
    at_stake = float(np.abs(scores[np.arange(len(trial)), advised] - scores[:, better]).mean())
    robust = _bounded(held_out.doubly_robust, apparent.doubly_robust, at_stake, trial)
    weighted = _bounded(held_out.weighted, apparent.weighted, at_stake, trial)
    held_out = replace(held_out, doubly_robust=robust, weighted=weighted)
    return without_gain(held_out) if _is_untested(robust) else held_out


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


def _bounded(values: Values, apparent: Values, at_stake: float, trial: Trial) -> Values:
    """A rule gains no more than it seems to on the patients that it was fitted to, and it loses no more
    than if each patient whom it moves from the better arm had scored against it."""
    ends, most = ((each.gain.value, each.gain.low, each.gain.high) for each in (values, apparent))
    least = np.subtract(most, apparent.gain.value + at_stake)
    gain, low, high = np.maximum(np.minimum(ends, most), least).tolist()
    if (gain, low, high) == ends or np.isnan(gain):
        return values
    shift = (gain - values.gain.value) * (-1 if trial.labels.lower_is_better else 1)
    limits = (0, 1) if trial.labels.is_chance and not trial.labels.costs else (-np.inf, np.inf)
    rule = values.rule.through(lambda end: float(np.clip(end + shift, *limits)))
    return replace(
        values,
        rule=replace(rule, se=values.rule.se),
        gain=Estimate(gain, low, high, values.gain.se),
    )
