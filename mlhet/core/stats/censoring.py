"""Censored times: the curves of Kaplan and Meier and of Aalen and Johansen, and weights that undo censoring.

Where times tie, events come first: someone last seen at a time was at risk of the events at it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class FollowUp:
    time: np.ndarray
    event: np.ndarray
    """Whether the time ended in the event of interest."""
    competing: np.ndarray | None = None
    """Whether it ended in another event, after which the one of interest cannot happen."""

    @property
    def ended(self) -> np.ndarray:
        """In an event of either kind, and so not by censoring."""
        return self.event if self.competing is None else self.event | self.competing

    def rows(self, rows: np.ndarray | slice) -> "FollowUp":
        competing = None if self.competing is None else self.competing[rows]
        return FollowUp(self.time[rows], self.event[rows], competing)

    def had_event_by(self, horizon: float) -> np.ndarray:
        return self.event & (self.time <= horizon)

    def lost_before(self, horizon: float) -> np.ndarray:
        """The rows whose state at the horizon is unknown."""
        return ~self.ended & (self.time < horizon)

    def reaches(self, horizon: float) -> bool:
        """Whether the risk at the horizon can be estimated: not if the last one at risk was lost earlier."""
        return len(self.time) > 0 and not self.lost_before(horizon)[self.time == self.time.max()].any()


@dataclass(frozen=True, eq=False)
class EventCurves:
    """Each curve's height just after each distinct time."""

    times: np.ndarray
    at_risk: np.ndarray
    """The weight of those still followed just before the time."""
    event_free: np.ndarray
    """Kaplan and Meier's chance of no event of either kind."""
    incidence: np.ndarray
    """Aalen and Johansen's chance of the event. Without competing events it is 1 − `event_free`."""

    @property
    def competing_incidence(self) -> np.ndarray:
        return np.maximum(1 - self.event_free - self.incidence, 0)


def event_curves(follow_up: FollowUp, weights: np.ndarray | None = None) -> EventCurves:
    times, step = np.unique(follow_up.time, return_inverse=True)
    weights = np.ones(len(step)) if weights is None else weights
    at_risk = _from_the_end(np.bincount(step, weights))
    ending, of_event = (
        _share(np.bincount(step, weights * marked), at_risk) for marked in (follow_up.ended, follow_up.event)
    )
    event_free = np.cumprod(1 - ending)
    return EventCurves(times, at_risk, event_free, np.cumsum(np.append(1, event_free[:-1]) * of_event))


class CensoringWeights:
    """Those whose state at the horizon is known stand in for those who were lost before it.

    Each gets 1 over the Kaplan-Meier chance of having stayed in follow-up for so long, within their stratum,
    and the lost get 0 (Robins and Rotnitzky 1992). The weighted share of events is then Aalen and Johansen's.
    """

    def __init__(
        self,
        follow_up: FollowUp,
        horizon: float,
        sampling_weights: np.ndarray | None = None,
        strata: np.ndarray | None = None,
    ) -> None:
        time, lost = np.minimum(follow_up.time, horizon), follow_up.lost_before(horizon)
        own = np.ones(len(time)) if sampling_weights is None else sampling_weights
        self._strata = [(rows, _Losses(time[rows], lost[rows], own[rows])) for rows in _members(strata)]
        self.chance = np.empty(len(time))
        """Each row's chance of still being followed just before its own time, or the horizon if earlier."""
        for rows, losses in self._strata:
            self.chance[rows] = losses.staying[losses.passed]
        self.weights = _share(own * ~lost, self.chance)
        """The censoring weights, multiplied by any sampling weights."""

    def through_chances(self, slopes: np.ndarray) -> np.ndarray:
        """Each row's influence on a statistic by way of the estimated chances of staying.

        `slopes` holds the statistic's derivative by the log of 1 over each row's `chance`.
        """
        influence = np.empty(len(slopes))
        for rows, losses in self._strata:
            influence[rows] = losses.influence(slopes[rows])
        return influence

    def corrected(self, influence: np.ndarray) -> np.ndarray:
        """Influences that took `weights` as known, now allowing for their being estimated.

        That narrows an interval. With it, the error of the share of events is Greenwood's. The last axis is
        that of the rows.
        """
        rows = influence.reshape(-1, len(self.chance))
        return influence + np.reshape([self.through_chances(each) for each in rows], influence.shape)


class _Losses:
    """The Kaplan-Meier curve of loss to follow-up in one stratum."""

    def __init__(self, time: np.ndarray, lost: np.ndarray, weights: np.ndarray) -> None:
        times = np.unique(time[lost])
        self.lost, self.weights, self.size = lost, weights, len(times) + 1
        self.passed = times.searchsorted(time)
        """How many of the times of loss each row outlasted."""
        leaving = np.bincount(self.passed[lost], weights[lost], self.size)[:-1]
        self.remaining = self._of_those_who_outlast(weights)
        self.hazard = _share(leaving, leaving + self.remaining)
        self.staying = np.cumprod(np.append(1, 1 - self.hazard))

    def _of_those_who_outlast(self, values: np.ndarray) -> np.ndarray:
        return _from_the_end(np.bincount(self.passed, values, self.size))[1:]

    def influence(self, slopes: np.ndarray) -> np.ndarray:
        """A row that is lost hands its weight to those who remain, and each row at risk takes its part."""
        mean_slope = _share(self._of_those_who_outlast(slopes), self.remaining)
        taken = np.append(0, np.cumsum(mean_slope * self.hazard))
        handed = np.append(mean_slope * (1 - self.hazard), 0)
        return self.weights * (self.lost * handed[self.passed] - taken[self.passed])


def _members(strata: np.ndarray | None) -> Iterator[np.ndarray | slice]:
    if strata is None:
        yield slice(None)
        return
    order = np.argsort(strata, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(strata[order])) + 1)


def _from_the_end(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values[::-1])[::-1]


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`part / whole`, and 0 where `whole` is 0."""
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)
