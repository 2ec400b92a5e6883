"""Each arm's cumulative incidences at the horizon, where another event competes with that of the outcome."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from mlhet.core.data.study import Study
from mlhet.core.stats.censoring import FollowUp
from mlhet.core.stats.influence import Statistic
from mlhet.core.treatment.trial.conduct import Conduct, Incidences
from mlhet.core.treatment.trial.grouping import codes_of
from mlhet.core.treatment.trial.patients import Trial


def with_incidences(trial: Trial) -> Conduct:
    """The trial's conduct, with the incidences if there is a competing event. They use no outcome model."""
    follow_up, horizon = trial.follow_up, trial.labels.horizon
    if follow_up is None or follow_up.competing is None or horizon is None:
        return trial.conduct
    rival = FollowUp(follow_up.time, follow_up.competing, follow_up.event).had_event_by(horizon)
    study = Study(
        n_rows=len(trial),
        unit=codes_of(trial.clusters),
        sample_weight=trial.arm_weights,
        follow_up=follow_up,
        horizon=horizon,
    )
    incidences, of_rival = {}, list[Statistic]()
    for code, name in enumerate(trial.labels.names):
        rows = np.flatnonzero(trial.given == code)
        arm = study.take(rows)
        both = [arm.mean(happened[rows] * 1.0) for happened in (follow_up.had_event_by(horizon), rival)]
        event, competing = (arm.estimate(each, "logit") for each in both)
        incidences[name] = Incidences(event, competing, int(rival[rows].sum()))
        of_rival.append(both[1].among(rows, len(trial)))
    pairs = [study.units.p_value(first - second) for first, second in combinations(of_rival, 2)]
    differs = any(p < 0.05 / len(pairs) for p in pairs)
    return replace(trial.conduct, incidences=incidences, competing_differs=differs)
