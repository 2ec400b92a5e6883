"""A censored time as one number for each patient, whose mean is what it would be without censoring.

Patients who were followed to the end stand in for similar ones who were not, and a patient who left early is
credited with the outcome expected from there on (Rubin and van der Laan 2007). The mean is right if either
the model of censoring or that of the event is. Someone with a competing event is not censored: they are known
never to have the event. docs/methods/trial-values.md has the formula.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.stats.censoring import FollowUp
from mlhet.core.treatment.trial.hazards import Hazard, cox_coefficients, fit_hazard, telling_terms
from mlhet.core.treatment.trial.prognosis import outlook_terms

AT_RISK_AT_HORIZON = 0.1
_GRID = 50
_LEAST_CHANCE_OF_FOLLOW_UP = 0.05


def default_horizon(time: np.ndarray, given: np.ndarray) -> float:
    """The last round time at which every arm has a tenth of its patients still at risk."""
    arms = (np.sort(time[given == code]) for code in np.unique(given))
    latest = float(min(own[-math.ceil(AT_RISK_AT_HORIZON * len(own))] for own in arms))
    if latest == 0:
        return 0.0
    step = round_step(latest / 10)
    return min(float(f"{math.floor(latest / step + 1e-9) * step:.6g}"), latest)


def round_step(most: float) -> float:
    """The largest of 1, 2 and 5 times a power of ten that is at most `most`."""
    power = 10.0 ** math.floor(math.log10(most))
    return power * max(digit for digit in (1, 2, 5) if digit * power <= most * (1 + 1e-9))


def completed_outcomes(
    follow_up: FollowUp, given: np.ndarray, markers: Design, horizon: float, scale: str
) -> np.ndarray:
    """The time up to `horizon` if `scale` is "mean", and otherwise being free of the event at it."""
    time, lost = np.minimum(follow_up.time, horizon), follow_up.lost_before(horizon)
    event, ended = follow_up.had_event_by(horizon), follow_up.ended & (follow_up.time <= horizon)
    seen = np.where(event, time, horizon) if scale == "mean" else (~event).astype(float)
    if not lost.any():
        return seen
    by_time = np.lexsort((~event, ~ended, time))
    given, time, ended, seen = given[by_time], time[by_time], ended[by_time], seen[by_time]
    terms, event = outlook_terms(markers).values[by_time], event[by_time]
    causes = [each for each in (event, ended & ~event) if each.any()]
    shared = [_shared_log_risk(time, each, terms, given) for each in causes]
    outcomes = np.empty(len(given))
    for code in np.unique(given):
        own = given == code
        in_arm = [
            _Cause(each[own], risk[own], chosen) for each, (risk, chosen) in zip(causes, shared, strict=True)
        ]
        outcomes[by_time[own]] = _in_one_arm(time[own], seen[own], in_arm, terms[own], horizon, scale)
    return outcomes


class _Cause(NamedTuple):
    """The event of the outcome, or the competing one."""

    happened: np.ndarray
    shared: np.ndarray
    """Its log risk by the terms `prognostic`, as all arms have it."""
    prognostic: list[int]


def _shared_log_risk(
    time: np.ndarray, event: np.ndarray, terms: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, list[int]]:
    """Each patient's log risk of the event by slopes that all arms share, and the terms that it uses.

    With slopes of its own, each arm would credit its censored patients with its own errors of estimation,
    and the difference between arms would pass for a marker that changes the effect.
    """
    step = np.unique(time, return_inverse=True)[1]
    chosen, arms = telling_terms(terms, step, event), given[:, None] == np.unique(given)
    slopes = cox_coefficients(np.hstack([terms[:, chosen], arms]), step, event)[: len(chosen)]
    return terms[:, chosen] @ slopes, chosen


def _in_one_arm(
    time: np.ndarray, seen: np.ndarray, causes: list[_Cause], terms: np.ndarray, horizon: float, scale: str
) -> np.ndarray:
    """`seen` is the outcome of those who were not censored. The first cause is the outcome's event."""
    ended = np.any([cause.happened for cause in causes], axis=0)
    censored = ~ended & (time < horizon)
    if not censored.any():
        return seen
    # Each time has two steps, since a patient censored at it was at risk of the events at it.
    times, position = np.unique(time, return_inverse=True)
    step = 2 * position + ~ended
    # A term that foretells an event is where a small effect on censoring would bias most.
    hazards, leaving = [], set(telling_terms(terms, step, censored))
    for happened, shared, prognostic in causes:
        own = telling_terms(terms, step, happened, shared)
        hazards.append(fit_hazard(terms[:, own], step, happened, shared))
        leaving |= {*prognostic, *own}
    of_censoring = fit_hazard(terms[:, sorted(leaving)], step, censored)
    overall = math.exp(-fit_hazard(terms[:, :0], step, censored).cumulative[step[-1]])
    most_hazard = -math.log(min(_LEAST_CHANCE_OF_FOLLOW_UP, overall))

    def weight_at(steps: np.ndarray | int, patients: slice) -> np.ndarray:
        """One over the chance of still being followed."""
        return np.exp(np.minimum(of_censoring.risk[patients] * of_censoring.cumulative[steps], most_hazard))

    weight = np.where(censored, 0.0, weight_at(step, slice(None)))
    outcome = weight * seen
    early = position[time < horizon]
    grid = np.unique(early[np.linspace(0, len(early) - 1, _GRID).astype(int)])
    grid = grid[2 * grid + 1 <= step[-1]]
    for node, expected in zip(grid[::-1], _expected(hazards, times, grid, horizon, scale), strict=True):
        followed = slice(np.searchsorted(step, 2 * node + 1), None)
        earlier = weight_at(2 * node + 1, followed)
        outcome[followed] += expected[followed] * (earlier - weight[followed])
        weight[followed] = earlier
    return outcome


def _expected(
    hazards: list[Hazard], times: np.ndarray, grid: np.ndarray, horizon: float, scale: str
) -> Iterator[np.ndarray]:
    """Each patient's expected outcome if free of any event at a time of the grid, from the last time back.

    It is the best outcome less the expected loss. The event loses the time left to the horizon, or else 1.
    """
    after = np.array([hazard.cumulative[1::2] for hazard in hazards])  # just after the events at each time
    risks = np.array([hazard.risk for hazard in hazards])
    best, loses = (horizon, horizon - times) if scale == "mean" else (1.0, np.ones(len(times)))
    expected_loss = np.zeros(risks.shape[1])
    for node, end in zip(grid[::-1], np.append(grid[1:], len(times) - 1)[::-1], strict=True):
        by_cause = risks * (after[:, end] - after[:, node])[:, None]
        falls = -np.diff(np.exp(after[0, node] - after[0, node : end + 1]))
        in_all = by_cause.sum(axis=0)
        expected_loss *= np.exp(-in_all)
        if falls.any():
            loss = falls @ loses[node + 1 : end + 1] / falls.sum()
            expected_loss -= loss * np.expm1(-in_all) * by_cause[0] / in_all
        yield best - expected_loss
