"""Kaplan-Meier curves by arm, of a whole trial and of the groups that a rule makes.

With a competing event they are Aalen and Johansen's.
"""

from dataclasses import dataclass

import numpy as np

from mlhet.core.stats.censoring import FollowUp, event_curves
from mlhet.core.treatment.trial.censoring import round_step
from mlhet.core.treatment.trial.patients import Labels, Trial

_MOST_POINTS = 300


@dataclass(frozen=True, eq=False)
class SurvivalCurve:
    arm: int
    patients: int
    times: np.ndarray
    """From 0 to the horizon, or to the end of follow-up if that comes first."""
    event_free: np.ndarray
    """1 less the event's cumulative incidence."""
    competing: np.ndarray
    """The cumulative incidence of the competing event."""
    n_events: tuple[int, int]
    """Of the two kinds, up to the horizon."""
    at_risk: dict[float, int]
    """At a few round times."""


@dataclass(frozen=True, eq=False)
class SurvivalCurves:
    labels: Labels
    overall: tuple[SurvivalCurve, ...]
    by_advice: dict[int, tuple[SurvivalCurve, ...]]
    """By the code of the arm advised. Empty where there is no rule, or it is the same for everyone."""


def survival_curves(trial: Trial, advised: np.ndarray | None = None) -> SurvivalCurves | None:
    """None unless the outcome is censored.

    `advised` should come from rules that did not see the patient: in groups that were drawn to fit these
    outcomes, the arms lie too far apart.
    """
    follow_up, horizon = trial.follow_up, trial.labels.horizon
    if follow_up is None or horizon is None:
        return None

    def by_arm(group: np.ndarray) -> tuple[SurvivalCurve, ...]:
        arms = ((code, group & (trial.given == code)) for code in trial.labels.shown)
        return tuple(
            _curve(code, follow_up.rows(own), trial.arm_weights[own], horizon)
            for code, own in arms
            if own.any()
        )

    by_advice = {}
    if advised is not None and np.ptp(advised):
        by_advice = {code: by_arm(advised == code) for code in trial.labels.shown if code in advised}
    return SurvivalCurves(trial.labels, by_arm(np.ones(len(trial), bool)), by_advice)


def _curve(arm: int, follow_up: FollowUp, weights: np.ndarray, horizon: float) -> SurvivalCurve:
    curves, ended = event_curves(follow_up, weights), follow_up.ended & (follow_up.time <= horizon)
    times, falls = curves.times, np.isin(curves.times, follow_up.time[ended])
    event_free, competing = (
        np.append(1, 1 - curves.incidence[falls]),
        np.append(0, curves.competing_incidence[falls]),
    )
    n_events = int(follow_up.had_event_by(horizon).sum())
    kept = np.unique(np.linspace(0, len(event_free) - 1, _MOST_POINTS).astype(int))
    step = round_step(horizon / 2.5)
    ticks = [float(f"{k * step:.6g}") for k in range(int(horizon / step + 1e-9) + 1)]
    return SurvivalCurve(
        arm,
        len(weights),
        np.append(np.append(0, times[falls])[kept], min(horizon, times[-1])),
        np.append(event_free[kept], event_free[-1]),
        np.append(competing[kept], competing[-1]),
        (n_events, int(ended.sum()) - n_events),
        {tick: int(np.sum(follow_up.time >= tick)) for tick in ticks},
    )
