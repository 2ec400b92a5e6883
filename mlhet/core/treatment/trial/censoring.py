"""A censored time as one number for each patient, whose mean is what it would be without censoring.

Patients who were followed to the end stand in for like ones who were not, and a patient who left early
is credited with the outcome expected from there on (Rubin and van der Laan 2007). The mean is right if
either the model of censoring or that of the event is. docs/methods/trial-values.md has the formula.
"""

import math
from collections.abc import Iterator

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.treatment.trial.hazards import Hazard, cox_coefficients, fit_hazard, telling_terms
from mlhet.core.treatment.trial.patients import FollowUp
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
    terms, outcomes = outlook_terms(markers).values, np.empty(len(given))
    time = np.minimum(follow_up.time, horizon)
    event = follow_up.event & (follow_up.time <= horizon)
    by_time = np.lexsort((~event, time))
    given, time, event, terms = given[by_time], time[by_time], event[by_time], terms[by_time]
    shared, chosen = _shared_log_risk(time, event, terms, given)
    for code in np.unique(given):
        own = given == code
        outcomes[by_time[own]] = _in_one_arm(
            time[own], event[own], terms[own], shared[own], chosen, horizon, scale
        )
    return outcomes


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
    time: np.ndarray,
    event: np.ndarray,
    terms: np.ndarray,
    shared: np.ndarray,
    prognostic: list[int],
    horizon: float,
    scale: str,
) -> np.ndarray:
    """`shared` is the log risk of the event by the terms `prognostic`, as all arms have it."""
    censored = ~event & (time < horizon)
    seen = time if scale == "mean" else (~event).astype(float)
    if not censored.any():
        return seen
    # Each time has two steps, since a patient censored at it was at risk of the events at it.
    times, position = np.unique(time, return_inverse=True)
    step = 2 * position + ~event
    own = telling_terms(terms, step, event, shared)
    of_event = fit_hazard(terms[:, own], step, event, shared)
    # A term that foretells the event is where a small effect on censoring would bias most.
    leaving = sorted({*prognostic, *own, *telling_terms(terms, step, censored)})
    of_censoring = fit_hazard(terms[:, leaving], step, censored)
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
    for node, expected in zip(grid[::-1], _expected(of_event, times, grid, horizon, scale), strict=True):
        followed = slice(np.searchsorted(step, 2 * node + 1), None)
        earlier = weight_at(2 * node + 1, followed)
        outcome[followed] += expected[followed] * (earlier - weight[followed])
        weight[followed] = earlier
    return outcome


def _expected(
    hazard: Hazard, times: np.ndarray, grid: np.ndarray, horizon: float, scale: str
) -> Iterator[np.ndarray]:
    """Each patient's expected outcome if free of the event at a time of the grid, from the last time back."""
    after = hazard.cumulative[1::2]  # just after the events at each time
    widths, time_left = np.diff(times, append=horizon), np.zeros(len(hazard.risk))
    for node, end in zip(grid[::-1], np.append(grid[1:], len(times))[::-1], strict=True):
        if scale == "survival":
            yield np.exp(-hazard.risk * (after[-1] - after[node]))
            continue
        width = widths[node:end].sum()
        mean_lasting = widths[node:end] @ np.exp(after[node] - after[node:end]) / width
        time_left *= np.exp(-hazard.risk * (after[min(end, len(times) - 1)] - after[node]))
        time_left += width * np.exp(hazard.risk * math.log(mean_lasting))
        yield times[node] + time_left
